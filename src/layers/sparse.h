// Products with rows that have many zeros: bags of words, one-hot features, the results of a ReLU.
#ifndef SD_SPARSE_H
#define SD_SPARSE_H

#include "gemm/gemm.h"

// Does what sd_gemm would for the rows from `first` on, up to one with too few zeros. Returns that
// row, or the number of rows. The panels must be finite, since 0 times infinity is NaN.
uint32_t sd_multiply_sparse_rows_f32(const sd_gemm_block *block, uint32_t first);
uint32_t sd_multiply_sparse_rows_f64(const sd_gemm_block *block, uint32_t first);

#endif
