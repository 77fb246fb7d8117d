#define SD_BITS 32
#include "distance/packing/packing.h"
#include "distance/terms.h"

sd_four_sizes sd_measure_four(const float *rows, uint32_t width, uint32_t pitch) {
  f64x2 low = {0};
  f64x2 high = {0};
  // The least magnitude that is not 0, as an unsigned maximum: negating the bits of a magnitude
  // reverses their order, but leaves 0 the least.
  u32x4 nearest = {0};
  for (const float *end = rows + width * pitch; rows != end; rows += pitch) {
    const f64x2 first = promote_low((f32x4)load_words(rows, 2));
    const f64x2 second = promote_low((f32x4)load_words(rows + 2, 2));
    low += first * first;
    high += second * second;
    const u32x4 bits = (u32x4)load_i32(rows);
    nearest = max_u32(nearest, -(u32x4)opaque((ivec)(bits + bits)));
  }
  const vec least = (vec)(-nearest >> 1);
  return (sd_four_sizes){
      .squares = {low, high},
      .least = {promote_low(least), promote_low(swap_halves(least))},
  };
}

INLINE vec scaled(vec x, sd_four_scales scales) { return x * scales.power * scales.factor; }

void sd_scale_four(float *rows, uint32_t width, uint32_t pitch, sd_four_scales scales) {
  for (const float *end = rows + width * pitch; rows != end; rows += pitch)
    store(rows, scaled(load(rows), scales));
}

void sd_sum_four(const f32x4 *values, uint32_t width, f64x2 sums[2]) {
  f64x2 low = {0};
  f64x2 high = {0};
  for (uint32_t i = 0; i < width; i++) {
    low += promote_low(values[i]);
    high += promote_low(swap_halves(values[i]));
  }
  sums[0] = low;
  sums[1] = high;
}

INLINE ivec is_tiny_share(vec value, vec share) {
  return (share < constant(0x1p-100)) & (value != 0);
}

// A share too small for float32 still has a logarithm: the sum of those of its factors.
NOINLINE void log_tiny_shares(const vec *values, uint32_t width, sd_four_scales scales, float *logs,
                              uint32_t pitch) {
  for (uint32_t i = 0; i < width; i++, logs += pitch) {
    const vec factors[] = {scales.power, scales.factor, values[i]};
    vec log = splat(0);
    _Pragma("clang loop unroll(disable)") for (uint32_t f = 0; f < 3; f++) {
      log += vlog(factors[f], 0);
    }
    store(logs, pick(is_tiny_share(values[i], scaled(values[i], scales)), log, load(logs)));
  }
}

f32x4 sd_log_four(const f32x4 *values, uint32_t width, sd_four_scales scales, float *logs,
                  uint32_t pitch) {
  vec greatest = splat(0);
  ivec tiny = mask_of(false);
  for (uint32_t i = 0; i < width; i++) {
    const vec share = scaled(values[i], scales);
    // The last term keeps NaN.
    const vec log = pick(share == 0, constant(LOG_OF_ZERO), log_normal(share) + share * 0);
    tiny |= is_tiny_share(values[i], share);
    greatest = vmax(greatest, log);
    store(logs + i * pitch, log);
  }
  if (any(tiny)) log_tiny_shares(values, width, scales, logs, pitch);
  return greatest;
}

void sd_weigh_four_logs(f32x4 *values, uint32_t width, sd_four_scales scales, f32x4 *strip) {
  const vec each = splat(1 / (float)width);
  for (uint32_t i = 0; i < width; i++) {
    strip[i] = vmax(scaled(values[i], scales) * each, only(values[i] > 0, constant(LEAST_SHARE)));
    values[i] = strip[i] * strip[width + i];
  }
}
