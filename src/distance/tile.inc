// From a strip of x and panels of y to distances, for one dtype.
#include "core/relaxed.h"
#include "distance/multiply.h"

enum { SUMS = STRIP_ROWS * MAX_BLOCK_COLUMNS };

#define SPECIALISE(step)                                                                           \
  NOINLINE void TYPED(tile_##step)(uint32_t rows, const span *in, real *out) {                     \
    multiply_strip(step, rows, *in, out);                                                          \
  }
EACH_STEP(SPECIALISE)
#undef SPECIALISE

#define ENTRY(step) [step] = TYPED(tile_##step),
static void (*const tile_of[])(uint32_t, const span *, real *) = {EACH_STEP(ENTRY)};
#undef ENTRY

static void multiply_span(sd_step step, uint32_t rows, const span *in, real *out) {
#define BIT(step) | 1U << (step)
  if (sd_has_relaxed_simd && (0 EACH_FUSED_STEP(BIT)) >> step & 1) {
    TYPED(sd_relaxed_tile)(step, rows, in, out);
  } else {
    tile_of[step](rows, in, out);
  }
#undef BIT
}

NOINLINE void add_part(const sd_tile *tile, const real *part, bool first, bool last, real *sums,
                       real *errors) {
  for (uint32_t r = 0; r < tile->rows; r++) {
    for (uint32_t i = r * MAX_BLOCK_COLUMNS; i < r * MAX_BLOCK_COLUMNS + tile->columns;
         i += LANES) {
      vec high = load(sums + i);
      vec low = first ? splat(0) : load(errors + i);
      add_compensated(&high, &low, load(part + i));
      store(sums + i, last ? compensated_sum(high, low) : high);
      store(errors + i, low);
    }
  }
}

// The step's sums over whole rows, as sums[row][MAX_BLOCK_COLUMNS].
static void sum_tile(const sd_measure_job *job, sd_step step, const sd_tile *tile, real *sums) {
  ALIGNED real part[SUMS];
  ALIGNED real errors[SUMS];
  const uint32_t depth = job->depth;
  for (uint32_t done = 0, chain = 0; done < depth; chain++) {
    const span in = {(const real *)tile->strip + done * STRIP_ROWS,
                     (const real *)tile->panels + done * PANEL_LANES,
                     ceil_div(tile->columns, PANEL_LANES),
                     (depth + STATS) * PANEL_LANES,
                     part_size(depth, done, chain_length(step)),
                     depth,
                     (real)job->p,
                     chain % PLAIN_CHAINS != 0};
    multiply_span(step, tile->rows, &in, chain < PLAIN_CHAINS ? sums : part);
    done += in.terms;
    if (chain >= PLAIN_CHAINS && (done == depth || (chain + 1) % PLAIN_CHAINS == 0))
      add_part(tile, part, chain < 2 * PLAIN_CHAINS, done == depth, sums, errors);
  }
}

typedef struct {
  vec gain;
  vec x_bias;
  vec x_trust;
  vec ceiling;
} row_constants;

// Writes a vector of distances. Returns the lanes that are not trusted.
INLINE ivec finish_vector_of(sd_finish kind, bool fast, const sd_measure_job *job,
                             row_constants row, const real *sum_at, const real *y_stats,
                             real *out) {
  const vec y_bias = load(y_stats + BIAS * PANEL_LANES);
  vec sum = load(sum_at) * row.gain;
  if (fast) sum += row.x_bias + y_bias;
  const vec y_trust = load(y_stats + (fast ? FAST_TRUST : DIRECT_TRUST) * PANEL_LANES);
  const vec trust = row.x_trust + y_trust;
  if (kind == UP_TO_TWO && !fast) {
    const ivec one_is_zero = row.x_trust != y_trust; // as bound_simply marks such rows
    sum = pick(one_is_zero & ~is_nan(sum), constant(1), sum);
  }
  const vec size = kind == AS_SUMMED || (kind == DIVERGENCE && !fast) ? vabs(sum) : sum;
  ivec doubtful = ~((size >= trust) & (size < row.ceiling));
  const vec second = kind == OVER_ABSOLUTE_SUM ? load(sum_at + SUMS) : sum;
  const vec distance = finish(kind, job, sum, second, row.x_bias, y_bias);
  if (kind == OVER_ABSOLUTE_SUM) doubtful |= is_nan(distance);
  if (kind == P_TH_ROOT) doubtful |= is_infinite(distance);
  store(out, nan_where(doubtful, distance));
  return doubtful;
}

// Returns how many distances are not trusted.
INLINE uint32_t finish_tile(sd_finish kind, bool fast, const sd_measure_job *job,
                            const sd_tile *tile, const real *sums) {
  const uint32_t columns = tile->columns;
  const uint32_t panel_pitch = (job->depth + STATS) * PANEL_LANES;
  const real *x_stats =
      (const real *)tile->strip + plane_count_of(job, X_SIDE) * job->depth * STRIP_ROWS;
  ALIGNED real last[PANEL_LANES]; // for a panel that is not full
  ivec doubtful = splat_int(0);
  uint32_t doubtful_last = 0;
  for (uint32_t r = 0; r < tile->rows; r++, sums += MAX_BLOCK_COLUMNS) {
    const row_constants row = {splat(gain_of(job, fast)), splat(x_stats[BIAS * STRIP_ROWS + r]),
                               splat(x_stats[(fast ? FAST_TRUST : DIRECT_TRUST) * STRIP_ROWS + r]),
                               constant(kind == ARC ? 0.997 : INFINITY)};
    const real *y_stats = (const real *)tile->panels + job->depth * PANEL_LANES;
    real *out = (real *)tile->out + r * tile->pitch;
    for (uint32_t j = 0; j < columns; j += PANEL_LANES, y_stats += panel_pitch) {
      real *to = RARELY(j + PANEL_LANES > columns) ? last : out + j;
      const ivec left = finish_vector_of(kind, fast, job, row, sums + j, y_stats, to);
      const ivec right =
          finish_vector_of(kind, fast, job, row, sums + j + LANES, y_stats + LANES, to + LANES);
      if (to != last) doubtful -= left + right;
    }
    for (uint32_t j = columns / PANEL_LANES * PANEL_LANES; j < columns; j++) {
      out[j] = last[j % PANEL_LANES];
      doubtful_last += isnan(out[j]);
    }
  }
  return (uint32_t)sum_lanes(ints_to_reals(doubtful)) + doubtful_last;
}

#define EACH_FAST_FINISH(X)                                                                        \
  X(AS_SUMMED, 1)                                                                                  \
  X(ROOT, 1)                                                                                       \
  X(UP_TO_TWO, 1)                                                                                  \
  X(DIVERGENCE, 1)
#define EACH_FINISH(X)                                                                             \
  EACH_FAST_FINISH(X)                                                                              \
  X(AS_SUMMED, 0)                                                                                  \
  X(ROOT, 0)                                                                                       \
  X(UP_TO_TWO, 0)                                                                                  \
  X(DIVERGENCE, 0)                                                                                 \
  X(P_TH_ROOT, 0)                                                                                  \
  X(OVER_WIDTH, 0)                                                                                 \
  X(OVER_ABSOLUTE_SUM, 0)                                                                          \
  X(ARC, 0)                                                                                        \
  X(FROM_BIT_COUNTS, 0)

#define SPECIALISE(kind, fast)                                                                     \
  NOINLINE uint32_t TYPED(finish_##kind##fast)(const sd_measure_job *job, const sd_tile *tile,     \
                                               const real *sums) {                                 \
    return finish_tile(kind, fast, job, tile, sums);                                               \
  }
EACH_FINISH(SPECIALISE)
#undef SPECIALISE

#define ENTRY(kind, fast) [kind][fast] = TYPED(finish_##kind##fast),
static uint32_t (*const finish_of[][2])(const sd_measure_job *, const sd_tile *,
                                        const real *) = {EACH_FINISH(ENTRY)};
#undef ENTRY

static uint32_t finish_sums(const sd_measure_job *job, bool fast, const sd_tile *tile,
                            const real *sums) {
  const sd_finish kind =
      job->spec->finish == ROOT && tile->skip_root ? AS_SUMMED : job->spec->finish;
  return finish_of[kind][fast](job, tile, sums);
}

static bool measure_tile(const sd_measure_job *job, const sd_tile *tile, uint32_t *direct_turns) {
  enum { LEAST_FAST_DEPTH = 12, DIRECT_TURNS = 24 };
  ALIGNED real sums[2 * SUMS];
  const sd_metric_spec *spec = job->spec;
  if (*direct_turns) {
    --*direct_turns;
  } else if (spec->fast && (job->depth >= LEAST_FAST_DEPTH || spec->fast != DOT_PRODUCT)) {
    sum_tile(job, spec->fast, tile, sums);
    const uint32_t doubtful = finish_sums(job, true, tile, sums);
    if (!doubtful) return false;
    // Past this share, redoing single pairs costs more than the direct step for all of them.
    const uint64_t affordable =
        tile->rows * tile->columns * sd_tile_work(job) / (3 * sd_pair_work(job));
    if (doubtful <= tile->rows + affordable) return true;
    *direct_turns = DIRECT_TURNS;
  }
  sum_tile(job, spec->direct, tile, sums);
  if (spec->finish == OVER_ABSOLUTE_SUM) sum_tile(job, ABSOLUTE_SUM, tile, sums + SUMS);
  return finish_sums(job, false, tile, sums) > 0;
}
