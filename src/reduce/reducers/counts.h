// The types that count values.
#ifndef SD_COUNTS_H
#define SD_COUNTS_H

#include "reduce/reducers/type.h"

// Every accumulator counts its rows, so this one needs no field.
INLINE state count_update(const options *o, state s, item in) { return s; }
INLINE vec count_result(reading *r, state s) { return r->present; }

static const accumulator_type COUNT_TYPE = {
    .traits = {.additive = true, .exact = true, .chains = 1, .kernels = KERNEL(SCATTER)},
    .update = count_update,
    .result = count_result,
};

// A tally counts for each cell, where a mask or a weight of 0 can leave out single values. Its
// first field stands in for the count of rows.
INLINE state tally(state s, ivec offered, ivec kept) {
  return (state){{s.field[0] + only(offered, constant(1)), s.field[1] + only(kept, constant(1))}};
}

INLINE state tally_update(const options *o, state s, item in) {
  return tally(s, ~in.absent, is_kept(o, in));
}

static const accumulator_type TALLY_TYPE = {
    .traits = {.fields = 2, .additive = true, .count_field = 1, .tallies = true, .chains = 1},
    .update = tally_update,
};

INLINE state weighted_tally_update(const options *o, state s, item in) {
  return tally(s, has_weight(o, in), is_kept_with_weight(o, in));
}

static const accumulator_type WEIGHTED_TALLY_TYPE = {
    .traits = {.fields = 2,
               .additive = true,
               .count_field = 1,
               .tallies = true,
               .takes_weights = true,
               .chains = 2,
               .kernels = KERNEL(WIDE) | KERNEL(NARROW) | KERNEL(SCATTER)},
    .update = weighted_tally_update,
};

#endif
