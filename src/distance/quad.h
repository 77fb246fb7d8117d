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
// Multiplies by a power of two and then by a factor, since their product may not be a float32.
void sd_quad_scale(float *quad, uint32_t width, uint32_t pitch, f32x4 power, f32x4 factor);

#endif
