// Conversions between dtypes, a block at a time.
#ifndef SD_CONVERT_H
#define SD_CONVERT_H

#include "core/base.h"

// Whether an int64 or a uint64 lies beyond ±2^53, where float64 no longer holds every integer.
INLINE bool is_big_integer(uint64_t bits, sd_dtype dtype) {
  const uint64_t lift = dtype == SD_INT64 ? 1ULL << 53 : 0;
  return bits + lift > (1ULL << 53) + lift;
}

// Converts to `to`, which is `from`, float32 or float64. Returns `count`, or the position of the
// first 64-bit integer that float64 cannot hold.
uint32_t sd_convert_block(const void *in, sd_dtype from, uint32_t count, void *out, sd_dtype to);
// That integer, rounded.
double sd_big_integer(const void *in, sd_dtype dtype, uint32_t position);
// Writes results as `to`: a float type, or an integer type that holds them.
void sd_narrow_block(const double *in, uint32_t count, void *out, sd_dtype to);

#endif
