// Elementary functions on vectors, good to a few units in the last place.
#ifndef SD_VMATH_H
#define SD_VMATH_H

#include "core/simd.h"

enum { MANTISSA_BITS = SD_BITS == 32 ? 23 : 52, EXPONENT_BIAS = SD_BITS == 32 ? 127 : 1023 };
#define SMALLEST_NORMAL BY_DTYPE(0x1p-126, 0x1p-1022)
#define LN_2 0.693147180559945309417
#define PI 3.14159265358979323846

// c[0] + c[1] x + ... with `terms` terms, in interleaved chains for less latency.
INLINE vec polynomial(vec x, const double *c, int terms) {
  const int chains = terms > 8 ? 4 : 2;
  const vec square = x * x;
  const vec stride = chains == 4 ? square * square : square;
  vec sums[4];
  UNROLLED_FOR (int i = terms - 1; i >= 0; i--) {
    // A float64 takes less code to load than to build.
    const vec term = LANES == 4 ? constant(c[i]) : splat((real)(c + sd_hidden_zero)[i]);
    sums[i % chains] = i + chains < terms ? multiply_add(sums[i % chains], stride, term) : term;
  }
  const vec low = multiply_add(sums[1], x, sums[0]);
  return chains == 4 ? multiply_add(multiply_add(sums[3], x, sums[2]), square, low) : low;
}

// bits >> MANTISSA_BITS. x64 has no signed 64-bit vector shift, so float64 shifts its high words.
INLINE vec exponent_field(ivec bits) {
  return ints_to_reals(LANES == 4 ? bits >> 23 : (ivec)swap_words((vec)((i32x4)bits >> 20)));
}

// Five terms leave an error of 2e-9, relatively, which does for what came from float32.
enum { ALL_LOG_TERMS = 10, FEW_LOG_TERMS = 5 };

// The unit of logarithms in which an exponent's bits are their own logarithm.
#define BIT_LOG (LN_2 / (LANES == 4 ? 0x1p23 : 1))
// Float32 saves a multiplication by working in it.
#define QUICK_LOG_UNIT (LANES == 4 ? BIT_LOG : 1)

// ln x / unit for positive normal x, where `unit` is 1 or that. Any other x gives a finite number.
// Float64 takes `terms` terms of its series.
INLINE vec log_in(double unit, int terms, vec x) {
  static const double series[] = {2,       2. / 3,  2. / 5,  2. / 7,  2. / 9,
                                  2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19};
  // x is 2^exponent times a mantissa m within a factor of sqrt(2) of 1.
  const ivec field = ((ivec)x - (ivec)constant(0.70710678118654752)) &
                     constant_bits(-((lane_int)1 << MANTISSA_BITS));
  const vec exponent = LANES == 4 ? ints_to_reals(field) : exponent_field(field);
  const vec m = (vec)((ivec)x - field);
  // ln m = 2 atanh s. For float32 the terms are fitted for the least greatest error, 1.5e-7.
  const vec s = (m - constant(1)) / (m + constant(1));
  const vec square = s * s;
  const vec over_s = LANES == 4 ? multiply_add(square,
                                               multiply_add(square, constant(0.41201434 / unit),
                                                            constant(0.66655637 / unit)),
                                               constant(2 / unit))
                                : polynomial(square, series, terms);
  return multiply_add(s, over_s, unit == BIT_LOG ? exponent : exponent * constant(BIT_LOG / unit));
}

INLINE vec log_normal(vec x) { return log_in(1, ALL_LOG_TERMS, x); }

// ln x for any x >= 0 or NaN, with `of_zero` for ln 0.
INLINE vec vlog(vec x, real of_zero) {
  const ivec subnormal = x < constant(SMALLEST_NORMAL);
  const vec result = log_normal(pick(subnormal, x * constant(0x1p64), x));
  const vec finite = result - only(subnormal, constant(64 * LN_2));
  return pick(x == 0, constant(of_zero), pick(x < constant(INFINITY), finite, x));
}

// e^x. Results below the normal range are 0, and those within a factor of 2 of its top may be
// infinite.
INLINE vec vexp(vec x) {
  static const double series[] = {
      1,         1,          1. / 2,      1. / 6,       1. / 24,       1. / 120,      1. / 720,
      1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600};
  // The two parts of -ln 2.
  const vec minus_high = constant(-BY_DTYPE(0.693359375, 0x1.62e42feep-1));
  const vec minus_low = constant(-BY_DTYPE(-2.12194440e-4, 0x1.a39ef35793c76p-33));
  // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
  const vec rounder = constant(BY_DTYPE(0x1.8p23, 0x1.8p52) + EXPONENT_BIAS);
  x = vmin(vmax(x, constant(-EXPONENT_BIAS * LN_2)), constant((EXPONENT_BIAS + 1) * LN_2));
  const vec rounded = multiply_add(x, constant(1 / LN_2), rounder);
  const vec k = rounded - rounder;
  const vec r = multiply_add(k, minus_low, multiply_add(k, minus_high, x));
  const vec power = (vec)INT_OP(shl)((v128_t)rounded, MANTISSA_BITS);
  return polynomial(r, series, LANES == 4 ? 8 : 13) * power;
}

// 2^-e, where 2^e is the power of two at or below x >= 0, kept within the normal range.
// Multiplying by it is exact, and brings x near 1.
INLINE vec inverse_scale(vec x) {
  const ivec exponent_mask = (ivec)constant(INFINITY);
  const ivec exponent = (ivec)vmin(constant(1 / SMALLEST_NORMAL), x) & exponent_mask;
  return (vec)((ivec)constant(2 / SMALLEST_NORMAL) - exponent);
}

// Adds x to the sum `high + low`, keeping the rounding error in `low` (Knuth's two-sum).
INLINE void add_compensated(vec *high, vec *low, vec x) {
  const vec sum = *high + x;
  const vec part = sum - *high;
  *low += (*high - (sum - part)) + (x - part);
  *high = sum;
}

// Beside an infinite `high`, `low` is NaN and means nothing.
INLINE vec compensated_sum(vec high, vec low) { return high + only(is_finite(high), low); }

#endif
