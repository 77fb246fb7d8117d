#define SD_BITS 32
#include "distance/quad.h"

INLINE void load_columns(const float *const *rows, uint32_t first, uint32_t count, float *out,
                         uint32_t pitch) {
  vec columns[4];
  UNROLLED_FOR (uint32_t r = 0; r < 4; r++) columns[r] = load_lanes(rows[r] + first, count);
  transpose(columns);
  UNROLLED_FOR (uint32_t i = 0; i < 4; i++) {
    if (i < count) store(out + i * pitch, columns[i]);
  }
}

void sd_quad_load(const void *const *rows, uint32_t width, float *quad, uint32_t pitch) {
  const float *const own[] = {rows[0], rows[1], rows[2], rows[3]};
  uint32_t i = 0;
  for (; i + 4 <= width; i += 4, quad += 4 * pitch) load_columns(own, i, 4, quad, pitch);
  if (i < width) load_columns(own, i, width - i, quad, pitch);
}

sd_quad_sizes sd_quad_measure(const float *quad, uint32_t width, uint32_t pitch) {
  f64x2 low = {0};
  f64x2 high = {0};
  // Without its sign, and negated, a number's bits are greater the nearer it is to 0, but for 0.
  u32x4 nearest = {0};
  for (const float *end = quad + width * pitch; quad != end; quad += pitch) {
    const f64x2 first = promote_low((f32x4)load_words(quad, 2));
    const f64x2 second = promote_low((f32x4)load_words(quad + 2, 2));
    low += first * first;
    high += second * second;
    const ivec bits = load_i32(quad);
    nearest = max_u32(nearest, -(u32x4)opaque((ivec)((u32x4)bits + (u32x4)bits)));
  }
  const vec least = (vec)(-nearest >> 1);
  return (sd_quad_sizes){{low, high}, {promote_low(least), promote_low(swap_halves(least))}};
}

void sd_quad_scale(float *quad, uint32_t width, uint32_t pitch, f32x4 power, f32x4 factor) {
  for (const float *end = quad + width * pitch; quad != end; quad += pitch)
    store(quad, load(quad) * power * factor);
}
