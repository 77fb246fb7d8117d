// Two ways to pack rows for the tiles. Most rows are prepared by the reference path, two at a time.
// float32 rows that need little preparation go straight to their panel, four at a time, which takes
// a quarter as long.
#ifndef SD_PACKING_H
#define SD_PACKING_H

#include "core/simd.h"
#include "distance/tiles.h"

INLINE bool packs_in_float32(const sd_metric *metric) {
  const sd_preparation preparation = metric->traits->preparation;
  return metric->dtype == SD_FLOAT32 &&
         (preparation == AS_GIVEN || preparation == UNIT_LENGTH || preparation == SHARES_AND_LOGS);
}

// ---- four_rows.c: four float32 rows, one in each lane. Each `pitch` counts floats. ----

typedef struct {
  f64x2 squares[2];
  f64x2 least[2]; // the least magnitude that is not 0, or 0 if there is none
} sd_four_sizes;

sd_four_sizes sd_measure_four(const float *rows, uint32_t width, uint32_t pitch);

// A power of two and then a factor, since their product may not be a float32.
typedef struct {
  f32x4 power;
  f32x4 factor;
} sd_four_scales;

void sd_scale_four(float *rows, uint32_t width, uint32_t pitch, sd_four_scales scales);
void sd_sum_four(const f32x4 *values, uint32_t width, f64x2 sums[2]);

// For SHARES_AND_LOGS, `scales` makes each row of `values` average 1. This writes the logarithms of
// those shares, and returns the greatest of each row.
f32x4 sd_log_four(const f32x4 *values, uint32_t width, sd_four_scales scales, float *logs,
                  uint32_t pitch);
// Writes the shares before their logarithms in a strip, and the products of the two to `values`.
void sd_weigh_four_logs(f32x4 *values, uint32_t width, sd_four_scales scales, f32x4 *strip);

#endif
