// The kernels in src/relaxed/, which is loaded only where the engine has relaxed SIMD.
#ifndef SD_RELAXED_H
#define SD_RELAXED_H

#include "core/base.h"

// Whether they may be called.
extern _Atomic bool sd_has_relaxed_simd;

// As sd_code_products, for `blocks` blocks of codes.
void sd_relaxed_products(const void *queries, uint32_t rows, const void *codes, uint32_t blocks,
                         uint32_t block_bytes, uint32_t pairs, int32_t *out);
// As multiply_strip, for a step of EACH_FUSED_STEP.
void sd_relaxed_tile_f32(uint32_t step, uint32_t rows, const void *span, void *out);
void sd_relaxed_tile_f64(uint32_t step, uint32_t rows, const void *span, void *out);

#endif
