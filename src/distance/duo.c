#include "distance/duo.h"

INLINE vec sum_along(sd_step step, const vec *a, const vec *b, uint32_t count, double parameter) {
  // The logarithms are long enough to overlap without the help of several chains.
  const uint32_t chains =
      step >= POWER_GAP && step <= MIXTURE_DIVERGENCE && step != LOG_RATIO ? 1 : 4;
  const uint32_t chunk = min32(chain_length(step), 32) * chains;
  extras with = {splat(parameter)};
  vec high = splat(0);
  vec low = splat(0);
  for (uint32_t i = 0; i < count;) {
    const uint32_t end = i + part_size(count, i, chunk);
    vec sums[4] = {0};
    for (; chains > 1 && i + chains <= end; i += chains) {
      UNROLLED_FOR (uint32_t c = 0; c < chains; c++) {
        if (step == LOG_RATIO) with.first = a[count + i + c];
        sums[c] = accumulate(step, sums[c], a[i + c], b[i + c], with);
      }
    }
    for (; i < end; i++) {
      if (step == LOG_RATIO) with.first = a[count + i];
      sums[0] = accumulate(step, sums[0], a[i], b[i], with);
    }
    vec sum = settle(step, sums[0]);
    if (chains > 1) sum = join(step, join(step, sum, sums[1]), join(step, sums[2], sums[3]));
    if (count <= chunk) return sum;
    if (chain_length(step) == UINT32_MAX) {
      high = join(step, high, sum);
    } else {
      add_compensated(&high, &low, sum);
    }
  }
  return compensated_sum(high, low);
}

#define EACH_DUO_STEP(X)                                                                           \
  EACH_STEP(X)                                                                                     \
  X(PLAIN_SUM)                                                                                     \
  X(MAGNITUDE_SUM)                                                                                 \
  X(LARGEST_MAGNITUDE)                                                                             \
  X(TINY_COUNT)

#define SPECIALISE(step)                                                                           \
  NOINLINE vec duo_##step(const vec *a, const vec *b, uint32_t count, double parameter) {          \
    return sum_along(step, a, b, count, parameter);                                                \
  }
EACH_DUO_STEP(SPECIALISE)
#undef SPECIALISE

#define ENTRY(step) [step] = duo_##step,
sd_duo_sum_fn *const sd_duo_sums[] = {EACH_DUO_STEP(ENTRY)};
#undef ENTRY

vec sd_duo_weigh(const vec *duo, const double *weights, uint32_t count) {
  vec sums[4] = {0};
  uint32_t i = 0;
  for (; i + 4 <= count; i += 4) {
    UNROLLED_FOR (uint32_t c = 0; c < 4; c++) sums[c] += duo[i + c] * weights[i + c];
  }
  for (; i < count; i++) sums[0] += duo[i] * weights[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void sd_duo_scale(vec *duo, uint32_t count, vec factor) {
  for (uint32_t i = 0; i < count; i++) duo[i] *= factor;
}

void sd_duo_load(const sd_measure_job *job, const void *first, const void *second, vec *duo) {
  const uint32_t width = job->width;
  uint32_t i = 0;
  if (job->dtype == SD_FLOAT64) {
    for (; i < width; i++) duo[i] = (vec){((const double *)first)[i], ((const double *)second)[i]};
    return;
  }
  const float *a = first;
  const float *b = second;
  for (; i + 4 <= width; i += 4) {
    const v128_t x = wasm_v128_load(a + i);
    const v128_t y = wasm_v128_load(b + i);
    duo[i] = promote_low((f32x4)wasm_i32x4_shuffle(x, y, 0, 4, 1, 5));
    duo[i + 1] = promote_low((f32x4)swap_halves((vec)wasm_i32x4_shuffle(x, y, 0, 4, 1, 5)));
    duo[i + 2] = promote_low((f32x4)wasm_i32x4_shuffle(x, y, 2, 6, 3, 7));
    duo[i + 3] = promote_low((f32x4)swap_halves((vec)wasm_i32x4_shuffle(x, y, 2, 6, 3, 7)));
  }
  for (; i < width; i++) duo[i] = (vec){a[i], b[i]};
}
