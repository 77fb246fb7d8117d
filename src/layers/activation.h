// Activations, applied in place to a block of values that is still in the cache.
#ifndef SD_ACTIVATION_H
#define SD_ACTIVATION_H

#include "core/base.h"
#include "segdist/layers.h"

// Returns false if a value was not finite beforehand, so that callers can look for an overflow.
// Values near the end of the range may give false too.
bool sd_activate_f32(const sd_activation *activation, float *values, uint32_t count);
bool sd_activate_f64(const sd_activation *activation, double *values, uint32_t count);

#endif
