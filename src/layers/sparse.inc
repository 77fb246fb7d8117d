// A sparse row times packed weights, for one dtype.
#include "core/simd.h"
#include "layers/sparse.h"

enum {
  // Terms are added in chains as long and as many as the product tile's, which keeps its bound.
  MAX_NONZEROS = PLAIN_CHAINS * CHAIN_TERMS,
  PANEL = PANEL_ROW_BYTES / sizeof(real),
  // The sums of so many panels fill half the registers.
  WIDE_PANELS = 4,
  SCAN = 4 * LANES,
};

typedef struct {
  const real *x;
  uint32_t count;
  uint32_t positions[MAX_NONZEROS + SCAN + 4];
} sparse_row;

// For each 4-bit mask, the numbers of its set bits.
static const uint8_t set_bits[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

// Lists the positions of the values that are not 0. It stops soon after there are more than
// `limit`.
INLINE void find_nonzeros(sparse_row *row, uint32_t length, uint32_t limit) {
  const real *x = row->x;
  uint32_t count = 0;
  uint32_t i = 0;
  for (; i + SCAN <= length && count <= limit; i += SCAN) {
    ivec bits = splat_int(0);
    UNROLLED_FOR (uint32_t v = 0; v < SCAN; v += LANES) bits |= (ivec)load(x + i + v);
    if (!any(bits)) continue;
    UNROLLED_FOR (uint32_t v = 0; v < SCAN; v += LANES) {
      const uint32_t mask = lane_bits(load(x + i + v) != 0);
      const v128_t lanes = wasm_u32x4_extend_low_u16x8(
          wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(set_bits[mask])));
      store_i32(row->positions + count, (i32x4)((u32x4)lanes + (i + v)));
      count += (uint32_t)__builtin_popcount(mask);
    }
  }
  for (; i < length && count <= limit; i++) {
    if (x[i] != 0) row->positions[count++] = i;
  }
  row->count = count;
}

// out = bias + the row's products with some whole panels. `bias` may be NULL.
INLINE void multiply_panels(const sparse_row *row, const real *panels, uint32_t panel_count,
                            uint32_t depth, const real *bias, real *out) {
  const real *x = row->x;
  const uint32_t *at = row->positions;
  const uint32_t *last = at + row->count;
  const real *addend = bias;
  do {
    vec sums[2 * WIDE_PANELS] = {0};
    for (const uint32_t *end = at + min32(CHAIN_TERMS, (uint32_t)(last - at)); at != end; at++) {
      const vec value = splat(x[*at]);
      const real *weights = panels + *at * PANEL;
      UNROLLED_FOR (uint32_t v = 0; v < 2 * panel_count; v++)
        sums[v] += value * load(weights + v / 2 * depth * PANEL + v % 2 * LANES);
    }
    if (addend) {
      UNROLLED_FOR (uint32_t v = 0; v < 2 * panel_count; v++) sums[v] += load(addend + v * LANES);
    }
    UNROLLED_FOR (uint32_t v = 0; v < 2 * panel_count; v++) store(out + v * LANES, sums[v]);
    addend = out;
  } while (at != last);
}

NOINLINE void TYPED(multiply_wide)(const sparse_row *row, const real *panels, uint32_t depth,
                            const real *bias, real *out) {
  multiply_panels(row, panels, WIDE_PANELS, depth, bias, out);
}

// One panel, of which only `columns` may be read in `bias` or written in `out`.
NOINLINE void TYPED(multiply_narrow)(const sparse_row *row, const real *panel, uint32_t columns,
                              const real *bias, real *out) {
  ALIGNED real staged[PANEL] = {0};
  if (bias) copy_bytes(staged, bias, columns * sizeof(real));
  multiply_panels(row, panel, 1, 0, staged, staged);
  copy_bytes(out, staged, columns * sizeof(real));
}

// How many values of a row may be other than 0 before the product tile is faster. Costs are
// measured in its time for one value and one panel.
static uint32_t most_nonzeros(uint32_t depth, uint32_t columns) {
  const double scan_cost = 0.8;
  const uint32_t wide_calls = columns / (WIDE_PANELS * PANEL);
  const uint32_t panels = ceil_div(columns, PANEL);
  const double nonzero_cost = 5.5 * wide_calls + 3 * (panels - wide_calls * WIDE_PANELS);
  return min32((uint32_t)(depth * (panels - scan_cost) / nonzero_cost), MAX_NONZEROS);
}

uint32_t TYPED(sd_multiply_sparse_rows)(const sd_gemm_block *request, uint32_t first) {
  const sd_gemm_block block = *request;
  const uint32_t limit = most_nonzeros(block.depth, block.columns);
  sparse_row row;
  for (uint32_t i = first; i < block.rows; i++) {
    row.x = (const real *)block.x + i * block.depth;
    find_nonzeros(&row, block.depth, limit);
    if (row.count > limit) return i;
    for (uint32_t column = 0, count; column < block.columns; column += count) {
      const real *panels = (const real *)block.panels + column * block.depth;
      const real *bias = block.bias ? (const real *)block.bias + column : NULL;
      real *out = (real *)block.out + i * block.pitch + column;
      count = part_size(block.columns, column, WIDE_PANELS * PANEL);
      if (count == WIDE_PANELS * PANEL) {
        TYPED(multiply_wide)(&row, panels, block.depth, bias, out);
      } else {
        count = min32(count, PANEL);
        TYPED(multiply_narrow)(&row, panels, count, bias, out);
      }
    }
  }
  return block.rows;
}
