// Double-double numbers with an exponent of their own, which neither overflow nor underflow.
// They serve in float64 only.
#ifndef SD_EXTENDED_H
#define SD_EXTENDED_H

#include "reduce/reducers/type.h"

// (high + low) * 2^exponent, where `high` is near 1, or 0, or not finite. It takes three fields.
typedef struct {
  vec high, low, exponent;
} extended;

#define EXPONENT_OF_ZERO (-1e6)

INLINE extended extended_at(const state *s, uint32_t field) {
  return (extended){s->field[field], s->field[field + 1], s->field[field + 2]};
}

// The fields of a state, in its initialiser.
#define FIELDS_OF(x) (x).high, (x).low, (x).exponent

// 2^exponent, for a whole exponent in the normal range.
INLINE vec power_of_two(vec exponent) {
  return (vec)INT_OP(shl)((v128_t)(exponent + constant(0x1.8p52 + EXPONENT_BIAS)), MANTISSA_BITS);
}

// The exponent that a multiplication by `inverse_scale` takes off.
INLINE vec exponent_removed(vec scale) {
  return constant(EXPONENT_BIAS) - exponent_field((ivec)scale);
}

INLINE vec whole_half(vec x) { return x * constant(0.5) + constant(0x1.8p52) - constant(0x1.8p52); }

// x * 2^exponent, for x near 1 and any whole exponent.
INLINE vec scaled(vec x, vec exponent) {
  exponent = vmin(vmax(exponent, constant(-2000)), constant(2000));
  const vec half = whole_half(exponent);
  return x * power_of_two(half) * power_of_two(exponent - half);
}

// What rounding takes from a * b (Dekker's product), or 0 if that is not finite.
INLINE vec product_error(vec a, vec b) {
  const ivec leading = constant_bits(-((lane_int)1 << (MANTISSA_BITS / 2 + 1)));
  const vec a1 = only(leading, a), a2 = a - a1;
  const vec b1 = only(leading, b), b2 = b - b1;
  return only(is_finite(a * b), a1 * b1 - a * b + a1 * b2 + a2 * b1 + a2 * b2);
}

SHARED extended normalised(vec high, vec low, vec exponent) {
  const vec scale = inverse_scale(vabs(high));
  return (extended){
      high * scale, only(is_finite(high), low * scale),
      pick(high == 0, constant(EXPONENT_OF_ZERO), exponent + exponent_removed(scale))};
}

INLINE extended extend(vec x) { return normalised(x, splat(0), splat(0)); }
INLINE vec rounded(extended x) { return scaled(x.high, x.exponent); }
INLINE extended negated(extended x) { return (extended){-x.high, -x.low, x.exponent}; }

SHARED extended plus(extended a, extended b) {
  const vec exponent = vmax(a.exponent, b.exponent);
  const vec a_scale = scaled(splat(1), only(is_finite(a.high), a.exponent - exponent));
  const vec b_scale = scaled(splat(1), only(is_finite(b.high), b.exponent - exponent));
  vec high = a.high * a_scale;
  vec low = a.low * a_scale + b.low * b_scale;
  add_compensated(&high, &low, b.high * b_scale);
  vec rest = splat(0);
  add_compensated(&high, &rest, only(is_finite(high), low));
  return normalised(high, rest, exponent);
}

// Exact for two numbers that came from `extend`, and otherwise as good as float64.
SHARED extended times(extended a, extended b) {
  return normalised(a.high * b.high, product_error(a.high, b.high), a.exponent + b.exponent);
}

INLINE extended over(extended a, extended b) {
  return normalised(a.high / b.high, splat(0), a.exponent - b.exponent);
}

INLINE extended pick_extended(ivec where, extended yes, extended no) {
  return (extended){pick(where, yes.high, no.high), pick(where, yes.low, no.low),
                    pick(where, yes.exponent, no.exponent)};
}

#endif
