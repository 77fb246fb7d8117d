// What `sd_weights.packed` holds.
#ifndef SD_WEIGHTS_H
#define SD_WEIGHTS_H

#include "gemm/gemm.h"
#include "layers/magnitude.h"
#include "segdist/layers.h"

typedef struct {
  sd_magnitude magnitude;
  // The panels start at a cache line, as the allocation does.
  char padding[64 - sizeof(sd_magnitude)];
  char panels[];
} sd_packed_weights;

// The panels from that of `output` on, which is the first of its panel.
INLINE void *panels_from(const sd_weights *weights, uint32_t output) {
  sd_packed_weights *packed = weights->packed;
  return packed->panels + sd_gemm_panels_bytes(weights->dtype, output, weights->inputs);
}

INLINE sd_magnitude weight_magnitude(const sd_weights *weights) {
  return ((const sd_packed_weights *)weights->packed)->magnitude;
}

#endif
