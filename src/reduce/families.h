// The arithmetic of each family of reducers, lane by lane: identity, step and combine.
// Every kernel is built from these, with the family a constant.
#ifndef SD_FAMILIES_H
#define SD_FAMILIES_H

#include "core/vmath.h"
#include "reduce/slots.h"

typedef struct {
  vec plane[MAX_PLANES];
} state;

typedef struct {
  vec x;
  vec weight;
  ivec position;
} item;

typedef struct {
  ivec sign;     // flips the values, for a minimum
  ivec keep_nan; // all ones unless NaNs are skipped
  ivec overflow; // set by combine
} context;

INLINE context context_of(sd_accumulator of) {
  return (context){(ivec)splat(of.negate ? -(real)0 : 0), mask_of(!of.skip_nan), mask_of(false)};
}

INLINE state load_state(sd_family family, const real *at, uint32_t stride, uint32_t lanes) {
  state s = {0};
  UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) {
    s.plane[p] = load_lanes(at + p * stride, lanes);
  }
  return s;
}

INLINE void store_state(sd_family family, real *at, uint32_t stride, state s, uint32_t lanes) {
  UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) {
    store_lanes(at + p * stride, s.plane[p], lanes);
  }
}

INLINE vec identity_plane(sd_family family, uint32_t plane) {
  if (plane > 0) return (vec)mask_of(family == ARG_EXTREME); // no POSITION yet
  switch (family) {
  case MOMENTS:
  case PRESENT_MOMENTS: return splat(NAN);
  case EXTREME:
  case ARG_EXTREME:
  case EXP_SUM: return splat(-INFINITY);
  case PRODUCT:
  case NARROW_PRODUCT: return splat(1);
  case COMPLEX_PRODUCT: return only(real_parts(), splat(1));
  default: return splat(0);
  }
}

INLINE state identity(sd_family family) {
  state s;
  UNROLLED_FOR (uint32_t p = 0; p < MAX_PLANES; p++) s.plane[p] = identity_plane(family, p);
  return s;
}

// Moments are taken about a value of the data, which makes them exactly 0 for equal values.
INLINE state anchor(sd_family family, state s, vec x) {
  if (is_moments(family)) s.plane[CENTRE] = pick(is_nan(s.plane[CENTRE]), x, s.plane[CENTRE]);
  return s;
}

// Whether a is a greater extreme than b. NaN is the greatest.
INLINE ivec beats(vec a, vec b) { return ~(a <= b) & ~is_nan(b); }
INLINE ivec has_none(state s) { return (ivec)s.plane[POSITION] < 0; }

INLINE state replace_where(ivec where, state s, vec peak, vec position) {
  return (state){{pick(where, peak, s.plane[PEAK]), pick(where, position, s.plane[POSITION])}};
}

// The state is POWERS * e^PEAK. Equal peaks may be infinite, so they are not subtracted.
INLINE state add_powers(state s, vec peak, vec powers) {
  const vec old = s.plane[PEAK];
  const vec ratio = vexp(only(peak != old, -vabs(peak - old)));
  const ivec rises = peak > old;
  const vec lesser = pick(rises, s.plane[POWERS], powers);
  return (state){{vmax(old, peak), pick(rises, powers, s.plane[POWERS]) + lesser * ratio}};
}

// The state is MANTISSA * 2^EXPONENT, so that only a final result can overflow or underflow.
INLINE state split_factor(sd_family family, vec x, vec exponent) {
  const vec size = family != COMPLEX_PRODUCT ? vabs(x) : vmax(vabs(x), swap_halves(vabs(x)));
  const vec scale = inverse_scale(size);
  return (state){{x * scale, exponent + (constant(EXPONENT_BIAS) - exponent_field((ivec)scale))}};
}

// Six values of float32's range can be multiplied within that of float64. So NARROW_PRODUCT steps
// without splitting them, and the kernels tidy its state at least that often, and before they store
// it.
INLINE state tidy(sd_family family, state s) {
  return family == NARROW_PRODUCT ? split_factor(family, s.plane[MANTISSA], s.plane[EXPONENT]) : s;
}

INLINE state multiply(sd_family family, state a, state b) {
  const vec x = a.plane[MANTISSA];
  const vec y = b.plane[MANTISSA];
  const vec product = family != COMPLEX_PRODUCT
                          ? x * y
                          : x * splat(y[0]) + swap_halves(x) * splat(y[1]) * (vec){-1, 1};
  return (state){{product, a.plane[EXPONENT] + b.plane[EXPONENT]}};
}

INLINE state add_moment(state s, vec deviation) {
  s.plane[FIRST] += deviation;
  s.plane[SECOND] += deviation * deviation;
  // Tells equal values from squares that underflowed.
  s.plane[MOVED] = (vec)((ivec)s.plane[MOVED] | (ivec)deviation);
  return s;
}

INLINE state step(sd_family family, const context *c, state s, item in) {
  const vec x = in.x;
  const vec one = constant(1);
  const ivec present = x == x;
  const ivec kept = present | c->keep_nan;
  const vec signed_x = (vec)((ivec)x ^ c->sign);
  switch (family) {
  case ROWS: return s;
  case SUM: return (state){{s.plane[TOTAL] + x}};
  case PRESENT_SUM:
    return (state){{s.plane[TOTAL] + only(present, x), s.plane[PRESENT] + only(present, one)}};
  case WEIGHTED_SUM: {
    const ivec weighed = in.weight != 0;
    const ivec counts = weighed & kept;
    return (state){{s.plane[TOTAL] + only(counts, in.weight * x),
                    s.plane[WEIGHT] + only(counts, in.weight), s.plane[KEPT] + only(counts, one),
                    s.plane[WEIGHED] + only(weighed, one)}};
  }
  case MOMENTS: return add_moment(s, x - s.plane[CENTRE]);
  case PRESENT_MOMENTS:
    s = anchor(family, s, x);
    s.plane[SAMPLES] += only(present, one);
    return add_moment(s, only(present, x - s.plane[CENTRE]));
  case EXTREME: return (state){{nan_where(is_nan(x) & c->keep_nan, vmax(s.plane[PEAK], signed_x))}};
  case ARG_EXTREME:
    return replace_where(kept & (has_none(s) | beats(signed_x, s.plane[PEAK])), s, signed_x,
                         (vec)in.position);
  case EXP_SUM: return add_powers(s, pick(kept, x, constant(-INFINITY)), one);
  case NARROW_PRODUCT: return (state){{s.plane[MANTISSA] * x, s.plane[EXPONENT]}};
  case PRODUCT:
  case COMPLEX_PRODUCT: {
    const vec factor = pick(kept, x, identity_plane(family, MANTISSA));
    return multiply(family, s, split_factor(family, factor, splat(0)));
  }
  }
}

// Whether a sum is infinite, or the NaN that this CPU makes of opposite infinities. Where a missing
// value's NaN has other bits, as on x64, it raises no alarm and so costs no second pass.
INLINE ivec has_left_range(vec sum) {
  const vec invalid = constant(INFINITY) + constant(-INFINITY);
  return is_infinite(sum) | ((ivec)sum == (ivec)invalid);
}

INLINE ivec overflows(sd_family family, state s) {
  if (family == WEIGHTED_SUM) return has_left_range(s.plane[TOTAL]) | is_infinite(s.plane[WEIGHT]);
  if (family == SUM || family == PRESENT_SUM) return has_left_range(s.plane[TOTAL]);
  return is_moments(family) ? has_left_range(s.plane[SECOND]) : mask_of(false);
}

// Moments must be about the same centre.
INLINE state combine(sd_family family, context *c, state a, state b) {
  c->overflow |= overflows(family, a) | overflows(family, b);
  switch (family) {
  case MOMENTS:
  case PRESENT_MOMENTS:
    a.plane[FIRST] += b.plane[FIRST];
    a.plane[SECOND] += b.plane[SECOND];
    a.plane[MOVED] = (vec)((ivec)a.plane[MOVED] | (ivec)b.plane[MOVED]);
    a.plane[SAMPLES] += b.plane[SAMPLES];
    return a;
  case EXTREME:
    return (state){{nan_where(is_nan(b.plane[PEAK]), vmax(a.plane[PEAK], b.plane[PEAK]))}};
  case ARG_EXTREME: {
    const ivec earlier = (ivec)b.plane[POSITION] < (ivec)a.plane[POSITION];
    const ivec wins =
        beats(b.plane[PEAK], a.plane[PEAK]) | (earlier & ~beats(a.plane[PEAK], b.plane[PEAK]));
    return replace_where(~has_none(b) & (has_none(a) | wins), a, b.plane[PEAK], b.plane[POSITION]);
  }
  case EXP_SUM: return add_powers(a, b.plane[PEAK], b.plane[POWERS]);
  case PRODUCT:
  case NARROW_PRODUCT:
  case COMPLEX_PRODUCT: {
    const state product = multiply(family, a, b);
    return split_factor(family, product.plane[MANTISSA], product.plane[EXPONENT]);
  }
  default:
    UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) a.plane[p] += b.plane[p];
    return a;
  }
}

#endif
