// Products with so few outputs that they would leave most of the product tile's lanes idle.
#ifndef SD_THIN_H
#define SD_THIN_H

#include "gemm/gemm.h"

// Does what sd_gemm would if the block has no more columns than a vector has lanes, and rows that
// are not very long. Says whether it did.
bool sd_multiply_if_thin_f32(const sd_gemm_block *block);
bool sd_multiply_if_thin_f64(const sd_gemm_block *block);

#endif
