// The magnitude of values of one dtype.
#include "core/simd.h"
#include "layers/magnitude.h"

sd_magnitude TYPED(sd_magnitude)(const real *values, uint32_t count) {
  vec largest = splat(0);
  ivec all_finite = mask_of(true);
  for (uint32_t i = 0; i < count; i += LANES) {
    const vec x = i + LANES <= count ? load(values + i) : load_lanes(values + i, count - i);
    all_finite &= is_finite(x);
    largest = vmax(largest, only(is_finite(x), vabs(x)));
  }
  largest = vmax(largest, swap_halves(largest));
  return (sd_magnitude){.largest = largest[0] > largest[1] ? largest[0] : largest[1],
                        .all_finite = !any(~all_finite)};
}
