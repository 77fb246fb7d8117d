// Packing prepared rows into strips and panels, with their stats. The spare lanes of the last one
// repeat rows that are there.
#include "distance/packing/bounds.h"

// Returns the rows' slack: where VI is ill-conditioned, its factor and its form round differently.
static vec apply_linear_map(const sd_metric *metric, vec *rows) {
  const uint32_t width = metric->width;
  const double *origin = metric->tables.origin;
  const double *factor = metric->tables.factor;
  vec size = splat(0);
  if (metric->traits->preparation == STANDARDISED) {
    for (uint32_t i = 0; i < width; i++) rows[i] = (rows[i] - origin[i]) * factor[i];
    return size;
  }
  for (uint32_t i = 0; i < width; i++) {
    rows[i] -= origin[i];
    size += vabs(rows[i]) * sqrt(metric->parameter[i * width + i]);
  }
  for (uint32_t i = 0; i < width; i++)
    rows[i] = sd_weighted_sum(rows + i, factor + i * width + i, width - i);
  return size * sqrt((width + 8) * 0x1p-52);
}

// Stores `count` vectors in two neighbouring lanes of a panel.
static void store_two_rows(sd_dtype dtype, const vec *rows, uint32_t count, bool are_bits,
                           char *out, size_t pitch) {
  if (dtype == SD_FLOAT64) {
    for (uint32_t i = 0; i < count; i++) store(out + i * pitch, rows[i]);
    return;
  }
  for (uint32_t i = 0; i < count; i++) {
    const v128_t words = (v128_t)rows[i];
    const v128_t narrowed =
        are_bits ? wasm_i32x4_shuffle(words, words, 0, 2, 0, 2) : (v128_t)demote_low(rows[i]);
    store_words(out + i * pitch, narrowed, 2);
  }
}

static void pack_in_float64(const sd_metric *metric, sd_side side, sd_row_range range, char *panels,
                            vec *rows) {
  const precision of = precision_of(metric);
  const uint32_t lanes = panel_rows(metric, side);
  const uint32_t length = packed_length(metric, side);
  const uint32_t size = dtype_bytes(metric->dtype);
  vec stats[ROW_STATS];
  for (uint32_t row = 0; row < round_up(range.count, lanes); row += LANES) {
    if (row < range.count) {
      const void *stored[] = {row_at(metric, range, row),
                              row_at(metric, range, min32(row + 1, range.count - 1))};
      stats[EXPANDED_THRESHOLD] = stats[DIRECT_THRESHOLD] = stats[SLACK] = splat(0);
      stats[BIAS] = sd_prepare_rows(metric, side, stored, rows);
      if (has_linear_map(metric->traits)) stats[SLACK] = apply_linear_map(metric, rows);
      bound_prepared_rows(metric, side, &of, rows, stats);
    }
    const uint32_t lane = row & (lanes - 1);
    char *out = panels + ((row - lane) * (length + ROW_STATS) + lane) * size;
    store_two_rows(metric->dtype, rows, length, has_bit_rows(metric->traits), out, lanes * size);
    store_two_rows(metric->dtype, stats, ROW_STATS, false, out + length * lanes * size,
                   lanes * size);
  }
}

// The scales that bring four rows of these sizes to `wanted`. A size of 0 gets a scale of 0.
static sd_four_scales scales_for(const vec sizes[2], double wanted) {
  vec power[2];
  vec factor[2];
  UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
    power[half] = only(sizes[half] != 0, inverse_scale(vsqrt(sizes[half])));
    factor[half] = only(sizes[half] != 0, wanted / (sizes[half] * power[half]));
  }
  return (sd_four_scales){demote(power[0], power[1]), demote(factor[0], factor[1])};
}

// The stats of four rows, in two halves.
typedef vec four_stats[2][ROW_STATS];

static void prepare_four_shares(const sd_metric *metric, sd_side side, const precision *of,
                                f32x4 *values, float *out, four_stats stats) {
  const uint32_t width = metric->width;
  vec sums[2];
  sd_sum_four(values, width, sums);
  const sd_four_scales scales = scales_for(sums, width);
  float *logs = side == X_SIDE ? out + width * STRIP_ROWS : out;
  const f32x4 greatest = sd_log_four(values, width, scales, logs, panel_rows(metric, side));
  vec extents[] = {promote_low(greatest), promote_low((f32x4)swap_halves((vec)greatest))};
  if (side == X_SIDE) {
    sd_weigh_four_logs(values, width, scales, (f32x4 *)out);
    sd_sum_four(values, width, extents);
  }
  for (uint32_t half = 0; half < 2; half++)
    bound_shares_and_logs(metric, side, of, extents[half], stats[half]);
}

INLINE void prepare_four_vectors(const sd_metric *metric, const precision *of, float *rows,
                                 uint32_t pitch, four_stats stats) {
  const bool to_unit_length = has_unit_rows(metric->traits);
  if (!to_unit_length && !depends_on_sizes(metric)) return;
  const sd_four_sizes sizes = sd_measure_four(rows, metric->width, pitch);
  if (to_unit_length) {
    const vec lengths[] = {vsqrt(sizes.squares[0]), vsqrt(sizes.squares[1])};
    sd_scale_four(rows, metric->width, pitch, scales_for(lengths, 1));
  }
  UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
    if (to_unit_length) {
      bound_unit_rows(metric, of, sizes.squares[half] == 0, stats[half]);
    } else {
      const ivec tiny = (sizes.least[half] > 0) & (sizes.least[half] < of->tiny_value);
      bound_by_sizes(metric, of, sizes.squares[half], tiny, stats[half]);
    }
  }
}

static void pack_in_float32(const sd_metric *metric, sd_side side, sd_row_range range,
                            float *panels, void *scratch) {
  const precision of = precision_of(metric);
  const uint32_t lanes = panel_rows(metric, side);
  const uint32_t length = packed_length(metric, side);
  for (uint32_t row = 0; row < round_up(range.count, lanes); row += 4) {
    const uint32_t lane = row & (lanes - 1);
    float *out = panels + (row - lane) * (length + ROW_STATS) + lane;
    const void *stored[4];
    UNROLLED_FOR (uint32_t i = 0; i < 4; i++)
      stored[i] = row_at(metric, range, min32(row + i, range.count - 1));
    four_stats stats = {0};
    if (metric->traits->preparation == SHARES_AND_LOGS) {
      sd_interleave_f32(stored, metric->width, scratch, 4);
      prepare_four_shares(metric, side, &of, scratch, out, stats);
    } else {
      sd_interleave_f32(stored, metric->width, out, lanes);
      prepare_four_vectors(metric, &of, out, lanes, stats);
    }
    UNROLLED_FOR (uint32_t s = 0; s < ROW_STATS; s++)
      store(out + (length + s) * lanes, (vec)demote(stats[0][s], stats[1][s]));
  }
}

void sd_pack(const sd_metric *metric, sd_side side, sd_row_range rows, void *panels,
             void *scratch) {
  // The CPU fetches one row after another much faster than several side by side.
  if (!rows.list && !rows.pointers)
    sd_prefetch_streams(row_at(metric, rows, 0), 0, 1, rows.count * metric->row_bytes);
  if (packs_in_float32(metric)) {
    pack_in_float32(metric, side, rows, panels, scratch);
  } else {
    pack_in_float64(metric, side, rows, panels, scratch);
  }
}
