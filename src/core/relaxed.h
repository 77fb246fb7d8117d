// The kernels in src/relaxed/, which is loaded only where the engine has relaxed SIMD.
#ifndef SD_RELAXED_H
#define SD_RELAXED_H

#include "core/base.h"

// Whether they may be called.
extern _Atomic bool sd_has_relaxed_simd;

// Microkernels with fused multiply-adds: the product's, and that of a term in EACH_FUSED_TERM.
struct sd_tile_operands;
void sd_relaxed_product_f32(const struct sd_tile_operands *operands);
void sd_relaxed_product_f64(const struct sd_tile_operands *operands);
void sd_relaxed_tile_f32(uint32_t term, const struct sd_tile_operands *operands);
void sd_relaxed_tile_f64(uint32_t term, const struct sd_tile_operands *operands);

// As raise_by_logarithm.
void sd_relaxed_powers_f32(void *values, uint32_t count, double p);
void sd_relaxed_powers_f64(void *values, uint32_t count, double p);

#endif
