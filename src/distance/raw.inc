// Distances of single pairs straight from raw rows, for one dtype. Each lane takes one pair, and a
// pair's result depends on nothing but its two rows.
#include "distance/steps.h"

enum { PAIR_CHAIN = 32 };

typedef struct {
  const real *x[LANES];
  const real *y[LANES];
  const real *weights; // of the columns, for WEIGHTED_GAP
  bool same_x;
} pair_group;

typedef struct {
  vec first;
  vec second;
} two_sums;

// Lane i of the result joins the lanes of parts[i].
INLINE vec join_across(sd_step step, const vec *parts) {
  const v128_t a = (v128_t)parts[0];
  const v128_t b = (v128_t)parts[1];
  if (LANES == 2) {
    return join(step, (vec)wasm_i64x2_shuffle(a, b, 0, 2), (vec)wasm_i64x2_shuffle(a, b, 1, 3));
  }
  const v128_t c = (v128_t)parts[LANES - 2];
  const v128_t d = (v128_t)parts[LANES - 1];
  const v128_t ab = (v128_t)join(step, (vec)wasm_i32x4_shuffle(a, b, 0, 4, 1, 5),
                                 (vec)wasm_i32x4_shuffle(a, b, 2, 6, 3, 7));
  const v128_t cd = (v128_t)join(step, (vec)wasm_i32x4_shuffle(c, d, 0, 4, 1, 5),
                                 (vec)wasm_i32x4_shuffle(c, d, 2, 6, 3, 7));
  return join(step, (vec)wasm_i64x2_shuffle(ab, cd, 0, 2), (vec)wasm_i64x2_shuffle(ab, cd, 1, 3));
}

// A second step of DOT_PRODUCT takes y with itself.
INLINE void add_terms(sd_step step, sd_step second_step, const pair_group *pairs, uint32_t at,
                      uint32_t lanes, bool same_x, extras factors, vec *first, vec *second) {
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
    const vec a = load_lanes(pairs->x[same_x ? 0 : i] + at, lanes);
    const vec b = load_lanes(pairs->y[i] + at, lanes);
    const extras with = {step == WEIGHTED_GAP ? load_lanes(pairs->weights + at, lanes)
                                              : splat(factors.first[i]),
                         splat(factors.second[i])};
    first[i] = accumulate(step, first[i], a, b, with);
    second[i] = accumulate(second_step, second[i], second_step == DOT_PRODUCT ? b : a, b, with);
  }
}

INLINE two_sums sum_pairs(sd_step step, sd_step second_step, const pair_group *pairs,
                          uint32_t width, extras factors) {
  two_sums high = {0};
  two_sums low = {0};
  for (uint32_t at = 0;;) {
    const uint32_t end =
        step == LARGEST_GAP ? width : at + part_size(width, at, PAIR_CHAIN * LANES);
    vec first[LANES] = {0};
    vec second[LANES] = {0};
    const bool shares = (step == DOT_PRODUCT || step == SQUARED_GAP) && pairs->same_x;
    for (; shares && at + LANES <= end; at += LANES)
      add_terms(step, second_step, pairs, at, LANES, true, factors, first, second);
    for (; at + LANES <= end; at += LANES) {
      add_terms(step, second_step, pairs, at, LANES, false, factors, first, second);
    }
    if (end - at == 1) add_terms(step, second_step, pairs, at, 1, false, factors, first, second);
    if (LANES == 4 && end - at == 2)
      add_terms(step, second_step, pairs, at, 2, false, factors, first, second);
    if (LANES == 4 && end - at == 3)
      add_terms(step, second_step, pairs, at, 3, false, factors, first, second);
    at = end;
    const two_sums part = {join_across(step, first), join_across(second_step, second)};
    if (step == LARGEST_GAP || width <= PAIR_CHAIN * LANES) return part;
    add_compensated(&high.first, &low.first, part.first);
    add_compensated(&high.second, &low.second, part.second);
    if (at == width) {
      return (two_sums){compensated_sum(high.first, low.first),
                        compensated_sum(high.second, low.second)};
    }
  }
}

INLINE ivec in_range(vec sum) { return (vabs(sum) >= constant(TINY_SUM)) & is_finite(sum); }

NOINLINE vec squares_of(const real *const *rows, uint32_t width) {
  pair_group pairs = {.same_x = false};
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) pairs.x[i] = pairs.y[i] = rows[i];
  return sum_pairs(DOT_PRODUCT, NO_STEP, &pairs, width, (extras){0}).first;
}

NOINLINE vec scaled_gaps(const pair_group *pairs, uint32_t width, extras factors) {
  return sum_pairs(SCALED_GAP, NO_STEP, pairs, width, factors).first;
}

// A power is long enough to fill the CPU by itself, so each pair goes alone.
NOINLINE vec power_norms(const sd_measure_job *job, const pair_group *pairs) {
  ALIGNED real sums[LANES];
  _Pragma("clang loop unroll(disable)") for (uint32_t i = 0; i < LANES; i++) {
    vec high = splat(0);
    vec low = splat(0);
    for (uint32_t at = 0; at < job->width; at += LANES) {
      const uint32_t lanes = min32(LANES, job->width - at);
      const vec a = load_lanes(pairs->x[i] + at, lanes);
      const vec b = load_lanes(pairs->y[i] + at, lanes);
      if (any(a - b != 0))
        add_compensated(
            &high, &low,
            accumulate(POWER_GAP, splat(-(real)0), a, b, (extras){splat((real)job->p)}));
    }
    sums[i] = sum_lanes(high + low);
  }
  const vec sum = load(sums);
  const vec norm = finish(P_TH_ROOT, job, sum, sum, sum, sum);
  return nan_where(~(in_range(sum) & is_finite(norm)), norm);
}

INLINE vec cosines(const pair_group *pairs, uint32_t width, vec x_squares) {
  const two_sums sums = sum_pairs(DOT_PRODUCT, DOT_PRODUCT, pairs, width, (extras){0});
  const extras lengths = {vsqrt(x_squares), vsqrt(sums.second)};
  vec distance = 1 - sums.first / (lengths.first * lengths.second);
  // Below this the subtraction cancels too much.
  const ivec near = distance < (width <= 16 ? (real)0.015 : (real)0.06);
  if (any(near)) {
    const pair_group copy = *pairs;
    const vec gaps = scaled_gaps(&copy, width, (extras){1 / lengths.first, 1 / lengths.second});
    distance = pick(near, gaps * (real)0.5, distance);
  }
  return nan_where(~(in_range(x_squares) & in_range(sums.second)), vmin(distance, splat(2)));
}

// Writes NaN for what only float64 can get right, and returns whether it did.
INLINE bool measure_raw(sd_metric metric, sd_step step, const sd_measure_job *job,
                        const real *const *x, const real *const *y, uint32_t count, real *out) {
  const uint32_t width = job->width;
  const bool root = job->spec->finish == ROOT;
  ivec doubtful = mask_of(false);
  vec x_squares = splat(0);
  const real *squared = NULL;
  for (uint32_t first = 0; first < count; first += LANES) {
    pair_group pairs = {.weights = job->basis.weights, .same_x = true};
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
      const uint32_t at = min32(first + i, count - 1);
      pairs.x[i] = x[at];
      pairs.y[i] = y[at];
      pairs.same_x &= x[at] == pairs.x[0];
    }
    vec distance;
    if (metric == SD_COSINE) {
      if (!pairs.same_x || squared != pairs.x[0]) {
        const pair_group copy = pairs;
        x_squares = squares_of(copy.x, width);
      }
      squared = pairs.same_x ? pairs.x[0] : NULL;
      distance = cosines(&pairs, width, x_squares);
    } else if (metric == SD_MINKOWSKI) {
      distance = power_norms(job, &pairs);
    } else {
      const two_sums sums = sum_pairs(step, metric == SD_BRAYCURTIS ? ABSOLUTE_SUM : NO_STEP,
                                      &pairs, width, (extras){0});
      const vec sum = sums.first;
      distance = (step == SQUARED_GAP && root) || step == WEIGHTED_GAP ? vsqrt(sum) : sum;
      if (metric == SD_BRAYCURTIS)
        distance = finish(OVER_ABSOLUTE_SUM, job, sum, sums.second, sum, sum);
      if (metric == SD_HAMMING) distance = finish(OVER_WIDTH, job, sum, sum, sum, sum);
      const bool multiplies = step == SQUARED_GAP || step == WEIGHTED_GAP || step == DOT_PRODUCT;
      distance = nan_where(~(multiplies ? in_range(sum) : is_finite(sum)), distance);
    }
    doubtful |= is_nan(distance);
    store_lanes(out + first, distance, min32(LANES, count - first));
  }
  return any(doubtful);
}

#define EACH_RAW_METRIC(X)                                                                         \
  X(SD_EUCLIDEAN, SQUARED_GAP)                                                                     \
  X(SD_CITYBLOCK, ABSOLUTE_GAP)                                                                    \
  X(SD_CHEBYSHEV, LARGEST_GAP)                                                                     \
  X(SD_CANBERRA, RELATIVE_GAP)                                                                     \
  X(SD_BRAYCURTIS, ABSOLUTE_GAP)                                                                   \
  X(SD_HAMMING, UNEQUAL)                                                                           \
  X(SD_SEUCLIDEAN, WEIGHTED_GAP)                                                                   \
  X(SD_MINKOWSKI, POWER_GAP)                                                                       \
  X(SD_COSINE, DOT_PRODUCT)                                                                        \
  X(SD_DOT, DOT_PRODUCT)

typedef bool raw_fn(const sd_measure_job *, const real *const *, const real *const *, uint32_t,
                    real *);

#define SPECIALISE(metric, step)                                                                   \
  NOINLINE bool TYPED(pairs_##metric)(const sd_measure_job *job, const real *const *x,             \
                                      const real *const *y, uint32_t count, real *out) {           \
    return measure_raw(metric, step, job, x, y, count, out);                                       \
  }
EACH_RAW_METRIC(SPECIALISE)
#undef SPECIALISE

#define ENTRY(metric, step) [metric] = TYPED(pairs_##metric),
static raw_fn *const raw_pairs_of[] = {EACH_RAW_METRIC(ENTRY)[SD_SQEUCLIDEAN] =
                                           TYPED(pairs_SD_EUCLIDEAN)};
#undef ENTRY
