// The loop of every microkernel, for one dtype. Its hooks are inlined, so each use is a kernel of
// its own.
#ifndef SD_MICROKERNEL_H
#define SD_MICROKERNEL_H

#include "core/simd.h"
#include "gemm/gemm.h"

enum { PANEL_LANES = 2 * LANES };

typedef struct {
  // Adds to `sum` the terms of one element of x and of a vector of elements in a panel.
  vec (*add_terms)(vec sum, const real *x, const real *y, uint32_t depth);
  // NULL, or what turns an accumulator into its sum.
  vec (*settle)(vec sum);
  // A strip of at most this many rows goes one row at a time.
  uint32_t most_single_rows;
} microkernel_hooks;

// `rows` rows from `first` on, against every panel.
INLINE void run_rows(microkernel_hooks hooks, const sd_tile_operands *in, uint32_t first,
                     uint32_t rows) {
  const uint32_t depth = in->depth;
  const uint32_t x_stride = in->x_stride;
  const uint32_t terms = in->terms;
  const uint32_t panel_pitch = in->panel_pitch;
  const uint32_t pitch = in->out_pitch;
  const uint32_t columns = in->panel_count * PANEL_LANES;
  const real *panel = in->panels;
  const real *addend = in->addend;
  real *out = (real *)in->out + first * pitch;
  for (uint32_t column = 0; column < columns; column += PANEL_LANES, panel += panel_pitch) {
    vec sums[STRIP_ROWS][2] = {0};
    const real *x[STRIP_ROWS];
    UNROLLED_FOR (uint32_t r = 0; r < rows; r++) x[r] = in->x[first + r];
    const real *y = panel;
    do {
      UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
        sums[r][0] = hooks.add_terms(sums[r][0], x[r], y, depth);
        sums[r][1] = hooks.add_terms(sums[r][1], x[r], y + LANES, depth);
        x[r] += x_stride;
      }
      y += PANEL_LANES;
    } while (y != panel + terms * PANEL_LANES);
    if (hooks.settle) {
      UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++)
        sums[i / 2][i % 2] = hooks.settle(sums[i / 2][i % 2]);
    }
    if (addend) {
      UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++)
        sums[i / 2][i % 2] +=
            load(addend + (first + i / 2) * in->addend_pitch + column + i % 2 * LANES);
    }
    UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++)
      store(out + i / 2 * pitch + column + i % 2 * LANES, sums[i / 2][i % 2]);
  }
}

INLINE void run_microkernel(microkernel_hooks hooks, const sd_tile_operands *in) {
  const uint32_t most = hooks.most_single_rows;
  if (most == 0 || (most < STRIP_ROWS && in->rows > most)) {
    run_rows(hooks, in, 0, STRIP_ROWS);
  } else {
    for (uint32_t r = 0; r < in->rows; r++) run_rows(hooks, in, r, 1);
  }
}

INLINE vec add_products(vec sum, const real *x, const real *y, uint32_t depth) {
  return multiply_add(splat(*x), load(y), sum);
}

INLINE void run_product_microkernel(const sd_tile_operands *in) {
  run_microkernel(
      (microkernel_hooks){.add_terms = add_products, .most_single_rows = STRIP_ROWS / 2}, in);
}

#endif
