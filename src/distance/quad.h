// A quad is four float32 rows in a panel, one in each lane. Rows that need little preparation go
// there directly, in a quarter of the time that duos take. `pitch` is in floats.
#ifndef SD_QUAD_H
#define SD_QUAD_H

#include "distance/measure.h"

typedef struct {
  f64x2 squares[2];
  f64x2 least[2]; // the least size that is not 0, or 0 if there is none
} sd_quad_sizes;

void sd_quad_load(const void *const *rows, uint32_t width, float *quad, uint32_t pitch);
sd_quad_sizes sd_quad_measure(const float *quad, uint32_t width, uint32_t pitch);

// A power of two and then a factor, since their product may not be a float32.
typedef struct {
  f32x4 power;
  f32x4 factor;
} sd_quad_gain;

void sd_quad_scale(float *quad, uint32_t width, uint32_t pitch, sd_quad_gain gain);

// For SHARES_AND_LOGS, from a dense quad of values and the gain that makes each row average 1.
void sd_quad_sum(const f32x4 *values, uint32_t width, f64x2 *sums);
// Returns each row's greatest log.
f32x4 sd_quad_logs(const f32x4 *values, uint32_t width, sd_quad_gain gain, float *logs,
                   uint32_t pitch);
// Writes the shares before their logs in a strip, and their products with them to `values`.
void sd_quad_weigh_logs(f32x4 *values, uint32_t width, sd_quad_gain gain, f32x4 *shares);

#endif
