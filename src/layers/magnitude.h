// How large some values are, which says whether their products can overflow.
#ifndef SD_MAGNITUDE_H
#define SD_MAGNITUDE_H

#include "core/base.h"

typedef struct {
  double largest; // of the finite values
  bool all_finite;
} sd_magnitude;

sd_magnitude sd_magnitude_f32(const float *values, uint32_t count);
sd_magnitude sd_magnitude_f64(const double *values, uint32_t count);

INLINE sd_magnitude magnitude_of(sd_dtype dtype, const void *values, uint32_t count) {
  return dtype == SD_FLOAT32 ? sd_magnitude_f32(values, count) : sd_magnitude_f64(values, count);
}

#endif
