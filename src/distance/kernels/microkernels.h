// The microkernel of each term, for one dtype.
#ifndef SD_DISTANCE_MICROKERNELS_H
#define SD_DISTANCE_MICROKERNELS_H

#include "distance/terms.h"
#include "distance/tiles.h"
#include "gemm/microkernel.h"

// The terms whose microkernels have twins in src/relaxed/, with fused multiply-adds.
#define EACH_FUSED_TERM(X)                                                                         \
  X(SQUARED_DIFFERENCE)                                                                            \
  X(POWERED_DIFFERENCE)                                                                            \
  X(MIXTURE_ENTROPY)

INLINE vec add_tile_terms(sd_term term, vec sum, const real *x, const real *y, uint32_t depth,
                          real p) {
  term_extras with = {.p = p, .in_tile = true};
  if (has_two_planes(term, X_SIDE)) with.beside_a = splat(x[depth * STRIP_ROWS]);
  if (has_two_planes(term, Y_SIDE)) with.beside_b = load(y + depth * PANEL_LANES);
  return accumulate(term, sum, splat(*x), load(y), with);
}

// Defines the sd_microkernel `tile_<term>_<dtype>`.
#define DEFINE_MICROKERNEL(term)                                                                   \
  INLINE vec add_##term(vec sum, const real *x, const real *y, uint32_t depth, real p) {           \
    return add_tile_terms(term, sum, x, y, depth, p);                                              \
  }                                                                                                \
  INLINE vec settle_##term(vec sum) { return settle(term, sum); }                                  \
  NOINLINE void TYPED(tile_##term)(const sd_tile_operands *operands) {                             \
    run_microkernel((microkernel_hooks){add_##term, settle_##term, is_long(term)}, operands);      \
  }

#endif
