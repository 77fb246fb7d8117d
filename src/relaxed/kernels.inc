// The microkernels of one dtype that gain most from fused multiply-adds, compiled again to use
// them.
#include "core/relaxed.h"
#include "distance/kernels/microkernels.h"

void TYPED(sd_relaxed_product)(const sd_tile_operands *operands) { run_product_microkernel(operands); }

EACH_FUSED_TERM(DEFINE_MICROKERNEL)

void TYPED(sd_relaxed_tile)(uint32_t term, const sd_tile_operands *operands) {
#define CASE(term)                                                                                 \
  case term: TYPED(tile_##term)(operands); break;
  switch (term) {
    EACH_FUSED_TERM(CASE)
  default: __builtin_trap();
  }
#undef CASE
}

void TYPED(sd_relaxed_powers)(void *values, uint32_t count, double p) {
  raise_by_logarithm(values, count, p);
}
