// From states to results, and the merge of two totals.
#ifndef SD_FINISH_H
#define SD_FINISH_H

#include "reduce/kernels/items.h"

// The result of an empty group, as a vector. Its imaginary part is 0, unless it is NaN.
INLINE vec empty_result(const sd_finishing *how, double value) {
  const vec all = splat((real)value);
  return how->complex && !isnan(value) ? only(real_parts(), all) : all;
}

INLINE reading reading_of(const sd_finishing *how) {
  return (reading){.correction = splat((real)how->correction),
                   .least = splat(BY_DTYPE(0x1p-110, 0x1p-1000)),
                   .sign = sign_if(how->reducer->reversed),
                   .averages = how->reducer->averages,
                   .takes_root = how->reducer->takes_root,
                   .complex = how->complex,
                   .has_centre = LANES == 2 && how->centre};
}

INLINE uint32_t flags_of(const reading *r) {
  return (any(r->overflow) ? OVERFLOWED : 0) | (any(r->underflow) ? UNDERFLOWED : 0);
}

INLINE uint32_t finish_cells(const accumulator_type *type, sd_finishing how, real *out) {
  const vec of_nothing = empty_result(&how, how.output->of_nothing);
  const vec of_missing = empty_result(&how, how.output->of_missing);
  reading all = reading_of(&how);
  for (uint32_t at = 0; at < how.count; at += LANES) {
    const uint32_t lanes = min32(LANES, how.count - at);
    reading r = all;
    r.rows = load((const real *)how.rows + at);
    r.present = load((const real *)how.present + at);
    if (r.has_centre) r.centre = load_lanes((const real *)how.centre + at, lanes);
    state s = {0};
    if (type->traits.fields)
      s = load_state(type, (const real *)how.fields.at + at, how.fields.stride, lanes);
    const vec value = type->result(&r, s);
    store_lanes(out + at, pick(r.rows == 0, of_nothing, pick(r.present == 0, of_missing, value)),
                lanes);
    all.overflow |= r.overflow & first_lanes((int32_t)lanes);
    all.underflow |= r.underflow & first_lanes((int32_t)lanes);
  }
  return flags_of(&all);
}

INLINE void merge_cells(const accumulator_type *type, options o, sd_fields earlier, sd_fields later,
                        sd_fields out, uint32_t cells) {
  for (uint32_t i = 0; i < cells; i += LANES) {
    const uint32_t lanes = min32(LANES, cells - i);
    const state a = load_state(type, (real *)earlier.at + i, earlier.stride, lanes);
    const state b = load_state(type, (real *)later.at + i, later.stride, lanes);
    store_state(type, (real *)out.at + i, out.stride,
                type->traits.shifted ? merge_at_mean(&o, a, b) : merge(type, &o, a, b), lanes);
  }
}

#endif
