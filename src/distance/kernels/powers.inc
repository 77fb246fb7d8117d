// The kernels of POWERED_DIFFERENCE, for one dtype. A power is too long a chain of operations for
// the CPU to overlap with the next one. So the differences are gathered first, and then each short
// stage takes a loop of its own.
#include "core/relaxed.h"
#include "distance/kernels/kernels.h"
#include "distance/kernels/microkernels.h"

static void raise_by_multiplying(vec *values, uint32_t count, double p) {
  const int halves = (int)(2 * p);
  for (uint32_t i = 0; i < count; i++) {
    const vec x = values[i];
    const vec square = x * x;
    vec power = halves & 2 ? x : splat(1);
    // Hiding x keeps the compiler from taking the root whether or not it is needed.
    if (halves & 1) power *= vsqrt((vec)opaque((ivec)x));
    if (halves & 4) power *= square;
    if (halves & 8) power *= square * square;
    values[i] = power;
  }
}

// Raises magnitudes to the power p. One that is subnormal or not finite may become NaN. Only tiles
// `may_fuse`, as the pair kernel gives the same bits on every engine.
NOINLINE void raise_to_power(vec *values, uint32_t count, double p, bool may_fuse) {
  if (is_simple_power(p)) {
    raise_by_multiplying(values, count, p);
  } else if (may_fuse && sd_has_relaxed_simd) {
    TYPED(sd_relaxed_powers)(values, count, p);
  } else {
    raise_by_logarithm(values, count, p);
  }
}

// One row against `count` panels from `first` on. `powers` has room for all their terms.
INLINE void sum_row_powers(const sd_tile_operands *in, uint32_t r, uint32_t first, uint32_t count,
                           vec *powers) {
  const uint32_t terms = in->terms;
  const uint32_t x_stride = in->x_stride;
  vec *at = powers;
  for (uint32_t panel = first; panel < first + count; panel++) {
    const real *x = in->x[r];
    const real *y = (const real *)in->panels + panel * in->panel_pitch;
    for (const vec *end = at + 2 * terms; at != end; at += 2, x += x_stride, y += PANEL_LANES) {
      const vec a = splat(*x);
      at[0] = vabs(a - load(y));
      at[1] = vabs(a - load(y + LANES));
    }
  }
  raise_to_power(powers, 2 * terms * count, in->parameter, true);
  at = powers;
  for (uint32_t column = first * PANEL_LANES; count--; column += PANEL_LANES) {
    vec sums[2] = {0};
    for (const vec *end = at + 2 * terms; at != end; at += 2) {
      sums[0] += at[0];
      sums[1] += at[1];
    }
    UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
      const uint32_t j = column + half * LANES;
      if (in->addend) sums[half] += load((const real *)in->addend + r * in->addend_pitch + j);
      store((real *)in->out + r * in->out_pitch + j, sums[half]);
    }
  }
}

static void power_microkernel(const sd_tile_operands *in) {
  vec powers[2 * CHAIN_TERMS];
  const uint32_t together = CHAIN_TERMS / in->terms;
  for (uint32_t r = 0; r < in->rows; r++) {
    for (uint32_t first = 0; first < in->panel_count; first += together)
      sum_row_powers(in, r, first, min32(in->panel_count - first, together), powers);
  }
}

static void power_pairs(const sd_metric *metric, const sd_pairs *pairs, real *sums) {
  vec powers[PAIR_CHAIN_VECTORS];
  const uint32_t width = metric->width;
  for (uint32_t pair = 0; pair < pairs->count; pair++) {
    const real *x = pairs->x[pair];
    const real *y = pairs->y[pair];
    vec high = splat(0);
    vec low = splat(0);
    for (uint32_t at = 0; at < width;) {
      uint32_t count = 0;
      for (; at < width && count < PAIR_CHAIN_VECTORS; at += LANES) {
        const uint32_t lanes = min32(LANES, width - at);
        powers[count++] = vabs(load_lanes(x + at, lanes) - load_lanes(y + at, lanes));
      }
      raise_to_power(powers, count, metric->p, false);
      vec chain = splat(0);
      for (uint32_t i = 0; i < count; i++) chain += powers[i];
      add_compensated(&high, &low, chain);
    }
    sums[pair] = sum_lanes(high + low);
  }
}
