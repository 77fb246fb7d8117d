// A sparse row times packed weights, for one dtype.
#include "core/simd.h"
#include "layers/sparse.h"

enum {
  // A row is sparse if at most one value in this many is not 0.
  SPARSITY = 8,
  // Terms are added in up to 8 chains of this length, which keeps the error bound of `dot`.
  CHAIN = 128,
  MAX_NONZEROS = 8 * CHAIN,
  PANEL = 2 * LANES,
  SCAN = 4 * LANES,
};

// Lists the positions of the values that are not 0, and returns their number. It stops soon after
// there are more than `limit`: `positions` has room for SCAN more.
NOINLINE uint32_t TYPED(find_nonzeros)(const real *x, uint32_t length, uint32_t limit,
                                uint32_t *positions) {
  uint32_t count = 0;
  uint32_t i = 0;
  for (; i + SCAN <= length; i += SCAN) {
    ivec bits = splat_int(0);
    UNROLLED_FOR (uint32_t v = 0; v < SCAN; v += LANES) bits |= (ivec)load(x + i + v);
    if (!any(bits)) continue;
    uint32_t found = 0;
    UNROLLED_FOR (uint32_t v = 0; v < SCAN; v += LANES)
      found |= lane_bits(load(x + i + v) != 0) << v;
    for (; found; found &= found - 1) positions[count++] = i + (uint32_t)__builtin_ctz(found);
    if (count > limit) return count;
  }
  for (; i < length; i++) {
    if (x[i] != 0) positions[count++] = i;
  }
  return count;
}

bool TYPED(sd_multiply_if_sparse)(const sd_gemm_block *block, uint32_t row) {
  uint32_t positions[MAX_NONZEROS + SCAN];
  const real *x = (const real *)block->x + row * block->depth;
  const uint32_t limit = min32(block->depth / SPARSITY, MAX_NONZEROS);
  const uint32_t count = TYPED(find_nonzeros)(x, block->depth, limit, positions);
  if (count > limit) return false;

  const real *panel = block->panels;
  real *out = (real *)block->out + row * block->pitch;
  for (uint32_t column = 0; column < block->columns;
       column += PANEL, panel += block->depth * PANEL) {
    const size_t bytes = part_size(block->columns, column, PANEL) * sizeof(real);
    vec totals[2] = {0};
    if (block->bias) copy_bytes(totals, (const real *)block->bias + column, bytes);
    for (uint32_t first = 0; first < count; first += CHAIN) {
      vec sums[2] = {0};
      for (uint32_t i = first; i < min32(first + CHAIN, count); i++) {
        const vec value = splat(x[positions[i]]);
        UNROLLED_FOR (uint32_t v = 0; v < 2; v++)
          sums[v] += value * load(panel + positions[i] * PANEL + v * LANES);
      }
      UNROLLED_FOR (uint32_t v = 0; v < 2; v++) totals[v] += sums[v];
    }
    copy_bytes(out + column, totals, bytes);
  }
  return true;
}
