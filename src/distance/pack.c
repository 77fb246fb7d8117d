// Packing prepared rows into panels, with their bounds.
#include "distance/bounds.inc"
#include "distance/quad.h"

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

// What takes each of `sizes` to `wanted`, or 0 to 0.
static sd_quad_gain gain_for(const vec *sizes, double wanted) {
  vec power[2];
  vec factor[2];
  UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
    power[half] = only(sizes[half] != 0, inverse_scale(vsqrt(sizes[half])));
    factor[half] = only(sizes[half] != 0, wanted / (sizes[half] * power[half]));
  }
  return (sd_quad_gain){demote(power[0], power[1]), demote(factor[0], factor[1])};
}

static void prepare_shares(const sd_measure_job *job, sd_side side, f32x4 *values, float *quad,
                           precision of, vec stats[2][STATS]) {
  const uint32_t width = job->width;
  vec sums[2];
  sd_quad_sum(values, width, sums);
  const sd_quad_gain gain = gain_for(sums, width);
  const f32x4 greatest =
      sd_quad_logs(values, width, gain, side == X_SIDE ? quad + width * STRIP_ROWS : quad,
                   panel_rows(job, side));
  vec extents[] = {promote_low(greatest), promote_low((f32x4)swap_halves((vec)greatest))};
  if (side == X_SIDE) {
    sd_quad_weigh_logs(values, width, gain, (f32x4 *)quad);
    sd_quad_sum(values, width, extents);
  }
  for (uint32_t half = 0; half < 2; half++) bound_kl(job, side, extents[half], of, stats[half]);
}

INLINE void prepare_vectors(const sd_measure_job *job, float *quad, uint32_t lanes, precision of,
                            vec stats[2][STATS]) {
  const bool scales = job->spec->preparation == UNIT_LENGTH;
  const bool by_squares = is_bounded_by_squares(job->spec);
  const sd_quad_sizes sizes =
      scales || by_squares ? sd_quad_measure(quad, job->width, lanes) : (sd_quad_sizes){0};
  if (scales)
    sd_quad_scale(quad, job->width, lanes,
                  gain_for((vec[]){vsqrt(sizes.squares[0]), vsqrt(sizes.squares[1])}, 1));
  UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
    const ivec tiny = (sizes.least[half] > 0) & (sizes.least[half] < of.tiny);
    stats[half][BIAS] = sizes.squares[half];
    if (by_squares) {
      bound_squares(job, sizes.squares[half], only(tiny, splat(of.tiny_sum)), of, stats[half]);
    } else {
      bound_simply(job, of, stats[half]);
    }
  }
}

// The spare lanes of the last panel repeat the last row.
static void pack_quads(const sd_measure_job *job, sd_side side, sd_row_range rows, float *panels,
                       void *scratch) {
  const precision of = precision_of(job);
  const uint32_t lanes = panel_rows(job, side);
  const uint32_t width = job->width;
  const uint32_t length = plane_count_of(job, side) * width;
  for (uint32_t row = 0; row < round_up(rows.count, lanes); row += 4) {
    float *quad = panels + (row & -lanes) * (length + STATS) + (row & (lanes - 1));
    const void *four[4];
    UNROLLED_FOR (uint32_t i = 0; i < 4; i++)
      four[i] = row_at(job, rows, min32(row + i, rows.count - 1));
    vec stats[2][STATS] = {0};
    if (job->metric == SD_KL) {
      sd_quad_load(four, width, scratch, 4);
      prepare_shares(job, side, scratch, quad, of, stats);
    } else {
      sd_quad_load(four, width, quad, lanes);
      prepare_vectors(job, quad, lanes, of, stats);
    }
    UNROLLED_FOR (uint32_t s = 0; s < STATS; s++)
      store(quad + (length + s) * lanes, (vec)demote(stats[0][s], stats[1][s]));
  }
}

void sd_pack(const sd_measure_job *job, sd_side side, sd_row_range rows, void *panels, void *duos) {
  // The CPU fetches one row after another much faster than several side by side.
  if (!rows.list) sd_touch_abreast(row_at(job, rows, 0), 0, 1, rows.count * job->row_bytes);
  if (packs_quads(job)) {
    pack_quads(job, side, rows, panels, duos);
  } else {
    pack_duos(job, side, rows, panels, duos);
  }
}
