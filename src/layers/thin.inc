// Dot products along the rows of x, one output at a time, for one dtype.
#include "core/simd.h"
#include "layers/thin.h"

// Each lane adds up its own chains, as long and as many as the product tile's.
enum { THIN_CHAIN = CHAIN_TERMS * LANES, MAX_THIN_DEPTH = PLAIN_CHAINS * THIN_CHAIN };

INLINE void add_row_products(const real *const *rows, const real *weights, uint32_t at,
                             uint32_t lanes, vec *sums) {
  const vec factors = load_lanes(weights + at, lanes);
  UNROLLED_FOR (uint32_t r = 0; r < LANES; r++)
    sums[r] += load_lanes(rows[r] + at, lanes) * factors;
}

// The products of LANES rows with the weights, one in each lane.
INLINE vec dot_rows(const real *const *rows, const real *weights, uint32_t depth) {
  vec total = splat(0);
  for (uint32_t at = 0; at < depth;) {
    const uint32_t end = min32(at + THIN_CHAIN, depth);
    vec sums[LANES] = {0};
    for (; at + LANES <= end; at += LANES) add_row_products(rows, weights, at, LANES, sums);
    if (at < end) add_row_products(rows, weights, at, end - at, sums);
    at = end;
    transpose(sums);
    UNROLLED_FOR (uint32_t r = 1; r < LANES; r++) sums[0] += sums[r];
    total += sums[0];
  }
  return total;
}

NOINLINE void
TYPED(multiply_column)(sd_gemm_block block, const real *weights, real bias, real *out) {
  const real *last = (const real *)block.x + (block.rows - 1) * block.depth;
  for (uint32_t row = 0; row < block.rows; row += LANES) {
    const real *rows[LANES];
    UNROLLED_FOR (uint32_t r = 0; r < LANES; r++)
      rows[r] = row + r < block.rows ? (const real *)block.x + (row + r) * block.depth : last;
    const vec results = dot_rows(rows, weights, block.depth) + bias;
    UNROLLED_FOR (uint32_t r = 0; r < LANES; r++) {
      if (row + r < block.rows) out[(row + r) * block.pitch] = results[r];
    }
  }
}

bool TYPED(sd_multiply_if_thin)(const sd_gemm_block *block) {
  if (block->columns > LANES || block->depth > MAX_THIN_DEPTH) return false;
  ALIGNED real weights[MAX_THIN_DEPTH];
  for (uint32_t column = 0; column < block->columns; column++) {
    const real *packed = (const real *)block->panels + column;
    for (uint32_t i = 0; i < block->depth; i++)
      weights[i] = packed[i * gemm_panel_rows((sd_dtype)REAL_DTYPE)];
    const real bias = block->bias ? ((const real *)block->bias)[column] : 0;
    TYPED(multiply_column)(*block, weights, bias, (real *)block->out + column);
  }
  return true;
}
