// The arithmetic of each term, lane by lane. Tiles, pair kernels and the reference path are all
// built from it, with the term a constant.
#ifndef SD_TERMS_H
#define SD_TERMS_H

#include "core/vmath.h"
#include "distance/metric.h"
#include "gemm/gemm.h"

// A sum of products below this may have lost terms to underflow.
#define TINY_SUM BY_DTYPE(0x1p-90, 0x1p-950)
// No product underflows, of two values or of their differences, if each value is 0 or at least
// this.
INLINE double tiny_value_of(sd_dtype dtype) { return dtype == SD_FLOAT32 ? 0x1p-36 : 0x1p-450; }
// KL takes this for ln 0, and no positive share as less than LEAST_SHARE. So a sum above
// INFINITE_DIVERGENCE means that some q is 0 where p is not.
#define LOG_OF_ZERO (-0x1p120)
#define LEAST_SHARE 0x1p-90
#define INFINITE_DIVERGENCE 0x1p20

// What a term may take besides the two elements.
typedef struct {
  vec beside_a;   // the logarithm of a, its low part, its factor, the column's weight, or a limit
  vec beside_b;   // the low part of b, or its factor
  bool is_finite; // as in a tile, which does not trust rows that are not
} term_extras;

INLINE bool is_maximum(sd_term term) {
  return term == LARGEST_DIFFERENCE || term == LARGEST_MAGNITUDE;
}

INLINE bool counts_bits(sd_term term) { return term == COMMON_BITS || term == DIFFERING_BITS; }

// Whether a term can underflow although its elements differ.
INLINE bool can_underflow(sd_term term) {
  return term == PRODUCT || term == SQUARED_DIFFERENCE || term == WEIGHTED_SQUARED_DIFFERENCE ||
         term == POWERED_DIFFERENCE;
}

// Whether x^p is found by a few multiplications and a root, rather than from a logarithm.
INLINE bool is_simple_power(double p) { return p < 8 && 2 * p == floor(2 * p); }

// How many terms one accumulator may take.
INLINE uint32_t chain_length(sd_term term) {
  if (is_maximum(term)) return UINT32_MAX;
  if (counts_bits(term)) return 255 / 8; // it counts in bytes
  return term == MIXTURE_ENTROPY ? CHAIN_TERMS / 4 : CHAIN_TERMS;
}

// The larger of two magnitudes, or NaN if either is.
INLINE vec larger_magnitude(vec a, vec b) {
  // As integers they keep their order, with NaN on top. There is no such maximum for 64 bits.
  if (LANES == 4) return (vec)wasm_i32x4_max((v128_t)a, (v128_t)b);
  return nan_where(opaque(is_nan(b)), vmax(a, b));
}

INLINE vec x_log_x(vec x) { return x * log_normal(x); }

// (1 + t) ln(1 + t) + (1 - t) ln(1 - t), by its series where the two would cancel.
INLINE vec mixture_divergence(vec t) {
  static const double series[] = {1,       1. / 6,   1. / 15,  1. / 28,  1. / 45, 1. / 66,
                                  1. / 91, 1. / 120, 1. / 153, 1. / 190, 1. / 231};
  const vec square = t * t;
  return pick(square < constant(0.0625), square * polynomial(square, series, LANES == 4 ? 5 : 11),
              x_log_x(constant(1) + t) + x_log_x(constant(1) - t));
}

INLINE vec add_bit_counts(vec counts, ivec bits) {
  return (vec)wasm_i8x16_add((v128_t)counts, wasm_i8x16_popcnt((v128_t)bits));
}

INLINE vec add_square(vec sum, vec x) { return multiply_add(x, x, sum); }

INLINE vec accumulate(sd_term term, vec sum, vec a, vec b, term_extras with) {
  const vec difference = a - b;
  const vec magnitude = vabs(difference);
  switch (term) {
  case NO_TERM:
  case POWERED_DIFFERENCE:
  case TERM_COUNT: return sum;
  case PRODUCT: return multiply_add(a, b, sum);
  case SQUARED_DIFFERENCE: return add_square(sum, difference);
  case ABSOLUTE_DIFFERENCE: return sum + magnitude;
  case LARGEST_DIFFERENCE:
    return with.is_finite ? vmax(sum, magnitude) : larger_magnitude(sum, magnitude);
  case RELATIVE_DIFFERENCE: {
    const vec size = vabs(a) + vabs(b);
    return sum + nan_where(size == constant(INFINITY), only(size != 0, magnitude / size));
  }
  case ABSOLUTE_SUM: return sum + vabs(a + b);
  case UNEQUAL: return sum + only(a != b, constant(1));
  case COMMON_BITS: return add_bit_counts(sum, (ivec)a & (ivec)b);
  case DIFFERING_BITS: return add_bit_counts(sum, (ivec)a ^ (ivec)b);
  case LOG_RATIO: return sum + a * (with.beside_a - b); // rows of y hold only their logarithms
  case MIXTURE_ENTROPY:
    return multiply_add(a + b, log_in(QUICK_LOG_UNIT, ALL_LOG_TERMS, a + b), sum);
  case MIXTURE_DIVERGENCE:
    return sum + only(difference != 0, (a + b) * mixture_divergence(difference / (a + b)));
  case SPLIT_SQUARED_DIFFERENCE:
    return add_square(sum, difference + (with.beside_a - with.beside_b));
  case SCALED_SQUARED_DIFFERENCE: return add_square(sum, a * with.beside_a - b * with.beside_b);
  case WEIGHTED_SQUARED_DIFFERENCE: return add_square(sum, difference * with.beside_a);
  case VALUE: return sum + a;
  case ABSOLUTE_PRODUCT: return sum + vabs(a * b);
  case LARGEST_MAGNITUDE: return larger_magnitude(sum, vabs(a));
  case TINY_VALUES: return sum + only((a != 0) & (vabs(a) < with.beside_a), constant(1));
  }
}

// The sum that an accumulator stands for.
INLINE vec settle(sd_term term, vec sum) {
  if (term == MIXTURE_ENTROPY) return sum * (real)QUICK_LOG_UNIT;
  if (!counts_bits(term)) return sum;
  // Each lane holds 32 bits of a row, and so four counts.
  return ints_to_reals(
      (ivec)wasm_u32x4_extadd_pairwise_u16x8(wasm_u16x8_extadd_pairwise_u8x16((v128_t)sum)));
}

// Combines two partial sums.
INLINE vec join(sd_term term, vec a, vec b) {
  return is_maximum(term) ? larger_magnitude(a, b) : a + b;
}

#endif
