// Running tiles, and how far their values may be from the pair kernel's.
#include "distance/kernels/kernels.h"

bool sd_tile_distances(const sd_metric *metric, const sd_tile *tile, uint32_t *direct_turns) {
  return metric->kernels->tile(metric, tile, direct_turns);
}

// Whitening errs in proportion to each row's size. A sum that can cancel errs in proportion to the
// product of the two sizes.
static bool slacks_add(const sd_metric *metric) { return metric->traits->preparation == WHITENED; }

double sd_panels_slack(const sd_metric *metric, const void *panels, uint32_t count) {
  if (!metric->traits->may_be_negative && !slacks_add(metric)) return 0;
  const uint32_t lanes = panel_rows(metric, Y_SIDE);
  const uint32_t length = packed_length(metric, Y_SIDE);
  double largest = 0;
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t lane = i & (lanes - 1);
    const double slack = value_at(
        metric->dtype, panels, (i - lane) * (length + ROW_STATS) + (length + SLACK) * lanes + lane);
    // A row too large to whiten is never trusted, so it needs none.
    if (slack > largest && (isfinite(slack) || !slacks_add(metric))) largest = slack;
  }
  return largest;
}

// A count or a maximum has no rounding error that depends on the order of its terms.
static bool has_exact_tiles(const sd_metric *metric) {
  if (metric->term == COMMON_BITS) return metric->width <= 4096; // its products then fit float32
  const bool is_exact =
      metric->term == UNEQUAL || metric->term == DIFFERING_BITS ||
      (metric->term == LARGEST_DIFFERENCE && metric->traits->preparation == AS_GIVEN);
  return is_exact && !is_rooted(metric);
}

sd_error_bound sd_tile_error(const sd_metric *metric, const void *strip, uint32_t row,
                             double panels_slack) {
  if (has_exact_tiles(metric)) return (sd_error_bound){0};
  const sd_metric_traits *traits = metric->traits;
  const double own =
      value_at(metric->dtype, strip, (packed_length(metric, X_SIDE) + SLACK) * STRIP_ROWS + row);
  const double slack = slacks_add(metric) ? own + panels_slack : own * panels_slack;
  const double rounded_rows = traits->tile_absolute_error * metric->sphere_radius;
  const bool single = metric->dtype == SD_FLOAT32;
  // Below the normal range a relative bound says nothing.
  const double absolute = single ? rounded_rows + 0x1p-125 : rounded_rows * 1e-4 + 0x1p-1021;
  return (sd_error_bound){
      .squared = is_rooted(metric),
      .relative = single ? 2.5e-4 + traits->tile_relative_error : 1e-6,
      .absolute = isnan(slack) ? INFINITY : absolute + slack,
  };
}
