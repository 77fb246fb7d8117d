// The stats of two packed rows, one a lane: their biases, and the thresholds that say when a tile's
// sum can be trusted. docs/internals/distances.md derives them.
#ifndef SD_BOUNDS_H
#define SD_BOUNDS_H

#include "distance/packing/packing.h"
#include "distance/reference/reference.h"

typedef struct {
  double unit;       // the dtype's unit roundoff
  double tolerance;  // the relative error allowed, with a margin
  double sum_error;  // of an expanded sum, relative to the sum of its terms' magnitudes
  double tiny_value; // one below this may square to less than the normal range
  double tiny_sum;   // one below this may have lost such squares
} precision;

static precision precision_of(const sd_metric *metric) {
  const bool single = metric->dtype == SD_FLOAT32;
  precision of = {.unit = single ? 0x1p-24 : 0x1p-53,
                  .tolerance = single ? 0.9e-4 : 0.9e-10,
                  .tiny_value = tiny_value_of(metric->dtype),
                  .tiny_sum = single ? 0x1p-90 : 0x1p-950};
  const uint32_t chain = min32(metric->depth, chain_length(metric->traits->expanded_term));
  // The roundings of the preparation and the finish. Logarithms in float32 add four.
  const uint32_t roundings = metric->term == LOG_RATIO && packs_in_float32(metric) ? 11 : 7;
  of.sum_error =
      (chain + min32(ceil_div(metric->depth, chain), PLAIN_CHAINS) + roundings) * of.unit;
  return of;
}

// Whether bound_by_sizes applies. Other terms of rows as given are right for any values.
INLINE bool depends_on_sizes(const sd_metric *metric) {
  return (metric->traits->preparation == AS_GIVEN || has_linear_map(metric->traits)) &&
         (can_underflow(metric->term) || is_maximum(metric->term));
}

// From each row's sum of squares, and whether it has a tiny value that is not 0.
INLINE void bound_by_sizes(const sd_metric *metric, const precision *of, vec squares, ivec tiny,
                           vec *stats) {
  if (is_maximum(metric->term)) {
    // Its microkernel would drop a NaN, so only finite rows are trusted.
    stats[DIRECT_THRESHOLD] = nan_where(~is_finite(squares), splat(0));
    return;
  }
  if (metric->term == POWERED_DIFFERENCE) {
    stats[DIRECT_THRESHOLD] = splat(of->tiny_sum);
    return;
  }
  vec guard = only(tiny, splat(of->tiny_sum));
  if (metric->term == PRODUCT) stats[SLACK] = vsqrt((squares + guard) * (400 * of->unit));
  if (has_linear_map(metric->traits)) {
    // The map rounds each row, which a much shorter difference between them would not survive.
    const double rounding = 8 * of->unit / of->tolerance;
    guard += squares * (metric->traits->preparation == WHITENED ? 1e-2 : rounding * rounding);
  }
  stats[BIAS] = squares * metric->gain;
  stats[EXPANDED_THRESHOLD] = stats[BIAS] * (of->sum_error / of->tolerance) + guard;
  stats[DIRECT_THRESHOLD] = guard;
}

// A row of zeros is taken to be at right angles to the others, as the expanded form finds, but at 0
// from another row of zeros.
INLINE void bound_unit_rows(const sd_metric *metric, const precision *of, ivec zero, vec *stats) {
  stats[BIAS] = splat(metric->gain);
  stats[EXPANDED_THRESHOLD] =
      pick(zero, splat(1.5), splat(of->sum_error / of->tolerance)) * metric->gain;
  // The cosine's direct form recognises a row of zeros by a threshold of -1. For other metrics, NaN
  // sends its pairs to the pair kernel.
  stats[DIRECT_THRESHOLD] = only(zero, splat(metric->traits->finish == AT_MOST_TWO ? -1 : NAN));
}

// `extent` is a row's sum of p ln(dp), or for y its greatest logarithm.
static void bound_shares_and_logs(const sd_metric *metric, sd_side side, const precision *of,
                                  vec extent, vec *stats) {
  stats[BIAS] = side == X_SIDE ? extent * metric->gain : splat(0);
  const vec error = of->sum_error * (side == X_SIDE ? vabs(extent) : 2 * extent);
  const double allowed = metric->dtype == SD_FLOAT32 ? 0.45e-5 : 0.45e-13;
  // The last terms catch identical rows, which must give exactly 0.
  stats[EXPANDED_THRESHOLD] =
      vmax((error - allowed) / (of->tolerance - of->sum_error), splat(0)) + 2 * error + allowed;
}

static ivec has_tiny_value(const precision *of, const vec *rows, uint32_t count) {
  return sd_reference_sum(TINY_VALUES, rows, rows, count, of->tiny_value) > 0;
}

static void bound_values_and_logs(const sd_metric *metric, sd_side side, const precision *of,
                                  const vec *rows, vec *stats) {
  const uint32_t width = metric->width;
  if (side == Y_SIDE) {
    stats[SLACK] = 1 + sum_of_row(LARGEST_MAGNITUDE, rows, width);
    return;
  }
  const vec sizes = sd_reference_sum(ABSOLUTE_PRODUCT, rows, rows + width, width, 0);
  const vec guard = only(has_tiny_value(of, rows, width), splat(of->tiny_sum));
  stats[BIAS] = metric->gain * sd_reference_sum(PRODUCT, rows, rows + width, width, 0);
  stats[DIRECT_THRESHOLD] = guard;
  stats[EXPANDED_THRESHOLD] = of->sum_error * sizes + guard;
  stats[SLACK] = (400 * of->unit) * (sizes + sum_of_row(VALUE, rows, width)) + guard;
}

static vec greatest_of(const vec *rows, uint32_t count) {
  vec greatest = splat(0);
  for (uint32_t i = 0; i < count; i++) greatest = vmax(greatest, rows[i]);
  return greatest;
}

// For rows from sd_prepare_rows, with what it returned in stats[BIAS].
static void bound_prepared_rows(const sd_metric *metric, sd_side side, const precision *of,
                                const vec *rows, vec *stats) {
  const sd_preparation preparation = metric->traits->preparation;
  const uint32_t width = metric->width;
  if (depends_on_sizes(metric)) {
    bound_by_sizes(metric, of, sum_of_row(PRODUCT, rows, width), has_tiny_value(of, rows, width),
                   stats);
  } else if (has_unit_rows(metric->traits)) {
    bound_unit_rows(metric, of, stats[BIAS] == 0, stats);
  } else if (preparation == SHARES_AND_LOGS) {
    const vec extent = side == X_SIDE ? sd_reference_sum(PRODUCT, rows, rows + width, width, 0)
                                      : greatest_of(rows, width);
    bound_shares_and_logs(metric, side, of, extent, stats);
  } else if (preparation == VALUES_AND_LOGS) {
    bound_values_and_logs(metric, side, of, rows, stats);
  } else if (preparation == SCALED_SHARES) {
    stats[BIAS] = sum_of_row(MIXTURE_ENTROPY, rows, width) / (2.0 * width);
    // A root halves the relative error.
    const double tolerance = is_rooted(metric) ? 2 * of->tolerance : of->tolerance;
    stats[EXPANDED_THRESHOLD] = (stats[BIAS] + 0.5) * (of->sum_error / tolerance);
  }
}

#endif
