// Products with rows that are mostly zeros, such as bags of words and one-hot features.
#ifndef SD_SPARSE_H
#define SD_SPARSE_H

#include "gemm/gemm.h"

// Does what sd_gemm would for one row of the block, if few of its values are not 0, and says
// whether it did. The panels must be finite, since 0 times infinity is NaN.
bool sd_multiply_if_sparse_f32(const sd_gemm_block *block, uint32_t row);
bool sd_multiply_if_sparse_f64(const sd_gemm_block *block, uint32_t row);

#endif
