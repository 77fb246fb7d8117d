// Packing prepared rows into panels, with the bounds that say when a tile's sum can be trusted.
// docs/numerics.md derives them.
#include "distance/duo.h"
#include "distance/quad.h"

typedef struct {
  double unit;      // the dtype's unit roundoff
  double tolerance; // the relative error allowed, with a margin
  double chain;     // the error of a fast sum, relative to the sum of its terms' sizes
  double tiny;      // a value below this may square to less than the normal range
  double tiny_sum;
} precision;

static precision precision_of(const sd_measure_job *job) {
  precision of = job->dtype == SD_FLOAT32 ? (precision){0x1p-24, 0.9e-4, 0, 0x1p-36, 0x1p-90}
                                          : (precision){0x1p-53, 0.9e-10, 0, 0x1p-450, 0x1p-950};
  const uint32_t chain = min32(job->depth, chain_length(job->spec->fast));
  of.chain = (chain + min32(ceil_div(job->depth, chain), PLAIN_CHAINS) + 7) * of.unit;
  return of;
}

// Returns the rows' slack: where VI is ill-conditioned, its factor and its form round differently.
static vec apply_linear_map(const sd_measure_job *job, vec *duo) {
  const uint32_t width = job->width;
  const double *origin = job->basis.origin;
  const double *factor = job->basis.factor;
  vec size = splat(0);
  for (uint32_t i = 0; i < width; i++) {
    duo[i] -= origin[i];
    if (job->spec->preparation == WHITENED)
      size += vabs(duo[i]) * sqrt(job->parameter[i * width + i]);
  }
  for (uint32_t i = 0; i < width; i++) {
    duo[i] = job->spec->preparation == STANDARDISED
                 ? duo[i] * factor[i]
                 : sd_duo_weigh(duo + i, factor + i * width + i, width - i);
  }
  return size * sqrt((width + 8) * 0x1p-52);
}

static vec largest_of(const vec *duo, uint32_t count) {
  vec largest = splat(0);
  for (uint32_t i = 0; i < count; i++) largest = vmax(largest, duo[i]);
  return largest;
}

// What a row that may underflow adds to its trust.
static vec underflow_guard(const vec *duo, uint32_t count, precision of) {
  return only(sd_duo_sum(TINY_COUNT, duo, duo, count, of.tiny) > 0, splat(of.tiny_sum));
}

INLINE void bound_squares(const sd_measure_job *job, vec squares, vec guard, precision of,
                          vec *stats) {
  if (job->metric == SD_DOT) {
    stats[SLACK] = vsqrt((squares + guard) * (400 * of.unit));
  } else if (job->spec->preparation != AS_GIVEN) {
    // The map rounds each row, which a much shorter gap between them would not survive.
    guard += squares * (job->metric == SD_MAHALANOBIS
                            ? 1e-2
                            : 64 * of.unit * of.unit / (of.tolerance * of.tolerance));
  }
  stats[BIAS] = squares;
  stats[FAST_TRUST] = squares * (of.chain / of.tolerance) + guard;
  stats[DIRECT_TRUST] = guard;
}

static void bound_kl(const sd_measure_job *job, sd_side side, const vec *duo, precision of,
                     vec *stats) {
  const uint32_t width = job->width;
  if (side == X_SIDE) stats[BIAS] = sd_duo_sum(DOT_PRODUCT, duo, duo + width, width, 0);
  const vec error = of.chain * (side == X_SIDE ? vabs(stats[BIAS]) : 2 * largest_of(duo, width));
  const double allowed = job->dtype == SD_FLOAT32 ? 0.45e-5 : 0.45e-13;
  // The last terms catch identical rows, which must give exactly 0.
  stats[FAST_TRUST] =
      vmax((error - allowed) / (of.tolerance - of.chain), splat(0)) + 2 * error + allowed;
}

static void bound_kl_raft(const sd_measure_job *job, sd_side side, const vec *duo, precision of,
                          vec *stats) {
  const uint32_t width = job->width;
  if (side == Y_SIDE) {
    stats[SLACK] = 1 + sd_duo_sum(LARGEST_MAGNITUDE, duo, duo, width, 0);
    return;
  }
  const vec sizes = sd_duo_sum(MAGNITUDE_SUM, duo, duo + width, width, 0);
  stats[BIAS] = 0.5 * sd_duo_sum(DOT_PRODUCT, duo, duo + width, width, 0);
  stats[DIRECT_TRUST] = underflow_guard(duo, width, of);
  stats[FAST_TRUST] = of.chain * sizes + stats[DIRECT_TRUST];
  stats[SLACK] =
      (400 * of.unit) * (sizes + sd_duo_sum(PLAIN_SUM, duo, duo, width, 0)) + stats[DIRECT_TRUST];
}

static bool is_bounded_by_squares(const sd_metric_spec *spec) {
  return spec->gain == 1 && (spec->direct == DOT_PRODUCT || spec->direct == SQUARED_GAP);
}

// For the metrics that need to know no more of a row than its bias.
INLINE void bound_simply(const sd_measure_job *job, precision of, vec *stats) {
  const sd_metric_spec *spec = job->spec;
  if (spec->direct == POWER_GAP) {
    // A small power magnifies the sum's error beyond what a tile can promise.
    stats[DIRECT_TRUST] = splat(job->p < 0.25 ? INFINITY : of.tiny_sum);
  } else if (spec->gain == 0.5F) {
    // Rows of zeros are at 1 from the others, as the fast form finds, but at 0 from each other.
    const ivec zero = stats[BIAS] == 0;
    stats[BIAS] = splat(0.5);
    stats[FAST_TRUST] = pick(zero, splat(0.75), splat(of.chain * (0.5 / of.tolerance)));
    stats[DIRECT_TRUST] = only(zero, splat(INFINITY));
  }
}

static void bound_errors(const sd_measure_job *job, sd_side side, const vec *duo, precision of,
                         vec *stats) {
  const sd_metric_spec *spec = job->spec;
  if (spec->preparation == SHARES_AND_LOGS) {
    bound_kl(job, side, duo, of, stats);
  } else if (spec->preparation == VALUES_AND_LOGS) {
    bound_kl_raft(job, side, duo, of, stats);
  } else if (spec->preparation == HALF_SHARES) {
    stats[BIAS] = sd_duo_sum(MIXTURE_ENTROPY, duo, duo, job->width, 0) / (2.0 * job->width);
    stats[FAST_TRUST] = (stats[BIAS] + 0.5) * (of.chain / (2 * of.tolerance));
  } else if (is_bounded_by_squares(spec)) {
    bound_squares(job, sd_duo_sum(DOT_PRODUCT, duo, duo, job->depth, 0),
                  underflow_guard(duo, job->depth, of), of, stats);
  } else {
    bound_simply(job, of, stats);
  }
}

// Stores `count` vectors in two neighbouring lanes of a panel.
static void store_duo(const sd_measure_job *job, const vec *duo, uint32_t count, bool bits,
                      char *out, size_t pitch) {
  if (job->dtype == SD_FLOAT64) {
    for (uint32_t i = 0; i < count; i++) store(out + i * pitch, duo[i]);
    return;
  }
  for (uint32_t i = 0; i < count; i++) {
    const v128_t words = (v128_t)duo[i];
    store_words(out + i * pitch,
                bits ? wasm_i32x4_shuffle(words, words, 0, 2, 0, 2) : (v128_t)demote_low(duo[i]),
                2);
  }
}

static void pack_duos(const sd_measure_job *job, sd_side side, sd_row_range rows, void *panels,
                      void *duos) {
  const precision of = precision_of(job);
  const uint32_t lanes = panel_rows(job, side);
  const uint32_t length = plane_count_of(job, side) * job->depth;
  const size_t pitch = lanes * dtype_bytes(job->dtype);
  vec *duo = duos;
  vec stats[STATS];
  for (uint32_t row = 0; row < round_up(rows.count, lanes); row += 2) {
    // The spare lanes of the last panel repeat the last duo.
    if (row < rows.count) {
      stats[FAST_TRUST] = stats[DIRECT_TRUST] = stats[SLACK] = splat(0);
      stats[BIAS] = sd_duo_prepare(job, side, row_at(job, rows, row),
                                   row_at(job, rows, min32(row + 1, rows.count - 1)), duo);
      if (job->basis.factor) stats[SLACK] = apply_linear_map(job, duo);
      bound_errors(job, side, duo, of, stats);
    }
    char *out = (char *)panels + row / lanes * panel_bytes(job, side) +
                row % lanes * dtype_bytes(job->dtype);
    store_duo(job, duo, length, job->spec->direct == COMMON_BITS, out, pitch);
    store_duo(job, stats, STATS, false, out + length * pitch, pitch);
  }
}

static void to_unit_length(float *quad, uint32_t width, uint32_t pitch, const f64x2 *squares) {
  vec power[2];
  vec factor[2];
  UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
    const vec length = vsqrt(squares[half]);
    power[half] = only(length != 0, inverse_scale(vsqrt(length)));
    factor[half] = only(length != 0, 1 / (length * power[half]));
  }
  sd_quad_scale(quad, width, pitch, demote(power[0], power[1]), demote(factor[0], factor[1]));
}

// The spare lanes of the last panel repeat the last row.
static void pack_quads(const sd_measure_job *job, sd_side side, sd_row_range rows, float *panels) {
  const precision of = precision_of(job);
  const uint32_t lanes = panel_rows(job, side);
  const uint32_t width = job->width;
  const bool scales = job->spec->preparation == UNIT_LENGTH;
  const bool by_squares = is_bounded_by_squares(job->spec);
  for (uint32_t row = 0; row < round_up(rows.count, lanes); row += 4) {
    float *quad = panels + (row & -lanes) * (width + STATS) + (row & (lanes - 1));
    const void *four[4];
    UNROLLED_FOR (uint32_t i = 0; i < 4; i++)
      four[i] = row_at(job, rows, min32(row + i, rows.count - 1));
    sd_quad_load(four, width, quad, lanes);
    const sd_quad_sizes sizes =
        scales || by_squares ? sd_quad_measure(quad, width, lanes) : (sd_quad_sizes){0};
    if (scales) to_unit_length(quad, width, lanes, sizes.squares);
    vec stats[2][STATS] = {0};
    UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
      const ivec tiny = (sizes.least[half] > 0) & (sizes.least[half] < of.tiny);
      stats[half][BIAS] = sizes.squares[half];
      if (by_squares) {
        bound_squares(job, sizes.squares[half], only(tiny, splat(of.tiny_sum)), of, stats[half]);
      } else {
        bound_simply(job, of, stats[half]);
      }
    }
    UNROLLED_FOR (uint32_t s = 0; s < STATS; s++)
      store(quad + (width + s) * lanes, (vec)demote(stats[0][s], stats[1][s]));
  }
}

void sd_pack(const sd_measure_job *job, sd_side side, sd_row_range rows, void *panels, void *duos) {
  // The CPU fetches one row after another much faster than several side by side.
  if (!rows.list) touch_range(row_at(job, rows, 0), rows.count * job->row_bytes);
  if (packs_quads(job)) {
    pack_quads(job, side, rows, panels);
  } else {
    pack_duos(job, side, rows, panels, duos);
  }
}
