// What every file needs.
#ifndef SD_BASE_H
#define SD_BASE_H

#include <math.h>
#include <stddef.h>

#include "core/tuning.h"
#include "segdist/core.h"

// Code that switches on a constant is INLINE; each specialised kernel is NOINLINE, so that profiles
// name it and the engine optimises it after a few short calls.
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))
#define UNROLLED_FOR _Pragma("clang loop unroll(full)") for
#define ALIGNED _Alignas(16)
#define RARELY(condition) __builtin_expect(!!(condition), 0)

INLINE uint32_t min32(uint32_t a, uint32_t b) { return a < b ? a : b; }
INLINE uint32_t max32(uint32_t a, uint32_t b) { return a > b ? a : b; }
INLINE uint64_t min64(uint64_t a, uint64_t b) { return a < b ? a : b; }
INLINE uint64_t max64(uint64_t a, uint64_t b) { return a > b ? a : b; }
INLINE uint32_t clamp32(uint64_t x, uint32_t low, uint32_t high) {
  return (uint32_t)max64(low, min64(x, high));
}
INLINE double median_of_three(double a, double b, double c) {
  const double low = a < b ? a : b;
  const double high = a < b ? b : a;
  return c < low ? low : (c > high ? high : c);
}
INLINE uint32_t ceil_div(uint64_t a, uint64_t b) { return (uint32_t)((a + b - 1) / b); }
INLINE uint32_t round_up(uint32_t a, uint32_t unit) { return (a + unit - 1) / unit * unit; }
// How many of `total` things fall in the part that starts at `first` and holds at most `size`.
INLINE uint32_t part_size(uint64_t total, uint64_t first, uint32_t size) {
  return (uint32_t)min64(total - first, size);
}

#endif
