// What each reducer makes of its family's state, lane by lane.
#ifndef SD_RESULTS_H
#define SD_RESULTS_H

#include "reduce/families.h"
#include "reduce/fold.h"

// What is the same for all the results of an output, and the alarms that they raise.
typedef struct {
  sd_reducer reducer;
  bool complex;
  bool has_centre;
  bool rescues;
  vec scale;
  vec unscale;
  vec correction;
  vec least; // a sum below this much a term may have lost what a mean or a root would bring back
  vec of_nothing;
  vec of_missing;
  ivec overflow;
  ivec underflow;
} finishing;

// `rows` counts every value, of weight 0 too; `present` leaves out skipped NaNs.
typedef struct {
  state s;
  vec rows;
  vec present;
  vec centre;
} cell;

INLINE vec stand_in(const sd_fold_job *fold, double value) {
  const vec all = splat((real)value);
  return fold->complex && !isnan(value) ? only(real_parts(), all) : all;
}

INLINE finishing begin_finishing(const sd_fold_job *fold, const sd_output *output) {
  return (finishing){output->reducer,
                     fold->complex,
                     fold->centre != NULL,
                     fold->rescue != 0,
                     splat((real)fold->scale),
                     splat((real)(1 / fold->scale)),
                     splat((real)fold->correction),
                     splat(fold->arithmetic == SD_FLOAT32 ? (real)0x1p-110 : (real)0x1p-1000),
                     stand_in(fold, output->of_nothing),
                     stand_in(fold, output->of_missing),
                     mask_of(false),
                     mask_of(false)};
}

INLINE void raise_alarms(sd_fold_job *fold, const finishing *f) {
  const uint32_t alarms = (any(f->overflow) ? range_alarm(f->reducer == SD_PROD) : 0) |
                          (any(f->underflow) ? SD_UNDERFLOWED : 0);
  if (alarms) fold->job.outcome |= alarms;
}

INLINE vec variance(finishing *f, const cell *at) {
  const state s = at->s;
  const vec n = at->present;
  const vec offset = s.plane[FIRST] / n;
  vec squares = vmax(s.plane[SECOND] - s.plane[FIRST] * offset, splat(0));
  ivec moved = s.plane[MOVED] != 0;
  if (f->has_centre) {
    const vec apart = s.plane[CENTRE] - at->centre * f->scale + offset;
    squares += n * apart * apart;
    moved |= apart != 0;
  }
  f->underflow |= moved & (squares < n * f->least);
  if (f->complex) squares += other_parts(squares);
  const vec divisor = n - f->correction;
  const vec result = nan_where(divisor <= 0, squares / divisor);
  f->overflow |= is_infinite(result);
  return result;
}

INLINE vec power_of_two(vec exponent) {
  return (vec)INT_OP(shl)((v128_t)(exponent + constant(0x1.8p52 + EXPONENT_BIAS)), MANTISSA_BITS);
}

INLINE vec product(sd_family family, state s) {
  s = split_factor(family, s.plane[MANTISSA], s.plane[EXPONENT]);
  const vec exponent = vmin(vmax(s.plane[EXPONENT], constant(-2000)), constant(2000));
  const vec half = exponent * constant(0.5) + constant(0x1.8p52) - constant(0x1.8p52);
  return s.plane[MANTISSA] * power_of_two(half) * power_of_two(exponent - half);
}

INLINE vec weighted(sd_family family, finishing *f, cell *at) {
  const state s = at->s;
  if (family == PRESENT_WEIGHTED_SUM) {
    at->rows = s.plane[WEIGHED];
    at->present = s.plane[KEPT];
  }
  if (f->reducer != SD_MEAN) return s.plane[TOTAL] * f->unscale; // a rescue scales the weights too
  const ivec cancelled = (s.plane[WEIGHT] == 0) & (at->present > 0);
  at->rows = only(~cancelled, at->rows);
  // A total of 0 can hide a normal mean only under far smaller weights, so a sparse mask is no
  // cause.
  const vec light = pick(s.plane[TOTAL] == 0, constant(0x1p-20), constant(0x1p-4));
  f->underflow |= (vabs(s.plane[TOTAL]) < at->present * f->least) &
                  (vabs(s.plane[WEIGHT]) < at->present * light) & ~cancelled;
  return nan_where(is_infinite(s.plane[WEIGHT]), s.plane[TOTAL] / s.plane[WEIGHT]);
}

INLINE vec value_of(sd_family family, finishing *f, cell *at) {
  const state s = at->s;
  switch (family) {
  case WEIGHTED_SUM:
  case PRESENT_WEIGHTED_SUM: return weighted(family, f, at) * f->unscale;
  case MOMENTS:
  case PRESENT_MOMENTS: {
    if (family == PRESENT_MOMENTS) at->present = s.plane[SAMPLES];
    const vec spread = variance(f, at);
    return (f->reducer == SD_STD ? vsqrt(spread) : spread * f->unscale) * f->unscale;
  }
  case EXTREME: return f->reducer == SD_MIN ? -s.plane[PEAK] : s.plane[PEAK];
  case ARG_EXTREME: {
    const i32x4 position = (i32x4)s.plane[POSITION];
    return ints_to_reals((ivec)((position ^ position >> 31) - 1));
  }
  case EXP_SUM: return s.plane[PEAK] + vlog(s.plane[POWERS], 0);
  case QUICK_PRODUCT: return s.plane[MANTISSA];
  case PRODUCT:
  case COMPLEX_PRODUCT: return product(family, s);
  case ROWS: return at->present;
  default: {
    const vec result = f->reducer == SD_MEAN ? s.plane[TOTAL] / at->present : s.plane[TOTAL];
    return f->rescues ? result * f->unscale : result;
  }
  }
}

// `skips` says whether `present` can differ from `rows`.
INLINE vec result_of(sd_family family, bool skips, finishing *f, cell at) {
  vec value = value_of(family, f, &at);
  f->overflow |= overflows(family, at.s);
  if (skips) value = pick(at.present == 0, f->of_missing, value);
  return pick(at.rows == 0, f->of_nothing, value);
}

#endif
