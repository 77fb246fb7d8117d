// SD_SUM_PAIRS, for one dtype. It measures as many pairs at once as a vector has lanes: each has an
// accumulator, and in the end the lanes of each accumulator are added into one lane of the result.
#include "distance/kernels/kernels.h"

enum { PAIR_CHAIN_ELEMENTS = PAIR_CHAIN_VECTORS * LANES };

typedef struct {
  const real *x[LANES];
  const real *y[LANES];
  bool same_x;
  const real *weights; // of the columns, for WEIGHTED_SQUARED_DIFFERENCE
  term_extras extras;  // for SCALED_SQUARED_DIFFERENCE, each lane has a pair's factors
} pair_group;

// The group of pairs from `first` on. The last pair fills any spare lanes.
INLINE pair_group group_at(sd_pairs pairs, uint32_t first) {
  pair_group group = {.same_x = true};
  const uint32_t last = pairs.count - 1 - first;
  if (RARELY(last < LANES - 1)) {
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
      group.x[i] = pairs.x[first + min32(i, last)];
      group.y[i] = pairs.y[first + min32(i, last)];
    }
  } else {
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
      group.x[i] = pairs.x[first + i];
      group.y[i] = pairs.y[first + i];
    }
  }
  UNROLLED_FOR (uint32_t i = 1; i < LANES; i++) group.same_x &= group.x[i] == group.x[0];
  return group;
}

// Lane i of the result joins the lanes of parts[i].
INLINE vec join_across(sd_term term, const vec *parts) {
  const v128_t a = (v128_t)parts[0];
  const v128_t b = (v128_t)parts[1];
  if (LANES == 2) {
    return join(term, (vec)wasm_i64x2_shuffle(a, b, 0, 2), (vec)wasm_i64x2_shuffle(a, b, 1, 3));
  }
  const v128_t c = (v128_t)parts[LANES - 2];
  const v128_t d = (v128_t)parts[LANES - 1];
  const v128_t ab = (v128_t)join(term, (vec)wasm_i32x4_shuffle(a, b, 0, 4, 1, 5),
                                 (vec)wasm_i32x4_shuffle(a, b, 2, 6, 3, 7));
  const v128_t cd = (v128_t)join(term, (vec)wasm_i32x4_shuffle(c, d, 0, 4, 1, 5),
                                 (vec)wasm_i32x4_shuffle(c, d, 2, 6, 3, 7));
  return join(term, (vec)wasm_i64x2_shuffle(ab, cd, 0, 2), (vec)wasm_i64x2_shuffle(ab, cd, 1, 3));
}

typedef struct {
  vec terms[LANES];
  vec y_squares[LANES];
  vec absolute_sums[LANES];
} accumulators;

// Adds `count` elements of each pair, from `at` on. A vector's spare lanes are 0 in both rows.
INLINE void add_elements(sd_term term, const pair_group *group, uint32_t at, uint32_t count,
                         bool same_x, accumulators *to) {
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
    const vec a = load_lanes(group->x[same_x ? 0 : i] + at, count);
    const vec b = load_lanes(group->y[i] + at, count);
    const term_extras with = {
        .beside_a = term == WEIGHTED_SQUARED_DIFFERENCE ? load_lanes(group->weights + at, count)
                                                        : splat(group->extras.beside_a[i]),
        .beside_b = splat(group->extras.beside_b[i]),
    };
    to->terms[i] = accumulate(term, to->terms[i], a, b, with);
    to->y_squares[i] = add_square(to->y_squares[i], b);
    to->absolute_sums[i] = accumulate(ABSOLUTE_SUM, to->absolute_sums[i], a, b, with);
  }
}

// The compiler drops the sums that a caller does not use.
typedef struct {
  vec terms;
  vec y_squares;
  vec absolute_sums;
} group_sums;

INLINE group_sums sum_group(sd_term term, const pair_group *group, uint32_t width) {
  group_sums high = {0};
  group_sums low = {0};
  for (uint32_t at = 0;;) {
    const uint32_t end = is_maximum(term) ? width : at + min32(width - at, PAIR_CHAIN_ELEMENTS);
    accumulators chain = {0};
    // The quickest terms gain from loading a query once.
    const bool shares_x = (term == PRODUCT || term == SQUARED_DIFFERENCE) && group->same_x;
    for (; shares_x && at + LANES <= end; at += LANES)
      add_elements(term, group, at, LANES, true, &chain);
    for (; at + LANES <= end; at += LANES) add_elements(term, group, at, LANES, false, &chain);
    if (end - at == 1) add_elements(term, group, at, 1, false, &chain);
    if (LANES == 4 && end - at == 2) add_elements(term, group, at, 2, false, &chain);
    if (LANES == 4 && end - at == 3) add_elements(term, group, at, 3, false, &chain);
    at = end;
    const group_sums part = {join_across(term, chain.terms), join_across(PRODUCT, chain.y_squares),
                             join_across(ABSOLUTE_SUM, chain.absolute_sums)};
    if (is_maximum(term) || width <= PAIR_CHAIN_ELEMENTS) return part;
    add_compensated(&high.terms, &low.terms, part.terms);
    add_compensated(&high.y_squares, &low.y_squares, part.y_squares);
    add_compensated(&high.absolute_sums, &low.absolute_sums, part.absolute_sums);
    if (at == width) {
      return (group_sums){compensated_sum(high.terms, low.terms),
                          compensated_sum(high.y_squares, low.y_squares),
                          compensated_sum(high.absolute_sums, low.absolute_sums)};
    }
  }
}

// Writes whole vectors of sums.
INLINE void sum_each_pair(sd_term term, const sd_metric *metric, sd_pairs pairs, real *sums) {
  const uint32_t width = metric->width;
  for (uint32_t first = 0; first < pairs.count; first += LANES) {
    pair_group group = group_at(pairs, first);
    group.weights = metric->tables.weights;
    store(sums + first, sum_group(term, &group, width).terms);
  }
}

#define EACH_PAIR_TERM(X)                                                                          \
  EACH_PLAIN_TERM(X)                                                                               \
  X(WEIGHTED_SQUARED_DIFFERENCE)

#define SPECIALISE(term)                                                                           \
  NOINLINE void TYPED(pairs_##term)(const sd_metric *metric, const sd_pairs *pairs, real *sums) {  \
    sum_each_pair(term, metric, *pairs, sums);                                                     \
  }
EACH_PAIR_TERM(SPECIALISE)
#undef SPECIALISE

#define ENTRY(term) [term] = TYPED(pairs_##term),
static void (*const pair_sums_of[])(const sd_metric *, const sd_pairs *, real *) = {
    [POWERED_DIFFERENCE] = power_pairs, EACH_PAIR_TERM(ENTRY)};
#undef ENTRY

NOINLINE void sum_differences_and_sums(const sd_metric *metric, sd_pairs pairs, real *sums,
                                       real *absolute_sums) {
  for (uint32_t first = 0; first < pairs.count; first += LANES) {
    const pair_group group = group_at(pairs, first);
    const group_sums both = sum_group(ABSOLUTE_DIFFERENCE, &group, metric->width);
    store(sums + first, both.terms);
    store(absolute_sums + first, both.absolute_sums);
  }
}

// The metric's term, for rows that have not been prepared.
INLINE sd_term stored_term(const sd_metric *metric) {
  return metric->traits->preparation == STANDARDISED ? WEIGHTED_SQUARED_DIFFERENCE : metric->term;
}

static bool sum_pairs(const sd_metric *metric, sd_pairs pairs, real *out) {
  ALIGNED real sums[MAX_PAIRS];
  ALIGNED real absolute_sums[MAX_PAIRS];
  if (metric->traits->finish == OVER_ABSOLUTE_SUM) {
    sum_differences_and_sums(metric, pairs, sums, absolute_sums);
  } else {
    pair_sums_of[stored_term(metric)](metric, &pairs, sums);
  }
  return finish_raw_sums(
      metric, &(sd_sums){.sums = sums, .count = pairs.count, .absolute_sums = absolute_sums}, out);
}

static bool are_equal(const void *x, const void *y, uint32_t width) {
  for (uint32_t at = 0; at < width; at += LANES) {
    const uint32_t count = min32(LANES, width - at);
    if (any(load_lanes((const real *)x + at, count) - load_lanes((const real *)y + at, count) != 0))
      return false;
  }
  return true;
}
