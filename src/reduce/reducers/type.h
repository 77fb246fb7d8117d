// What an accumulator type is: its traits, and its arithmetic on a vector of states, lane by lane.
// Kernels take a type as a constant, so each is compiled with that arithmetic inlined.
#ifndef SD_TYPE_H
#define SD_TYPE_H

#include "core/vmath.h"
#include "reduce/kernels/kernels.h"

// For arithmetic that is long and seldom run, which is called and not inlined.
#define SHARED static __attribute__((noinline, unused))

typedef struct {
  vec field[MAX_FIELDS];
} state;

// The next value of each lane.
typedef struct {
  vec x;
  vec weight;
  ivec position; // from 1, in each 32-bit word
  ivec absent;   // the lanes that have no value
} item;

// An sd_accumulator's options, as masks.
typedef struct {
  ivec keep_nan;
  ivec reversed;
  ivec sign; // the sign bit, if reversed
  ivec multiplies;
} options;

// What a result is made from, beside its state.
typedef struct {
  vec rows;    // how many values there were; a type sets it to 0 to say that none counted
  vec present; // the same without the skipped NaNs
  vec centre;
  vec correction;
  vec least; // a sum below this much a term may have lost digits to underflow
  ivec sign;
  bool averages, takes_root, complex, has_centre;
  // The range flags, which a type raises in the lanes that must be folded again.
  ivec overflow, underflow;
} reading;

// Gives the same state, as its reducers' `extended_type` has it.
typedef state extend_fn(const reading *r, state s);

typedef struct {
  sd_traits traits;
  state (*update)(const options *o, state s, item in);
  // Joins the states of earlier and later values. NULL if the type is `additive`.
  state (*merge)(const options *o, state earlier, state later);
  vec (*result)(reading *r, state s);
  extend_fn *extend; // NULL if its reducers have no extended type
} accumulator_type;

INLINE ivec sign_if(bool reversed) { return (ivec)splat(reversed ? -(real)0 : 0); }

INLINE options options_of(const sd_accumulator *of) {
  return (options){.keep_nan = mask_of(!of->skip_nan),
                   .reversed = mask_of(of->reversed),
                   .sign = sign_if(of->reversed),
                   .multiplies = mask_of(of->multiplies)};
}

// The lanes whose value counts.
INLINE ivec is_kept(const options *o, item in) {
  return (~is_nan(in.x) | o->keep_nan) & ~in.absent;
}

// A weight of 0 leaves its value out, unless it is a plain factor.
INLINE ivec has_weight(const options *o, item in) {
  return ((in.weight != 0) | o->multiplies) & ~in.absent;
}

INLINE ivec is_kept_with_weight(const options *o, item in) {
  return has_weight(o, in) & is_kept(o, (item){.x = pick(o->multiplies, in.weight * in.x, in.x)});
}

INLINE vec identity_field(const sd_traits *traits, uint32_t field) {
  const double value = traits->identity[field];
  if (isnan(value)) return (vec)mask_of(true);
  return traits->complex ? only(real_parts(), splat((real)value)) : splat((real)value);
}

INLINE state identity(const accumulator_type *type) {
  state s = {0};
  UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++)
    s.field[f] = identity_field(&type->traits, f);
  return s;
}

INLINE state merge(const accumulator_type *type, const options *o, state earlier, state later) {
  if (!type->traits.additive) return type->merge(o, earlier, later);
  UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++) earlier.field[f] += later.field[f];
  return earlier;
}

// Where `lanes` is not a constant, a whole vector takes much less code to load. Buffers of states
// have room for that, but a single field may be folded in place in the output, which has none.
INLINE state load_state(const accumulator_type *type, const real *at, uint32_t stride,
                        uint32_t lanes) {
  state s = {0};
  if (type->traits.fields > 1 && !__builtin_constant_p(lanes)) lanes = LANES;
  UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++)
    s.field[f] = load_lanes(at + f * stride, lanes);
  return s;
}

INLINE void store_state(const accumulator_type *type, real *at, uint32_t stride, state s,
                        uint32_t lanes) {
  UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++)
    store_lanes(at + f * stride, s.field[f], lanes);
}

// Whether a sum is infinite, or is the NaN that this CPU gives for inf - inf. On x64 a NaN from the
// input has other bits, so missing values cost no retry.
INLINE ivec has_left_range(vec sum) {
  const vec invalid = constant(INFINITY) + constant(-INFINITY);
  return opaque(is_infinite(sum)) | ((ivec)sum == (ivec)invalid);
}

#endif
