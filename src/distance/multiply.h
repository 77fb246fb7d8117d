// The register tile, for one dtype: a strip of x against panels of y.
#ifndef SD_MULTIPLY_H
#define SD_MULTIPLY_H

#include "distance/steps.h"

enum { PANEL_LANES = 2 * LANES };

// The steps whose tiles have twins in src/relaxed/.
#define EACH_FUSED_STEP(X)                                                                         \
  X(DOT_PRODUCT)                                                                                   \
  X(SQUARED_GAP)                                                                                   \
  X(POWER_GAP)                                                                                     \
  X(MIXTURE_ENTROPY)

typedef struct {
  const real *strip; // at the first term
  const real *panels;
  uint32_t panel_count;
  uint32_t panel_pitch;
  uint32_t terms;
  uint32_t depth;
  real p;
  bool adds; // to the sums that are there
} span;

INLINE void multiply_tile(sd_step step, uint32_t rows, span in, real *out) {
  const real *end = in.strip + in.terms * STRIP_ROWS;
  for (uint32_t panel = 0; panel < in.panel_count; panel++, out += PANEL_LANES) {
    vec sums[STRIP_ROWS][2] = {0};
    const real *y = in.panels + panel * in.panel_pitch;
    for (const real *x = in.strip; x != end; x += STRIP_ROWS, y += PANEL_LANES) {
      const vec left = load(y);
      const vec right = load(y + LANES);
      UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
        const vec a = splat(x[r]);
        const extras with = {splat(step == LOG_RATIO ? x[in.depth * STRIP_ROWS + r] : in.p)};
        sums[r][0] = accumulate(step, sums[r][0], a, left, with);
        sums[r][1] = accumulate(step, sums[r][1], a, right, with);
      }
    }
    UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
      UNROLLED_FOR (uint32_t v = 0; v < 2; v++) sums[r][v] = settle(step, sums[r][v]);
    }
    if (chain_length(step) != UINT32_MAX && in.adds) {
      UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++)
        sums[i / 2][i % 2] += load(out + i / 2 * MAX_BLOCK_COLUMNS + i % 2 * LANES);
    }
    UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++)
      store(out + i / 2 * MAX_BLOCK_COLUMNS + i % 2 * LANES, sums[i / 2][i % 2]);
  }
}

// A step with a logarithm fills the registers by itself, so it takes one row at a time.
INLINE void multiply_strip(sd_step step, uint32_t rows, span in, real *out) {
  if (rows > 2 && step != POWER_GAP && step != MIXTURE_ENTROPY && step != MIXTURE_DIVERGENCE) {
    multiply_tile(step, STRIP_ROWS, in, out);
    return;
  }
  for (uint32_t r = 0; r < rows; r++, in.strip++) {
    multiply_tile(step, 1, in, out + r * MAX_BLOCK_COLUMNS);
  }
}

#endif
