// The microkernel of each term, for one dtype. src/relaxed/ compiles some of this a second time.
#ifndef SD_DISTANCE_MICROKERNELS_H
#define SD_DISTANCE_MICROKERNELS_H

#include "distance/terms.h"
#include "distance/tiles.h"
#include "gemm/microkernel.h"

// The terms whose microkernels have twins in src/relaxed/, with fused multiply-adds.
#define EACH_FUSED_TERM(X)                                                                         \
  X(SQUARED_DIFFERENCE)                                                                            \
  X(MIXTURE_ENTROPY)

INLINE vec add_tile_terms(sd_term term, vec sum, const real *x, const real *y, uint32_t depth) {
  term_extras with = {.is_finite = true};
  if (has_second_values(term, X_SIDE)) with.beside_a = splat(x[depth * STRIP_ROWS]);
  if (has_second_values(term, Y_SIDE)) with.beside_b = load(y + depth * PANEL_LANES);
  return accumulate(term, sum, splat(*x), load(y), with);
}

INLINE uint32_t most_single_rows(sd_term term) {
  // A logarithm fills the registers by itself.
  if (term == MIXTURE_ENTROPY || term == MIXTURE_DIVERGENCE) return STRIP_ROWS;
  // Other terms are left to the pair kernel where there are few rows.
  const bool takes_single_queries =
      term == SQUARED_DIFFERENCE || term == SPLIT_SQUARED_DIFFERENCE || term == COMMON_BITS;
  return takes_single_queries ? STRIP_ROWS / 2 : 0;
}

// Defines the sd_microkernel `tile_<term>_<dtype>`.
#define DEFINE_MICROKERNEL(term)                                                                   \
  INLINE vec add_##term(vec sum, const real *x, const real *y, uint32_t depth) {                   \
    return add_tile_terms(term, sum, x, y, depth);                                                 \
  }                                                                                                \
  INLINE vec settle_##term(vec sum) { return settle(term, sum); }                                  \
  NOINLINE void TYPED(tile_##term)(const sd_tile_operands *operands) {                             \
    const microkernel_hooks hooks = {.add_terms = add_##term,                                      \
                                     .settle = settle_##term,                                      \
                                     .most_single_rows = most_single_rows(term)};                  \
    run_microkernel(hooks, operands);                                                              \
  }

// x^p = 2^(p log2 x), in place, for magnitudes. One that is subnormal or not finite becomes NaN.
INLINE void raise_by_logarithm(vec *values, uint32_t count, double p) {
  // The Taylor series of 2^x.
  static const double series[] = {1.0,
                                  0.6931471805599453,
                                  0.2402265069591007,
                                  0.055504108664821576,
                                  0.009618129107628477,
                                  0.0013333558146428441,
                                  0.00015403530393381606,
                                  1.5252733804059838e-05,
                                  1.3215486790144305e-06,
                                  1.0178086009239696e-07,
                                  7.054911620801121e-09,
                                  4.44553827187081e-10};
  const vec factor = splat((real)(p * QUICK_LOG_UNIT / LN_2));
  for (uint32_t i = 0; i < count; i++) {
    const vec x = values[i];
    // With the bits of minus infinity set, 0 is just that, and a subnormal number is NaN.
    const ivec if_tiny = (x < constant(SMALLEST_NORMAL)) & ((ivec)x | (ivec)constant(-INFINITY));
    const vec special = (vec)(opaque(if_tiny) | (ivec)(x * 0));
    values[i] = multiply_add(factor, log_in(QUICK_LOG_UNIT, 8, x), special);
  }
  // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
  const vec rounder = constant(BY_DTYPE(0x1.8p23, 0x1.8p52) + EXPONENT_BIAS);
  for (uint32_t i = 0; i < count; i++) {
    const vec x = vmin(vmax(values[i], constant(-EXPONENT_BIAS)), constant(EXPONENT_BIAS + 1));
    const vec rounded = x + rounder;
    const vec whole_power = (vec)INT_OP(shl)((v128_t)rounded, MANTISSA_BITS);
    values[i] = whole_power * polynomial(x - (rounded - rounder), series, LANES == 4 ? 7 : 12);
  }
}

#endif
