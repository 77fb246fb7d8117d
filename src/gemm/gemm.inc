// Packing, long sums and whole products, for one dtype.
#include "core/relaxed.h"
#include "core/vmath.h"
#include "gemm/microkernel.h"

INLINE void interleave_columns(const real *const *rows, uint32_t first, uint32_t count, real *out,
                               uint32_t pitch) {
  vec columns[LANES];
  UNROLLED_FOR (uint32_t r = 0; r < LANES; r++) columns[r] = load_lanes(rows[r] + first, count);
  transpose(columns);
  UNROLLED_FOR (uint32_t k = 0; k < LANES; k++) {
    if (k < count) store(out + k * pitch, columns[k]);
  }
}

void TYPED(sd_interleave)(const void *const *rows, uint32_t depth, void *out, uint32_t pitch) {
  const real *own[LANES]; // which the stores cannot alias
  UNROLLED_FOR (uint32_t r = 0; r < LANES; r++) own[r] = rows[r];
  real *to = out;
  uint32_t k = 0;
  for (; k + LANES <= depth; k += LANES, to += LANES * pitch)
    interleave_columns(own, k, LANES, to, pitch);
  if (k < depth) interleave_columns(own, k, depth - k, to, pitch);
}

void TYPED(sd_product_microkernel)(const sd_tile_operands *operands) {
  if (sd_has_relaxed_simd) {
    TYPED(sd_relaxed_product)(operands);
  } else {
    run_product_microkernel(operands);
  }
}

// Sums up to PLAIN_CHAINS chains of the `left` terms, and moves past them. Returns how many remain.
static uint32_t sum_chains(sd_microkernel *kernel, sd_tile_operands *in, uint32_t chain_terms,
                           uint32_t left) {
  for (uint32_t chain = 0; left && chain < PLAIN_CHAINS; chain++) {
    in->terms = min32(left, chain_terms);
    kernel(in);
    left -= in->terms;
    for (uint32_t r = 0; r < STRIP_ROWS; r++)
      in->x[r] = (const real *)in->x[r] + in->terms * in->x_stride;
    in->panels = (const real *)in->panels + in->terms * PANEL_LANES;
    in->addend = in->out;
    in->addend_pitch = in->out_pitch;
  }
  return left;
}

NOINLINE void sum_many_chains(sd_microkernel *kernel, const sd_tile_operands *whole,
                              uint32_t chain_terms) {
  sd_tile_operands chain = *whole;
  ALIGNED real part[STRIP_ROWS * MAX_TILE_COLUMNS];
  ALIGNED real errors[STRIP_ROWS * MAX_TILE_COLUMNS];
  real *sums = chain.out;
  const uint32_t pitch = chain.out_pitch;
  const uint32_t columns = chain.panel_count * PANEL_LANES;
  uint32_t left = sum_chains(kernel, &chain, chain_terms, chain.terms);
  chain.out = part;
  chain.out_pitch = columns;
  for (bool first = true; left; first = false) {
    chain.addend = NULL;
    left = sum_chains(kernel, &chain, chain_terms, left);
    for (uint32_t r = 0; r < chain.rows; r++) {
      for (uint32_t j = 0; j < columns; j += LANES) {
        vec high = load(sums + r * pitch + j);
        vec low = first ? splat(0) : load(errors + r * columns + j);
        add_compensated(&high, &low, load(part + r * columns + j));
        store(sums + r * pitch + j, left ? high : compensated_sum(high, low));
        store(errors + r * columns + j, low);
      }
    }
  }
}

void TYPED(sd_sum_tile)(sd_microkernel *kernel, const sd_tile_operands *in, uint32_t chain_terms) {
  if (in->terms <= chain_terms) {
    kernel(in);
  } else {
    sum_many_chains(kernel, in, chain_terms);
  }
}

// Every row against `count` columns from `column` on, which are whole panels or less than one.
static void multiply_columns(const sd_gemm_block *block, uint32_t column, uint32_t count) {
  // The microkernel stores whole strips and panels, so a part of one is staged.
  ALIGNED real staged[STRIP_ROWS * MAX_TILE_COLUMNS];
  ALIGNED real padded_bias[PANEL_LANES] = {0};
  const real *bias = block->bias ? (const real *)block->bias + column : NULL;
  if (bias && count < PANEL_LANES) {
    copy_bytes(padded_bias, bias, count * sizeof(real));
    bias = padded_bias;
  }
  const uint32_t depth = block->depth;
  const uint32_t padded = max32(count, PANEL_LANES);
  sd_microkernel *kernel = block->kernel ? block->kernel : TYPED(sd_product_microkernel);
  sd_tile_operands operands = {
      .x_stride = 1,
      .panels = (const real *)block->panels + column * depth,
      .panel_count = padded / PANEL_LANES,
      .panel_pitch = depth * PANEL_LANES,
      .terms = depth,
      .addend = bias,
  };
  for (uint32_t row = 0; row < block->rows; row += STRIP_ROWS) {
    const uint32_t rows = operands.rows = min32(block->rows - row, STRIP_ROWS);
    UNROLLED_FOR (uint32_t r = 0; r < STRIP_ROWS; r++) {
      const uint32_t i = row + min32(r, rows - 1);
      operands.x[r] = (const real *)block->x + i * depth;
    }
    const bool stages = rows < STRIP_ROWS || count < PANEL_LANES;
    real *out = (real *)block->out + row * block->pitch + column;
    operands.out = stages ? staged : out;
    operands.out_pitch = stages ? padded : block->pitch;
    TYPED(sd_sum_tile)(kernel, &operands, CHAIN_TERMS);
    for (uint32_t r = 0; stages && r < rows; r++)
      copy_bytes(out + r * block->pitch, staged + r * padded, count * sizeof(real));
  }
}

void TYPED(sd_gemm)(const sd_gemm_block *block) {
  // So many columns stay in the cache while the rows pass.
  const uint32_t most =
      clamp32(BLOCK_BYTES / sizeof(real) / block->depth, PANEL_LANES, MAX_TILE_COLUMNS);
  for (uint32_t column = 0, count; column < block->columns; column += count) {
    count = part_size(block->columns, column, most);
    if (count > PANEL_LANES) count -= count % PANEL_LANES;
    multiply_columns(block, column, count);
  }
}
