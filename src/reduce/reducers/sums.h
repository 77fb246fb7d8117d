// The types of sums and means.
#ifndef SD_SUMS_H
#define SD_SUMS_H

#include "reduce/reducers/extended.h"

enum { TOTAL = 0, TERMS = 1, TOTAL_WEIGHT = 1 };
#define SUM_BLOCK (LANES == 4 ? SD_SUMMATION_BLOCK : SD_FLOAT64_BLOCK)

INLINE state extended_sum(extended total, extended weight) {
  return (state){{FIELDS_OF(total), FIELDS_OF(weight)}};
}

INLINE state sum_update(const options *o, state s, item in) {
  return (state){{s.field[TOTAL] + only(~in.absent, in.x)}};
}

INLINE vec sum_result(reading *r, state s) {
  r->overflow |= has_left_range(s.field[TOTAL]);
  return r->averages ? s.field[TOTAL] / r->present : s.field[TOTAL];
}

INLINE state sum_extend(const reading *r, state s) {
  return extended_sum(extend(s.field[TOTAL]), extend(r->present));
}

static const accumulator_type SUM_TYPE = {
    .traits = {.fields = 1,
               .additive = true,
               .block = SUM_BLOCK,
               .chains = 4,
               .streams = 4,
               .kernels = FAST_KERNELS | KERNEL(FUSED) | (LANES == 4 ? KERNEL(SCATTER_TOTALS) : 0)},
    .update = sum_update,
    .result = sum_result,
    .extend = sum_extend,
};

INLINE state nan_sum_update(const options *o, state s, item in) {
  const ivec kept = is_kept(o, in);
  return (state){{s.field[TOTAL] + only(kept, in.x), s.field[TERMS] + only(kept, constant(1))}};
}

static const accumulator_type NAN_SUM_TYPE = {
    .traits = {.fields = 2,
               .additive = true,
               .count_field = TERMS,
               .block = SUM_BLOCK,
               .chains = 2,
               .kernels = BASIC_KERNELS | KERNEL(MEDIUM)},
    .update = nan_sum_update,
    .result = sum_result,
    .extend = sum_extend,
};

INLINE state weighted_update(const options *o, state s, item in) {
  const vec weight = only(is_kept(o, in), in.weight);
  return (state){
      {s.field[TOTAL] + only(opaque(weight != 0), weight * in.x), s.field[TOTAL_WEIGHT] + weight}};
}

// Weights that total 0 make an empty group.
INLINE ivec empty_if_weightless(reading *r, vec weight) {
  const ivec weightless = (weight == 0) & (r->present > 0);
  r->rows = only(~weightless, r->rows);
  return weightless;
}

INLINE vec weighted_result(reading *r, state s) {
  const vec total = s.field[TOTAL];
  const vec weight = s.field[TOTAL_WEIGHT];
  r->overflow |= has_left_range(total) | has_left_range(weight);
  if (!r->averages) return total;
  // Dividing by a small weight magnifies what the total lost to underflow. A total of exactly 0 is
  // suspect only under far smaller weights, so that sparse weights of 0 and 1 cause no retry.
  const vec small = pick(total == 0, constant(0x1p-20), constant(0x1p-4));
  r->underflow |= ~empty_if_weightless(r, weight) & (vabs(total) < r->present * r->least) &
                  (vabs(weight) < r->present * small);
  return nan_where(is_infinite(weight), total / weight);
}

INLINE state weighted_extend(const reading *r, state s) {
  return extended_sum(extend(s.field[TOTAL]), extend(s.field[TOTAL_WEIGHT]));
}

static const accumulator_type WEIGHTED_SUM_TYPE = {
    .traits = {.fields = 2,
               .additive = true,
               .takes_weights = true,
               .block = SUM_BLOCK,
               .chains = 2,
               .kernels = BASIC_KERNELS | KERNEL(MEDIUM)},
    .update = weighted_update,
    .result = weighted_result,
    .extend = weighted_extend,
};

// The total and the weight, as extended numbers.
SHARED state extended_sum_merge(const options *o, state a, state b) {
  return extended_sum(plus(extended_at(&a, 0), extended_at(&b, 0)),
                      plus(extended_at(&a, 3), extended_at(&b, 3)));
}

// How much a value counts: its weight, or 1 if that is a plain factor.
INLINE vec frequency_of(const options *o, item in) {
  return only(is_kept_with_weight(o, in), pick(o->multiplies, constant(1), in.weight));
}

INLINE state extended_sum_update(const options *o, state s, item in) {
  const ivec kept = is_kept_with_weight(o, in);
  const extended term = times(extend(only(kept, in.weight)), extend(only(kept, in.x)));
  return extended_sum_merge(o, s, extended_sum(term, extend(frequency_of(o, in))));
}

INLINE vec extended_sum_result(reading *r, state s) {
  if (!r->averages) return rounded(extended_at(&s, 0));
  empty_if_weightless(r, s.field[3]);
  return rounded(over(extended_at(&s, 0), extended_at(&s, 3)));
}

static const accumulator_type EXTENDED_SUM_TYPE = {
    .traits = {.fields = 6,
               .identity = {[2] = EXPONENT_OF_ZERO, [5] = EXPONENT_OF_ZERO},
               .takes_weights = true,
               .chains = 1},
    .update = extended_sum_update,
    .merge = extended_sum_merge,
    .result = extended_sum_result,
};

#endif
