#include "layers/overflow.h"

#include "core/source.h"
#include "core/vmath.h"
#include "layers/magnitude.h"

INLINE double element(sd_dtype dtype, const void *values, size_t i) {
  return dtype == SD_FLOAT32 ? ((const float *)values)[i] : ((const double *)values)[i];
}

// One result, as a compensated float64 sum in which each finite factor is multiplied by `scale`.
static double scaled_product(const sd_gemm_block *block, uint32_t row, uint32_t column,
                             double scale) {
  const sd_dtype dtype = block->dtype;
  const uint32_t panel_rows = gemm_panel_rows(dtype);
  const size_t first_weight = column / panel_rows * panel_rows * block->depth + column % panel_rows;
  vec high = splat(block->bias ? element(dtype, block->bias, column) * scale * scale : 0);
  vec low = splat(0);
  for (uint32_t i = 0; i < block->depth; i++) {
    const double x = element(dtype, block->x, row * block->depth + i);
    const double weight = element(dtype, block->panels, first_weight + i * panel_rows);
    const bool finite = isfinite(x) && isfinite(weight);
    add_compensated(&high, &low, splat(finite ? (x * scale) * (weight * scale) : x * weight));
  }
  return compensated_sum(high, low)[0] / scale / scale;
}

bool sd_multiply_if_huge(const sd_gemm_block *block, uint32_t row, double largest_weight) {
  const sd_dtype dtype = block->dtype;
  const char *x = (const char *)block->x + row * block->depth * dtype_bytes(dtype);
  const double largest_sum =
      magnitude_of(dtype, x, block->depth).largest * largest_weight * block->depth;
  // Below this, a sum is too small to carry even the largest bias out of range.
  if (largest_sum < (dtype == SD_FLOAT32 ? 0x1p100 : 0x1p960)) return false;
  for (uint32_t column = 0; column < block->columns; column++) {
    double result = scaled_product(block, row, column, 1);
    if (!isfinite(result)) result = scaled_product(block, row, column, 0x1p-540);
    const size_t at = row * block->pitch + column;
    if (dtype == SD_FLOAT32) {
      ((float *)block->out)[at] = (float)result;
    } else {
      ((double *)block->out)[at] = result;
    }
  }
  return true;
}
