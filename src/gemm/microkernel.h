// The loop of every microkernel, for one dtype. Its hooks are inlined, so each use is a kernel of
// its own.
#ifndef SD_MICROKERNEL_H
#define SD_MICROKERNEL_H

#include "core/simd.h"
#include "gemm/gemm.h"

enum { PANEL_LANES = 2 * LANES };

typedef struct {
  // Adds to `sum` the terms of one element of x and of a vector of elements in a panel.
  vec (*add_terms)(vec sum, const real *x, const real *y, uint32_t depth, real parameter);
  // NULL, or what turns an accumulator into its sum.
  vec (*settle)(vec sum);
  // Whether a term needs so many registers that the rows go one at a time.
  bool row_by_row;
} microkernel_hooks;

// `rows` rows from `first` on, against every panel.
INLINE void run_rows(microkernel_hooks hooks, const sd_tile_operands *in, uint32_t first,
                     uint32_t rows) {
  const uint32_t depth = in->depth;
  const uint32_t x_step = in->x_step;
  const real parameter = (real)in->parameter;
  for (uint32_t panel = 0; panel < in->panel_count; panel++) {
    vec sums[STRIP_ROWS][2] = {0};
    const real *x[STRIP_ROWS];
    UNROLLED_FOR (uint32_t r = 0; r < rows; r++) x[r] = in->x[first + r];
    const real *y = (const real *)in->panels + panel * in->panel_pitch;
    const real *end = y + in->terms * PANEL_LANES;
    do {
      UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
        sums[r][0] = hooks.add_terms(sums[r][0], x[r], y, depth, parameter);
        sums[r][1] = hooks.add_terms(sums[r][1], x[r], y + LANES, depth, parameter);
        x[r] += x_step;
      }
      y += PANEL_LANES;
    } while (y != end);
    if (hooks.settle) {
      UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++)
        sums[i / 2][i % 2] = hooks.settle(sums[i / 2][i % 2]);
    }
    if (in->addend) {
      const real *addend = (const real *)in->addend + panel * PANEL_LANES;
      UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++)
        sums[i / 2][i % 2] += load(addend + (first + i / 2) * in->addend_pitch + i % 2 * LANES);
    }
    real *out = (real *)in->out + panel * PANEL_LANES;
    const uint32_t pitch = in->out_pitch;
    UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++)
      store(out + (first + i / 2) * pitch + i % 2 * LANES, sums[i / 2][i % 2]);
  }
}

INLINE void run_microkernel(microkernel_hooks hooks, const sd_tile_operands *in) {
  if (in->rows > 2 && !hooks.row_by_row) {
    run_rows(hooks, in, 0, STRIP_ROWS);
  } else {
    for (uint32_t r = 0; r < in->rows; r++) run_rows(hooks, in, r, 1);
  }
}

INLINE vec add_products(vec sum, const real *x, const real *y, uint32_t depth, real parameter) {
  return multiply_add(splat(*x), load(y), sum);
}

#endif
