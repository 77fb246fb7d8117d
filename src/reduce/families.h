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
  ivec position; // from 1, in each 32-bit word
  ivec absent;   // lanes that have no value
} item;

typedef struct {
  ivec keep_nan; // all ones unless NaNs are skipped
  ivec sign;     // flips the values, for a minimum
  ivec overflow; // the lanes that may have left the range
  vec dip;       // the greatest DIP of the states that are done with
} context;

INLINE context context_of(sd_accumulator of) {
  return (context){mask_of(!of.skip_nan), (ivec)splat(of.negate ? -(real)0 : 0), mask_of(false),
                   splat(0)};
}

// Whether steps use a plane.
INLINE bool is_stepped(sd_family family, uint32_t plane) {
  return family != STATISTICS || plane != MOVED;
}

INLINE state load_state(sd_family family, const real *at, uint32_t stride, uint32_t lanes) {
  state s = {0};
  UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) {
    if (is_stepped(family, p)) s.plane[p] = load_lanes(at + p * stride, lanes);
  }
  return s;
}

INLINE void store_state(sd_family family, real *at, uint32_t stride, state s, uint32_t lanes) {
  UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) {
    if (is_stepped(family, p)) store_lanes(at + p * stride, s.plane[p], lanes);
  }
}

INLINE vec identity_plane(sd_family family, uint32_t plane) {
  if (plane > 0) return splat(family == STATISTICS && plane >= HIGHEST ? -INFINITY : 0);
  switch (family) {
  case MOMENTS:
  case PRESENT_MOMENTS:
  case STATISTICS: return splat(NAN);
  case ARG_EXTREME: return (vec)mask_of(true);
  case EXTREME:
  case EXP_SUM: return splat(-INFINITY);
  case PRODUCT:
  case QUICK_PRODUCT: return splat(1);
  case COMPLEX_PRODUCT: return only(real_parts(), splat(1));
  default: return splat(0);
  }
}

INLINE state identity(sd_family family) {
  state s;
  UNROLLED_FOR (uint32_t p = 0; p < MAX_PLANES; p++) s.plane[p] = identity_plane(family, p);
  return s;
}

// Goes before the first step of a run. Moments are taken about a value of the data, which makes
// them exactly 0 for equal values.
INLINE state anchor(sd_family family, state s, vec x) {
  const vec centre = s.plane[CENTRE];
  if (family == STATISTICS) {
    // Beside a finite centre, SECOND is NaN only if a value is.
    s.plane[CENTRE] = pick(is_finite(centre), centre, only(is_finite(x), x));
  } else if (has_moments(family)) {
    s.plane[CENTRE] = pick(is_nan(centre), x, centre);
  }
  return s;
}

// Passes over NaN.
INLINE vec raise_peak(vec peak, vec x, ivec absent) { return vmax(peak, nan_where(absent, x)); }

// Rows come in order, so a new extreme has the greatest POSITION so far. That of a NaN is inverted,
// which makes the first of them the greatest of all. PEAK is all ones until there is a number.
INLINE state raise_position(const context *c, state s, vec x, item in) {
  const ivec nan = opaque(is_nan(x));
  const ivec stays = opaque(x <= s.plane[PEAK]) | (nan & ~c->keep_nan) | in.absent;
  const u32x4 offered = (u32x4)((in.position ^ nan) & ~stays);
  x = nan_where(nan | in.absent, x);
  return (state){{(vec)((ivec)vmax(x, s.plane[PEAK]) & (ivec)vmax(s.plane[PEAK], x)),
                  (vec)max_u32((u32x4)s.plane[POSITION], offered)}};
}

INLINE state combine_positions(state a, state b) {
  const u32x4 p = (u32x4)a.plane[POSITION];
  const u32x4 q = (u32x4)b.plane[POSITION];
  const vec earlier = (vec)(min_u32(p - 1, q - 1) + 1);
  const vec by_peak = pick(a.plane[PEAK] > b.plane[PEAK], (vec)p,
                           pick(b.plane[PEAK] > a.plane[PEAK], (vec)q, earlier));
  return (state){{pick(is_nan(a.plane[PEAK]), b.plane[PEAK], vmax(a.plane[PEAK], b.plane[PEAK])),
                  pick((ivec)((i32x4)(p | q) < 0), (vec)max_u32(p, q), by_peak)}};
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

INLINE state multiply(sd_family family, state a, state b) {
  const vec x = a.plane[MANTISSA];
  const vec y = b.plane[MANTISSA];
  const vec product = family != COMPLEX_PRODUCT
                          ? x * y
                          : x * splat(y[0]) + swap_halves(x) * splat(y[1]) * (vec){-1, 1};
  return (state){{product, a.plane[EXPONENT] + b.plane[EXPONENT]}};
}

// Notes how near to 0 a number has come without being 0: the nearer, the greater its high word.
INLINE vec note_dip(vec dip, vec x) {
  return (vec)max_u32((u32x4)dip, (u32x4)opaque(-((ivec)x + (ivec)x)));
}

INLINE ivec dips_below(vec dip, double size) {
  const u32x4 limit = (u32x4)(-((ivec)splat((real)size) << 1));
  return (ivec)(((u32x4)dip > limit) & (u32x4){0, UINT32_MAX, 0, UINT32_MAX});
}

// Overflow stays in the mantissa, to be seen later. Underflow may not, but no factor of at least
// LEAST_QUICK_FACTOR takes a product to 0 without leaving a DIP first.
#define LEAST_QUICK_FACTOR 0x1p-150
#define LEAST_QUICK_PRODUCT 0x1p-870

INLINE void heed_dip(sd_family family, context *c, state s) {
  if (family == QUICK_PRODUCT) c->dip = (vec)max_u32((u32x4)c->dip, (u32x4)s.plane[DIP]);
}

INLINE bool raises_alarm(const context *c) {
  return any(c->overflow | dips_below(c->dip, LEAST_QUICK_PRODUCT));
}

INLINE state multiply_quickly(state s, vec x) {
  s.plane[MANTISSA] *= x;
  s.plane[DIP] = note_dip(s.plane[DIP], s.plane[MANTISSA]);
  return s;
}

// a * b * 2^exponent, as a mantissa and a new exponent.
NOINLINE vec scale_apart(vec *exponent, vec a, vec b) {
  const state product =
      multiply(PRODUCT, split_factor(PRODUCT, a, *exponent), split_factor(PRODUCT, b, splat(0)));
  *exponent = only(product.plane[MANTISSA] != 0, product.plane[EXPONENT]);
  return product.plane[MANTISSA];
}

// Leaves the exponent alone if it can.
INLINE state combine_quickly(state a, state b) {
  const vec x = a.plane[MANTISSA];
  const vec y = b.plane[MANTISSA];
  const state plain = multiply(PRODUCT, a, b);
  const vec size = vabs(plain.plane[MANTISSA]);
  if (!any(((size < constant(0x1p-500)) & (x != 0) & (y != 0)) | (size > constant(0x1p500))))
    return plain;
  vec exponent = plain.plane[EXPONENT];
  const vec mantissa = scale_apart(&exponent, x, y);
  return (state){{mantissa, exponent}};
}

INLINE state add_moment(state s, vec deviation) {
  s.plane[FIRST] += deviation;
  s.plane[SECOND] += deviation * deviation;
  // Tells equal values from squares that underflowed.
  s.plane[MOVED] = (vec)((ivec)s.plane[MOVED] | (ivec)deviation);
  return s;
}

// The mean of some moments, or their centre where that is not finite.
INLINE vec mean_of(state s, vec samples) {
  const vec mean = s.plane[CENTRE] + s.plane[FIRST] / samples;
  return pick(is_finite(mean), mean, s.plane[CENTRE]);
}

// Whether taking moments to their mean would cancel over three quarters of SECOND.
INLINE ivec is_off_centre(state s, vec samples) {
  return s.plane[FIRST] / samples * s.plane[FIRST] > s.plane[SECOND] * constant(0.75);
}

INLINE state step(sd_family family, const context *c, state s, item in) {
  const vec x = in.x;
  const vec one = constant(1);
  const ivec present = (x == x) & ~in.absent;
  const ivec kept = ((x == x) | c->keep_nan) & ~in.absent;
  const vec signed_x = (vec)((ivec)x ^ c->sign);
  switch (family) {
  case ROWS: return s;
  case SUM: return (state){{s.plane[TOTAL] + only(~in.absent, x)}};
  case PRESENT_SUM:
    return (state){{s.plane[TOTAL] + only(present, x), s.plane[PRESENT] + only(present, one)}};
  case WEIGHTED_SUM: {
    const vec weight = only(~in.absent, in.weight);
    return (state){
        {s.plane[TOTAL] + only(opaque(weight != 0), weight * x), s.plane[WEIGHT] + weight}};
  }
  case PRESENT_WEIGHTED_SUM: {
    const ivec weighed = (in.weight != 0) & ~in.absent;
    const ivec counts = weighed & kept;
    return (state){{s.plane[TOTAL] + only(counts, in.weight * x),
                    s.plane[WEIGHT] + only(counts, in.weight), s.plane[KEPT] + only(counts, one),
                    s.plane[WEIGHED] + only(weighed, one)}};
  }
  case STATISTICS:
    s.plane[SUMMED] += only(~in.absent, x);
    s.plane[HIGHEST] = raise_peak(s.plane[HIGHEST], x, in.absent);
    s.plane[LOWEST] = raise_peak(s.plane[LOWEST], -x, in.absent);
    // fall through
  case MOMENTS: return add_moment(s, only(~in.absent, x - s.plane[CENTRE]));
  case PRESENT_MOMENTS:
    s = anchor(family, s, x);
    s.plane[SAMPLES] += only(present, one);
    return add_moment(s, only(present, x - s.plane[CENTRE]));
  case EXTREME:
    return (state){{nan_where(is_nan(x) & ~in.absent & c->keep_nan,
                              raise_peak(s.plane[PEAK], signed_x, in.absent))}};
  case ARG_EXTREME: return raise_position(c, s, signed_x, in);
  case EXP_SUM: return add_powers(s, pick(kept, x, constant(-INFINITY)), only(~in.absent, one));
  case QUICK_PRODUCT: return multiply_quickly(s, pick(in.absent, one, x));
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
  return opaque(is_infinite(sum)) | ((ivec)sum == (ivec)invalid);
}

INLINE ivec overflows(sd_family family, state s) {
  if (is_weighted(family)) return has_left_range(s.plane[TOTAL]) | has_left_range(s.plane[WEIGHT]);
  if (family == SUM || family == PRESENT_SUM) return has_left_range(s.plane[TOTAL]);
  if (total_family(family) == PRODUCT) return has_left_range(s.plane[MANTISSA]);
  if (family == STATISTICS)
    return has_left_range(s.plane[SECOND]) | has_left_range(s.plane[SUMMED]);
  return has_moments(family) ? has_left_range(s.plane[SECOND]) : mask_of(false);
}

// Gives STATISTICS the NaNs of its extremes, and its MOVED, which its steps have no registers for.
INLINE void settle_statistics(real *at, uint32_t stride, uint32_t lanes) {
  const state s = load_state(STATISTICS, at, stride, lanes);
  const ivec missing = is_nan(s.plane[SECOND]);
  store_lanes(at + HIGHEST * stride, nan_where(missing, s.plane[HIGHEST]), lanes);
  store_lanes(at + LOWEST * stride, nan_where(missing, s.plane[LOWEST]), lanes);
  store_lanes(at + MOVED * stride, s.plane[HIGHEST] + s.plane[LOWEST], lanes);
}

// Moments must be about the same centre.
INLINE state combine(sd_family family, context *c, state a, state b) {
  c->overflow |= overflows(family, a) | overflows(family, b);
  heed_dip(family, c, a);
  heed_dip(family, c, b);
  switch (family) {
  case STATISTICS:
    a.plane[HIGHEST] = vmax(a.plane[HIGHEST], b.plane[HIGHEST]);
    a.plane[LOWEST] = vmax(a.plane[LOWEST], b.plane[LOWEST]);
    // fall through
  case MOMENTS:
  case PRESENT_MOMENTS:
    a.plane[FIRST] += b.plane[FIRST];
    a.plane[SECOND] += b.plane[SECOND];
    a.plane[MOVED] = (vec)((ivec)a.plane[MOVED] | (ivec)b.plane[MOVED]);
    a.plane[SAMPLES] += b.plane[SAMPLES]; // or SUMMED
    return a;
  case EXTREME:
    return (state){{nan_where(is_nan(b.plane[PEAK]), vmax(a.plane[PEAK], b.plane[PEAK]))}};
  case ARG_EXTREME: return combine_positions(a, b);
  case EXP_SUM: return add_powers(a, b.plane[PEAK], b.plane[POWERS]);
  case QUICK_PRODUCT: return combine_quickly(a, b);
  case PRODUCT:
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
