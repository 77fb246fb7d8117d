#define SD_BITS 32
#include "distance/quad.h"

#include "distance/steps.h"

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

INLINE vec scaled(vec x, sd_quad_gain gain) { return x * gain.power * gain.factor; }

void sd_quad_scale(float *quad, uint32_t width, uint32_t pitch, sd_quad_gain gain) {
  for (const float *end = quad + width * pitch; quad != end; quad += pitch)
    store(quad, scaled(load(quad), gain));
}

void sd_quad_sum(const f32x4 *values, uint32_t width, f64x2 *sums) {
  f64x2 low = {0};
  f64x2 high = {0};
  for (uint32_t i = 0; i < width; i++) {
    low += promote_low(values[i]);
    high += promote_low(swap_halves(values[i]));
  }
  sums[0] = low;
  sums[1] = high;
}

INLINE ivec is_slight(vec value, vec share) { return (share < constant(0x1p-100)) & (value != 0); }

// A share too small for float32 still has a log.
NOINLINE void mend_logs(const vec *values, uint32_t width, sd_quad_gain gain, float *logs,
                        uint32_t pitch) {
  for (uint32_t i = 0; i < width; i++, logs += pitch) {
    const vec factors[] = {gain.power, gain.factor, values[i]};
    vec log = splat(0);
    _Pragma("clang loop unroll(disable)") for (uint32_t f = 0; f < 3; f++) log +=
        vlog(factors[f], 0);
    store(logs, pick(is_slight(values[i], scaled(values[i], gain)), log, load(logs)));
  }
}

f32x4 sd_quad_logs(const f32x4 *values, uint32_t width, sd_quad_gain gain, float *logs,
                   uint32_t pitch) {
  vec greatest = splat(0);
  ivec slight = mask_of(false);
  for (uint32_t i = 0; i < width; i++) {
    const vec share = scaled(values[i], gain);
    // The last term keeps NaN.
    const vec log = pick(share == 0, constant(LOG_OF_ZERO), log_normal(share) + share * 0);
    slight |= is_slight(values[i], share);
    greatest = vmax(greatest, log);
    store(logs + i * pitch, log);
  }
  if (any(slight)) mend_logs(values, width, gain, logs, pitch);
  return greatest;
}

void sd_quad_weigh_logs(f32x4 *values, uint32_t width, sd_quad_gain gain, f32x4 *shares) {
  const vec each = splat(1 / (float)width);
  for (uint32_t i = 0; i < width; i++) {
    shares[i] = vmax(scaled(values[i], gain) * each, only(values[i] > 0, constant(LEAST_SHARE)));
    values[i] = shares[i] * shares[width + i];
  }
}
