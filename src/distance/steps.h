// The arithmetic of each step and finish, lane by lane. Tiles, pairs and duos are all built from
// these, with the step a constant.
#ifndef SD_STEPS_H
#define SD_STEPS_H

#include "core/vmath.h"
#include "distance/measure.h"

// A sum below this may have lost terms to underflow.
#define TINY_SUM BY_DTYPE(0x1p-90, 0x1p-950)
// KL takes this for -ln 0, and no positive share as less than LEAST_SHARE, so that a sum above
// INFINITE_DIVERGENCE means that some p > 0 met q = 0.
#define LOG_OF_ZERO (-0x1p120)
#define LEAST_SHARE 0x1p-90
#define INFINITE_DIVERGENCE 0x1p20

// What a step takes besides a and b: ln a, the power p, the factors of a and b or of their gap, or
// the tiny limit.
typedef struct {
  vec first;
  vec second;
} extras;

// How many terms one accumulator takes. A tile adds up to PLAIN_CHAINS of those before their sum
// joins a compensated one.
enum { PLAIN_CHAINS = 8 };
INLINE uint32_t chain_length(sd_step step) {
  if (step == LARGEST_GAP || step == LARGEST_MAGNITUDE) return UINT32_MAX;
  if (step == COMMON_BITS) return 31; // it counts in bytes
  return step == MIXTURE_ENTROPY ? 32 : 128;
}

INLINE vec x_log_x(vec x) { return x * log_normal(x); }

// (1 + t) ln(1 + t) + (1 - t) ln(1 - t), by its series where the two would cancel.
INLINE vec mixture_divergence(vec t) {
  static const double series[] = {1,       1. / 6,   1. / 15,  1. / 28,  1. / 45, 1. / 66,
                                  1. / 91, 1. / 120, 1. / 153, 1. / 190, 1. / 231};
  const vec square = t * t;
  return pick(square < constant(0.0625), square * polynomial(square, series, LANES == 4 ? 5 : 11),
              x_log_x(constant(1) + t) + x_log_x(constant(1) - t));
}

// Sizes are not negative, so as integers they order with NaN on top.
INLINE vec largest_size(vec a, vec b) {
  if (LANES == 4) return (vec)wasm_i32x4_max((v128_t)a, (v128_t)b);
  return vabs(nan_where(is_nan(b), vmax(a, b)));
}

INLINE vec accumulate(sd_step step, vec sum, vec a, vec b, extras with) {
  const vec gap = a - b;
  switch (step) {
  case NO_STEP: return sum;
  case DOT_PRODUCT: return multiply_add(a, b, sum);
  case SQUARED_GAP: return multiply_add(gap, gap, sum);
  case ABSOLUTE_GAP: return sum + vabs(gap);
  case LARGEST_GAP: return largest_size(sum, vabs(gap));
  case POWER_GAP: return sum + vexp(with.first * vlog(vabs(gap), -INFINITY));
  case RELATIVE_GAP: {
    const vec size = vabs(a) + vabs(b);
    return sum + nan_where(size == constant(INFINITY), only(size != 0, vabs(gap) / size));
  }
  case ABSOLUTE_SUM: return sum + vabs(a + b);
  case UNEQUAL: return sum + only(a != b, constant(1));
  case COMMON_BITS:
    return (vec)wasm_i8x16_add((v128_t)sum, wasm_i8x16_popcnt((v128_t)((ivec)a & (ivec)b)));
  case LOG_RATIO: return sum + a * (with.first - b);
  case MIXTURE_ENTROPY:
    return multiply_add(a + b, log_in(QUICK_LOG_UNIT, ALL_LOG_TERMS, a + b), sum);
  case MIXTURE_DIVERGENCE: return sum + only(gap != 0, (a + b) * mixture_divergence(gap / (a + b)));
  case SCALED_GAP: {
    const vec scaled = a * with.first - b * with.second;
    return sum + scaled * scaled;
  }
  case WEIGHTED_GAP: {
    const vec weighted = gap * with.first;
    return sum + weighted * weighted;
  }
  case PLAIN_SUM: return sum + a;
  case MAGNITUDE_SUM: return sum + vabs(a * b);
  case LARGEST_MAGNITUDE: return largest_size(sum, vabs(a));
  case TINY_COUNT: return sum + only((a != 0) & (vabs(a) < with.first), constant(1));
  }
}

// An accumulator as a real. Each lane holds 32 bits of a row.
INLINE vec settle(sd_step step, vec sum) {
  if (step == MIXTURE_ENTROPY) return sum * (real)QUICK_LOG_UNIT;
  if (step != COMMON_BITS) return sum;
  return ints_to_reals(
      (ivec)wasm_u32x4_extadd_pairwise_u16x8(wasm_u16x8_extadd_pairwise_u8x16((v128_t)sum)));
}

INLINE vec join(sd_step step, vec a, vec b) {
  return chain_length(step) == UINT32_MAX ? largest_size(a, b) : a + b;
}

INLINE vec ratio(vec top, vec bottom) { return only(top != 0, top / bottom); }

INLINE vec from_bit_counts(sd_metric metric, vec both, vec in_x, vec in_y, real width) {
  const vec either = in_x + in_y - 2 * both;
  const vec discordant = (in_x - both) * (in_y - both);
  switch (metric) {
  case SD_JACCARD: return ratio(either, both + either);
  case SD_DICE: return ratio(either, in_x + in_y);
  case SD_RUSSELLRAO: return (width - both) / width;
  case SD_ROGERSTANIMOTO: return 2 * either / (width + either);
  case SD_SOKALSNEATH: return ratio(2 * either, both + 2 * either);
  case SD_YULE: return ratio(2 * discordant, both * (width - both - either) + discordant);
  default: return either;
  }
}

// `second` is the sum of ABSOLUTE_SUM. NaN stays NaN.
INLINE vec finish(sd_finish kind, const sd_measure_job *job, vec sum, vec second, vec x_bias,
                  vec y_bias) {
  switch (kind) {
  case AS_SUMMED: return sum;
  case ROOT: return vsqrt(sum);
  case P_TH_ROOT: return vexp(vlog(sum, -INFINITY) / (real)job->p);
  case OVER_WIDTH: return sum / (real)job->width;
  case OVER_ABSOLUTE_SUM: return nan_where(~is_finite(second), ratio(sum, second));
  case UP_TO_TWO: return vmin(sum, constant(2));
  case DIVERGENCE:
    return pick(sum > constant(INFINITE_DIVERGENCE), constant(INFINITY),
                vabs(only(~(sum < 0), sum)));
  case ARC: return 2 * vasin(vsqrt(vmin(sum, splat(1))));
  case FROM_BIT_COUNTS: return from_bit_counts(job->metric, sum, x_bias, y_bias, (real)job->width);
  }
}

INLINE real gain_of(const sd_measure_job *job, bool fast) {
  const double gain = fast ? job->spec->fast_gain : job->spec->gain;
  return (real)(job->spec->preparation == HALF_SHARES ? gain / job->width : gain);
}

#endif
