// The types of variance that take weights: Welford's algorithm, with Chan's merge as its update.
// The mean is a double-double, so that it may lie far from 0. It moves from the heavier side, so
// that an outlier of little weight leaves no error in it.
#ifndef SD_WELFORD_H
#define SD_WELFORD_H

#include "reduce/reducers/sums.h"

enum { MEAN = 0, MEAN_LOW, M2, WEIGHT }; // M2 is the weighted sum of squared deviations

INLINE state welford_merge(const options *o, state a, state b) {
  const vec weight = a.field[WEIGHT] + b.field[WEIGHT];
  const ivec heavier = b.field[WEIGHT] > a.field[WEIGHT];
  const vec share = only(weight != 0, vmin(a.field[WEIGHT], b.field[WEIGHT]) / weight);
  const vec apart = (b.field[MEAN] - a.field[MEAN]) + (b.field[MEAN_LOW] - a.field[MEAN_LOW]);
  const vec high = pick(heavier, b.field[MEAN], a.field[MEAN]);
  const vec low =
      pick(heavier, b.field[MEAN_LOW] - share * apart, a.field[MEAN_LOW] + share * apart);
  const vec between = apart * apart * (share * vmax(a.field[WEIGHT], b.field[WEIGHT]));
  const vec mean = high + low;
  return (state){{mean, low - (mean - high), a.field[M2] + b.field[M2] + between, weight}};
}

// A weight that multiplies does so exactly.
INLINE state welford_update(const options *o, state s, item in) {
  const ivec kept = is_kept_with_weight(o, in);
  state one = {{[MEAN] = only(kept, in.x), [M2] = splat(-(real)0), [WEIGHT] = frequency_of(o, in)}};
  if (any(o->multiplies)) {
    one.field[MEAN] = only(kept, in.weight * in.x);
    one.field[MEAN_LOW] = product_error(in.weight, only(kept, in.x));
  }
  return welford_merge(o, s, one);
}

INLINE vec mean_less_centre(const reading *r, state s) {
  return r->has_centre ? s.field[MEAN] - r->centre + s.field[MEAN_LOW] : splat(0);
}

INLINE vec squares_about_centre(const reading *r, state s) {
  const vec apart = mean_less_centre(r, s);
  return r->has_centre ? s.field[M2] + s.field[WEIGHT] * apart * apart : s.field[M2];
}

INLINE vec spread_of(reading *r, vec squares, vec weight) {
  if (r->complex) squares += other_parts(squares);
  const vec divisor = weight - r->correction;
  const vec variance = nan_where(divisor <= 0, squares / divisor);
  r->overflow |= is_infinite(variance);
  return r->takes_root ? vsqrt(variance) : variance;
}

INLINE vec welford_result(reading *r, state s) {
  const vec squares = squares_about_centre(r, s);
  empty_if_weightless(r, s.field[WEIGHT]);
  r->overflow |= has_left_range(squares);
  r->underflow |= (mean_less_centre(r, s) != 0) & (squares < s.field[WEIGHT] * r->least);
  return spread_of(r, squares, s.field[WEIGHT]);
}

// The mean, M2 and the weight, as extended numbers.
enum { EXTENDED_MEAN = 0, EXTENDED_M2 = 3, EXTENDED_WEIGHT = 6 };

INLINE state extended_moments(extended mean, extended squares, extended weight) {
  return (state){{FIELDS_OF(mean), FIELDS_OF(squares), FIELDS_OF(weight)}};
}

INLINE state welford_extend(const reading *r, state s) {
  return extended_moments(plus(extend(s.field[MEAN]), extend(s.field[MEAN_LOW])),
                          extend(s.field[M2]), extend(s.field[WEIGHT]));
}

static const accumulator_type WELFORD_TYPE = {
    .traits = {.fields = 4,
               .takes_weights = true,
               .needs_moderate_inputs = true,
               .chains = 1,
               .kernels = KERNEL(NARROW) | KERNEL(SCATTER)},
    .update = welford_update,
    .merge = welford_merge,
    .result = welford_result,
    .extend = welford_extend,
};

SHARED state extended_moments_merge(const options *o, state a, state b) {
  const extended a_mean = extended_at(&a, EXTENDED_MEAN),
                 a_weight = extended_at(&a, EXTENDED_WEIGHT);
  const extended b_mean = extended_at(&b, EXTENDED_MEAN),
                 b_weight = extended_at(&b, EXTENDED_WEIGHT);
  const ivec heavier = b_weight.exponent > a_weight.exponent;
  const extended weight = plus(a_weight, b_weight);
  const extended lighter = pick_extended(heavier, a_weight, b_weight);
  const extended share = pick_extended(weight.high == 0, weight, over(lighter, weight));
  const extended apart = plus(b_mean, negated(a_mean));
  const extended move = times(share, apart);
  const extended between = times(times(move, apart), pick_extended(heavier, b_weight, a_weight));
  return extended_moments(
      plus(pick_extended(heavier, b_mean, a_mean), pick_extended(heavier, negated(move), move)),
      plus(plus(extended_at(&a, EXTENDED_M2), extended_at(&b, EXTENDED_M2)), between), weight);
}

// An infinite value goes to M2 and not to the mean, as it is infinitely far from a given centre.
INLINE state extended_moments_update(const options *o, state s, item in) {
  const ivec kept = is_kept_with_weight(o, in);
  const extended x = times(extend(only(kept, pick(o->multiplies, in.weight, constant(1)))),
                           extend(only(kept, in.x)));
  const ivec finite = is_finite(x.high);
  const state one =
      extended_moments(pick_extended(finite, x, extend(splat(0))),
                       extend(only(~finite, vabs(x.high))), extend(frequency_of(o, in)));
  return extended_moments_merge(o, s, one);
}

INLINE vec extended_moments_result(reading *r, state s) {
  const extended weight = extended_at(&s, EXTENDED_WEIGHT);
  extended squares = extended_at(&s, EXTENDED_M2);
  if (r->has_centre) {
    const extended apart = plus(extended_at(&s, EXTENDED_MEAN), extend(-r->centre));
    squares = plus(squares, times(weight, times(apart, apart)));
  } else {
    squares.high = nan_where(is_infinite(squares.high), squares.high);
  }
  if (r->complex)
    squares = plus(squares, (extended){other_parts(squares.high), other_parts(squares.low),
                                       other_parts(squares.exponent)});
  empty_if_weightless(r, weight.high);
  const extended divisor = plus(weight, extend(-r->correction));
  const extended variance = over(squares, divisor);
  const vec half = whole_half(variance.exponent);
  const vec root = scaled(vsqrt(scaled(variance.high, variance.exponent - half - half)), half);
  return nan_where(divisor.high <= 0, r->takes_root ? root : rounded(variance));
}

static const accumulator_type EXTENDED_MOMENTS_TYPE = {
    .traits = {.fields = 9,
               .identity = {[2] = EXPONENT_OF_ZERO, [5] = EXPONENT_OF_ZERO, [8] = EXPONENT_OF_ZERO},
               .takes_weights = true,
               .chains = 1},
    .update = extended_moments_update,
    .merge = extended_moments_merge,
    .result = extended_moments_result,
};

#endif
