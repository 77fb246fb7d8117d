// The slow, safe product, for rows whose terms may overflow although their sum does not.
#ifndef SD_OVERFLOW_H
#define SD_OVERFLOW_H

#include "gemm/gemm.h"

// Writes one row of the block again if its products with weights of up to `largest_weight` can
// come near the end of the dtype's range, and says whether it did.
bool sd_multiply_if_huge(const sd_gemm_block *block, uint32_t row, double largest_weight);

#endif
