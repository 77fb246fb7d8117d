// The register tile, for one dtype: a strip of x against panels of y.
#include "distance/steps.h"

enum { PANEL_LANES = 2 * LANES, SUMS = STRIP_ROWS * MAX_BLOCK_COLUMNS };

typedef struct {
  const real *strip; // at the first term
  const real *panels;
  uint32_t panel_count;
  uint32_t panel_pitch;
  uint32_t terms;
  uint32_t depth;
  real p;
} span;

INLINE void multiply_tile(sd_step step, uint32_t rows, span in, real *out) {
  const real *end = in.strip + in.terms * STRIP_ROWS;
  for (uint32_t panel = 0; panel < in.panel_count; panel++, out += PANEL_LANES) {
    vec sums[STRIP_ROWS][2] = {0};
    const real *y = in.panels + panel * in.panel_pitch;
    for (const real *x = in.strip; x != end; x += STRIP_ROWS, y += PANEL_LANES) {
      const vec left = load(y);
      const vec right = load(y + LANES);
      UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
        const vec a = splat(x[r]);
        const extras with = {splat(step == LOG_RATIO ? x[in.depth * STRIP_ROWS + r] : in.p)};
        sums[r][0] = accumulate(step, sums[r][0], a, left, with);
        sums[r][1] = accumulate(step, sums[r][1], a, right, with);
      }
    }
    UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
      store(out + r * MAX_BLOCK_COLUMNS, settle(step, sums[r][0]));
      store(out + r * MAX_BLOCK_COLUMNS + LANES, settle(step, sums[r][1]));
    }
  }
}

// A step with a logarithm fills the registers by itself, so it takes one row at a time.
INLINE void multiply_strip(sd_step step, uint32_t rows, span in, real *out) {
  if (rows > 2 && step != POWER_GAP && step != MIXTURE_ENTROPY && step != MIXTURE_DIVERGENCE) {
    multiply_tile(step, STRIP_ROWS, in, out);
    return;
  }
  for (uint32_t r = 0; r < rows; r++, in.strip++) {
    multiply_tile(step, 1, in, out + r * MAX_BLOCK_COLUMNS);
  }
}

#define SPECIALISE(step)                                                                           \
  NOINLINE void TYPED(tile_##step)(uint32_t rows, const span *in, real *out) {                     \
    multiply_strip(step, rows, *in, out);                                                          \
  }
EACH_STEP(SPECIALISE)
#undef SPECIALISE

#define ENTRY(step) [step] = TYPED(tile_##step),
static void (*const tile_of[])(uint32_t, const span *, real *) = {EACH_STEP(ENTRY)};
#undef ENTRY

NOINLINE void add_chain(const sd_tile *tile, const real *part, bool first, bool last, real *sums,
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
  for (uint32_t done = 0; done < depth;) {
    const span in = {(const real *)tile->strip + done * STRIP_ROWS,
                     (const real *)tile->panels + done * PANEL_LANES,
                     ceil_div(tile->columns, PANEL_LANES),
                     (depth + STATS) * PANEL_LANES,
                     part_size(depth, done, chain_length(step)),
                     depth,
                     (real)job->p};
    tile_of[step](tile->rows, &in, done ? part : sums);
    if (done)
      add_chain(tile, part, done == chain_length(step), done + in.terms == depth, sums, errors);
    done += in.terms;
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
                             row_constants row, const real *sum_at, const real *y_stats, real *out,
                             uint32_t lanes) {
  const vec y_bias = load(y_stats + BIAS * PANEL_LANES);
  vec sum = load(sum_at) * row.gain;
  if (fast) sum += row.x_bias + y_bias;
  const vec trust = row.x_trust + load(y_stats + (fast ? FAST_TRUST : DIRECT_TRUST) * PANEL_LANES);
  const vec size = kind == AS_SUMMED ? vabs(sum) : (kind == DIVERGENCE && !fast ? vabs(sum) : sum);
  ivec doubtful = ~((size >= trust) & (size < row.ceiling));
  const vec second = kind == OVER_ABSOLUTE_SUM ? load(sum_at + SUMS) : sum;
  const vec distance = finish(kind, job, sum, second, row.x_bias, y_bias);
  if (kind == OVER_ABSOLUTE_SUM) doubtful |= is_nan(distance);
  if (kind == P_TH_ROOT) doubtful |= is_infinite(distance);
  store_lanes(out, nan_where(doubtful, distance), lanes);
  return doubtful;
}

// Returns about how many distances are not trusted, and 0 only if none.
INLINE uint32_t finish_tile(sd_finish kind, bool fast, const sd_measure_job *job,
                            const sd_tile *tile, const real *sums) {
  const uint32_t columns = tile->columns;
  const uint32_t panel_pitch = (job->depth + STATS) * PANEL_LANES;
  const real *x_stats =
      (const real *)tile->strip + plane_count_of(job, X_SIDE) * job->depth * STRIP_ROWS;
  ivec doubtful = splat_int(0);
  for (uint32_t r = 0; r < tile->rows; r++, sums += MAX_BLOCK_COLUMNS) {
    const row_constants row = {splat(gain_of(job, fast)), splat(x_stats[BIAS * STRIP_ROWS + r]),
                               splat(x_stats[(fast ? FAST_TRUST : DIRECT_TRUST) * STRIP_ROWS + r]),
                               constant(kind == ARC ? 0.997 : INFINITY)};
    const real *y_stats = (const real *)tile->panels + job->depth * PANEL_LANES;
    real *out = (real *)tile->out + r * tile->pitch;
    uint32_t j = 0;
    for (; kind <= ROOT && j + PANEL_LANES <= columns; j += PANEL_LANES, y_stats += panel_pitch) {
      doubtful -= finish_vector_of(kind, fast, job, row, sums + j, y_stats, out + j, LANES);
      doubtful -= finish_vector_of(kind, fast, job, row, sums + j + LANES, y_stats + LANES,
                                   out + j + LANES, LANES);
    }
    for (; j < columns; j += LANES, y_stats += j % PANEL_LANES ? LANES : panel_pitch - LANES) {
      const uint32_t lanes = min32(LANES, columns - j);
      const ivec used = load_ints((const int32_t[]){0, 1, 2, 3}, LANES) < (lane_int)lanes;
      doubtful -= used & finish_vector_of(kind, fast, job, row, sums + j, y_stats, out + j, lanes);
    }
  }
  return (uint32_t)sum_lanes(ints_to_reals(doubtful));
}

NOINLINE uint32_t finish_sums(const sd_measure_job *job, bool fast, const sd_tile *tile,
                              const real *sums) {
  const sd_finish kind =
      job->spec->finish == ROOT && tile->skip_root ? AS_SUMMED : job->spec->finish;
#define BOTH_FORMS(name)                                                                           \
  case name:                                                                                       \
    return fast ? finish_tile(name, true, job, tile, sums)                                         \
                : finish_tile(name, false, job, tile, sums);
#define DIRECT_FORM(name)                                                                          \
  case name: return finish_tile(name, false, job, tile, sums);
  switch (kind) {
    BOTH_FORMS(AS_SUMMED)
    BOTH_FORMS(ROOT)
    BOTH_FORMS(UP_TO_TWO)
    BOTH_FORMS(DIVERGENCE)
    DIRECT_FORM(P_TH_ROOT)
    DIRECT_FORM(OVER_WIDTH)
    DIRECT_FORM(OVER_ABSOLUTE_SUM)
    DIRECT_FORM(ARC)
    DIRECT_FORM(FROM_BIT_COUNTS)
  }
#undef BOTH_FORMS
#undef DIRECT_FORM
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
