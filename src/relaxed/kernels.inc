// The kernels of one dtype that gain most from fused multiply-adds, compiled again to use them.
#include "core/relaxed.h"
#include "distance/multiply.h"

#define SPECIALISE(step)                                                                           \
  NOINLINE void TYPED(fused_##step)(uint32_t rows, const span *in, real *out) {                    \
    multiply_strip(step, rows, *in, out);                                                          \
  }
EACH_FUSED_STEP(SPECIALISE)
#undef SPECIALISE

void TYPED(sd_relaxed_tile)(uint32_t step, uint32_t rows, const void *in, void *out) {
#define CASE(step)                                                                                 \
  case step: TYPED(fused_##step)(rows, in, out); break;
  switch (step) {
    EACH_FUSED_STEP(CASE)
  default: __builtin_trap();
  }
#undef CASE
}
