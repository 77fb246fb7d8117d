// The kernels in src/relaxed/. They make a module of their own, since an engine without relaxed
// SIMD refuses any module that has it. The host hands its exports to the main module. It has no
// stack, and its static data lies below the main module's.
#ifndef SD_RELAXED_H
#define SD_RELAXED_H

#include "core/base.h"

#ifdef __wasm_relaxed_simd__
#define RELAXED(name) __attribute__((export_name(#name))) name
#else
#define RELAXED(name) __attribute__((import_name(#name))) name
#endif

// Whether they may be called.
extern _Atomic bool sd_has_relaxed_simd;

// As sd_code_products, for `blocks` blocks of codes.
void RELAXED(
    sd_relaxed_products)(const void *queries, uint32_t rows, const void *codes, uint32_t blocks,
                         uint32_t block_bytes, uint32_t pairs, int32_t *out);
// As multiply_strip, for a step of EACH_FUSED_STEP.
void RELAXED(sd_relaxed_tile_f32)(uint32_t step, uint32_t rows, const void *span, void *out);
void RELAXED(sd_relaxed_tile_f64)(uint32_t step, uint32_t rows, const void *span, void *out);

#endif
