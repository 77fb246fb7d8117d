// The types that pick one value: an extreme, its position, or the first or last.
// A minimum is the maximum of the values with their signs flipped.
#ifndef SD_PICKS_H
#define SD_PICKS_H

#include "reduce/reducers/type.h"

enum { PEAK = 0, POSITION = 1 };

INLINE vec flipped(vec x, ivec sign) { return (vec)((ivec)x ^ sign); }

// vmax passes over a NaN that comes second, and keeps one that comes first.
INLINE state extreme_update(const options *o, state s, item in) {
  const vec peak = vmax(s.field[PEAK], nan_where(in.absent, flipped(in.x, o->sign)));
  return (state){{nan_where(is_nan(in.x) & ~in.absent & o->keep_nan, peak)}};
}

INLINE state extreme_merge(const options *o, state a, state b) {
  return (state){{nan_where(is_nan(b.field[PEAK]), vmax(a.field[PEAK], b.field[PEAK]))}};
}

INLINE vec extreme_result(reading *r, state s) { return flipped(s.field[PEAK], r->sign); }

static const accumulator_type EXTREME_TYPE = {
    .traits = {.fields = 1,
               .identity = {-INFINITY},
               .exact = true,
               .chains = 4,
               .streams = 4,
               .kernels = FAST_KERNELS | KERNEL(FUSED)},
    .update = extreme_update,
    .merge = extreme_merge,
    .result = extreme_result,
};

// Rows come in order, so a new extreme has the greatest POSITION so far. That of a NaN is inverted,
// which makes the first NaN's the greatest of all. PEAK is all ones until there is a number.
INLINE state position_update(const options *o, state s, item in) {
  const ivec nan = opaque(is_nan(in.x));
  vec x = flipped(in.x, o->sign);
  const ivec stays = opaque(x <= s.field[PEAK]) | (nan & ~o->keep_nan) | in.absent;
  const u32x4 offered = (u32x4)((in.position ^ nan) & ~stays);
  x = nan_where(nan | in.absent, x);
  return (state){{(vec)((ivec)vmax(x, s.field[PEAK]) & (ivec)vmax(s.field[PEAK], x)),
                  (vec)max_u32((u32x4)s.field[POSITION], offered)}};
}

INLINE state position_merge(const options *o, state a, state b) {
  const u32x4 p = (u32x4)a.field[POSITION];
  const u32x4 q = (u32x4)b.field[POSITION];
  const vec earlier = (vec)(min_u32(p - 1, q - 1) + 1);
  const vec by_peak = pick(a.field[PEAK] > b.field[PEAK], (vec)p,
                           pick(b.field[PEAK] > a.field[PEAK], (vec)q, earlier));
  return (state){{pick(is_nan(a.field[PEAK]), b.field[PEAK], vmax(a.field[PEAK], b.field[PEAK])),
                  pick((ivec)((i32x4)(p | q) < 0), (vec)max_u32(p, q), by_peak)}};
}

INLINE vec position_result(reading *r, state s) {
  const i32x4 position = (i32x4)s.field[POSITION];
  return ints_to_reals((ivec)((position ^ position >> 31) - 1));
}

static const accumulator_type ARG_EXTREME_TYPE = {
    .traits = {.fields = 2,
               .identity = {NAN},
               .exact = true,
               .position_field = POSITION,
               .count_field = POSITION,
               .chains = 2,
               .kernels = BASIC_KERNELS | KERNEL(MEDIUM)},
    .update = position_update,
    .merge = position_merge,
    .result = position_result,
};

enum { PICKED = 0, FOUND = 1 };

INLINE state pick_merge(const options *o, state earlier, state later) {
  const ivec takes = (later.field[FOUND] != 0) & ((earlier.field[FOUND] == 0) | o->reversed);
  return (state){{pick(takes, later.field[PICKED], earlier.field[PICKED]),
                  vmax(earlier.field[FOUND], later.field[FOUND])}};
}

INLINE state pick_update(const options *o, state s, item in) {
  return pick_merge(o, s, (state){{in.x, only(is_kept(o, in), constant(1))}});
}

INLINE vec pick_result(reading *r, state s) { return s.field[PICKED]; }

// It has only the kernels that keep the rows in order.
static const accumulator_type PICK_TYPE = {
    .traits = {.fields = 2,
               .exact = true,
               .count_field = FOUND,
               .chains = 2,
               .kernels = KERNEL(WIDE) | KERNEL(SCATTER)},
    .update = pick_update,
    .merge = pick_merge,
    .result = pick_result,
};

#endif
