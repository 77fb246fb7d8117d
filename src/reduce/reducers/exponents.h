// The types that keep an exponent apart, so that only a final result can overflow or underflow.
#ifndef SD_EXPONENTS_H
#define SD_EXPONENTS_H

#include "reduce/reducers/extended.h"

// The online softmax: the state stands for POWERS * e^HIGHEST.
enum { HIGHEST = 0, POWERS = 1 };

// Equal values may be infinite, so they are not subtracted.
INLINE state exp_sum_merge(const options *o, state a, state b) {
  const vec old = a.field[HIGHEST];
  const vec next = b.field[HIGHEST];
  const vec ratio = vexp(only(next != old, -vabs(next - old)));
  const vec lesser = pick(next > old, a.field[POWERS], b.field[POWERS]);
  return (state){
      {vmax(old, next), pick(next > old, b.field[POWERS], a.field[POWERS]) + lesser * ratio}};
}

INLINE state exp_sum_update(const options *o, state s, item in) {
  return exp_sum_merge(o, s,
                       (state){{pick(is_kept(o, in), in.x, constant(-INFINITY)), constant(1)}});
}

INLINE vec exp_sum_result(reading *r, state s) {
  return s.field[HIGHEST] + vlog(s.field[POWERS], 0);
}

static const accumulator_type EXP_SUM_TYPE = {
    .traits = {.fields = 2,
               .identity = {-INFINITY},
               .chains = 1,
               .kernels = BASIC_KERNELS & ~KERNEL(WIDE)},
    .update = exp_sum_update,
    .merge = exp_sum_merge,
    .result = exp_sum_result,
};

// A product stands for MANTISSA * 2^EXPONENT. The two parts of a complex one share the exponent.
enum { MANTISSA = 0, EXPONENT = 1 };

INLINE state split(bool complex, vec x, vec exponent) {
  const vec scale = inverse_scale(complex ? vmax(vabs(x), swap_halves(vabs(x))) : vabs(x));
  return (state){{x * scale, exponent + exponent_removed(scale)}};
}

INLINE state multiply(bool complex, state a, state b) {
  const vec x = a.field[MANTISSA];
  const vec y = b.field[MANTISSA];
  return (state){{complex ? x * splat(y[0]) + swap_halves(x) * splat(y[1]) * (vec){-1, 1} : x * y,
                  a.field[EXPONENT] + b.field[EXPONENT]}};
}

INLINE state resplit(bool complex, state s) {
  return split(complex, s.field[MANTISSA], s.field[EXPONENT]);
}
INLINE vec unsplit(state s) { return scaled(s.field[MANTISSA], s.field[EXPONENT]); }

INLINE state product_update(const options *o, state s, item in) {
  return multiply(false, s, split(false, pick(is_kept(o, in), in.x, constant(1)), splat(-(real)0)));
}
INLINE state product_merge(const options *o, state a, state b) {
  return resplit(false, multiply(false, a, b));
}
INLINE vec product_result(reading *r, state s) { return unsplit(resplit(false, s)); }

static const accumulator_type PRODUCT_TYPE = {
    .traits = {.fields = 2,
               .identity = {1},
               .chains = 2,
               .kernels = KERNEL(NARROW) | KERNEL(SCATTER)},
    .update = product_update,
    .merge = product_merge,
    .result = product_result,
};

INLINE state complex_update(const options *o, state s, item in) {
  return multiply(true, s, split(true, pick(is_kept(o, in), in.x, (vec){1, 0}), splat(0)));
}
INLINE state complex_merge(const options *o, state a, state b) {
  return resplit(true, multiply(true, a, b));
}
INLINE vec complex_result(reading *r, state s) { return unsplit(resplit(true, s)); }

static const accumulator_type COMPLEX_PRODUCT_TYPE = {
    .traits = {.fields = 2, .identity = {1}, .complex = true, .chains = 1},
    .update = complex_update,
    .merge = complex_merge,
    .result = complex_result,
};

#endif
