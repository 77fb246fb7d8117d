// The kernel for one long run of narrow rows. Several states, the chains, take the vectors in turn,
// so that no update waits for the one before it. They are merged after each inner block.
#include "reduce/kernels/items.h"

INLINE state merge_lanes(const accumulator_type *type, const options *o, state s, bool halves) {
  state other = {0};
  UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++)
    other.field[f] = halves ? swap_halves(s.field[f]) : swap_words(s.field[f]);
  return merge(type, o, s, other);
}

// Updates each chain in turn with a whole vector, for as long as all get one. Returns the next row.
INLINE uint32_t update_chains(const accumulator_type *type, const options *o, state *s, slice in) {
  const uint32_t chains = type->traits.chains;
  const uint32_t together = rows_per_vector(LANES, in.width);
  uint32_t row = in.first;
  for (uint32_t element = row * in.width + in.column; row + chains * together <= in.end;) {
    UNROLLED_FOR (uint32_t i = 0; i < chains;
                  i++, row += together, element += together * in.width) {
      s[i] = type->update(o, s[i], packed_item(type, in.rows, element, row, together));
      // Two chains share their MOVED field, which saves registers.
      if (type->traits.shifted) s[i ^ 1].field[MOVED] = s[i].field[MOVED];
    }
  }
  return row;
}

// The slice must hold a whole number of vectors.
INLINE state fold_inner_block(const accumulator_type *type, const options *o, state seed,
                              slice in) {
  const uint32_t chains = type->traits.chains;
  const uint32_t together = rows_per_vector(LANES, in.width);
  state s[MAX_CHAINS];
  UNROLLED_FOR (uint32_t i = 0; i < chains; i++) s[i] = seed;
  for (uint32_t row = chains > 1 ? update_chains(type, o, s, in) : in.first; row < in.end;
       row += together)
    s[0] = type->update(o, s[0],
                        packed_item(type, in.rows, row * in.width + in.column, row, together));
  UNROLLED_FOR (uint32_t i = 1; i < chains; i++) s[0] = merge(type, o, s[0], s[i]);
  if (together > 1) s[0] = merge_lanes(type, o, s[0], true);
  if (LANES == 4 && together == 4) s[0] = merge_lanes(type, o, s[0], false);
  return s[0];
}

// At a ragged edge, the lanes past the last column mean nothing.
INLINE bool any_column(ivec where, slice in) {
  return any(where & first_lanes((int32_t)min32(in.width - in.column, LANES)));
}

INLINE state fold_inner_blocks(const accumulator_type *type, const options *o, state s, slice in) {
  const uint32_t most = inner_block_rows(&type->traits, LANES, in.width);
  state seed = identity(type);
  if (type->traits.shifted) seed.field[CENTRE] = s.field[CENTRE];
  for (slice block = in; block.first < in.end; block.first += most) {
    block.end = block.first + part_size(in.end, block.first, most);
    // Few blocks of a long run hold a new extreme. A plain maximum is quicker, and skips the rest.
    if (type->traits.position_field && block.first - in.first > 2 * most) {
      const vec peak =
          fold_inner_block(&EXTREME_TYPE, o, identity(&EXTREME_TYPE), block).field[PEAK];
      if (!any_column(~(peak <= s.field[PEAK]), in)) continue;
    }
    s = merge(type, o, s, fold_inner_block(type, o, seed, block));
  }
  return s;
}

// Repeats the first row of a vector that holds several.
INLINE vec in_every_row(vec x, uint32_t width) {
  return width == 1 ? splat(x[0]) : (width == 2 && LANES == 4 ? low_twice(x) : x);
}

// The one centre of all the chains' moments: that of `s`, or else the first value that is there.
INLINE vec shared_centre(const accumulator_type *type, state s, slice in) {
  const uint32_t lanes = min32(LANES, in.width - in.column);
  for (uint32_t row = in.first; row < in.end && any_column(is_nan(s.field[CENTRE]), in); row++)
    s = ensure_centre(type, s, dense_item(type, in.rows, row * in.width + in.column, row, lanes));
  return in_every_row(s.field[CENTRE], in.width);
}

// Moments that start `afresh` have no centre that is known to be good. They take the mean of a few
// rows, and if the rest prove to lie far from it, they begin again from the mean of all.
INLINE state fold_centred(const accumulator_type *type, const options *o, state s, slice in,
                          bool afresh) {
  slice part = in;
  if (afresh) part.end = in.first + part_size(in.end, in.first, SD_SHORT_ROWS);
  for (;; part.end = in.end) {
    const state folded = fold_inner_blocks(type, o, s, part);
    if (!afresh) return folded;
    const vec samples =
        type->traits.count_field ? folded.field[SAMPLES] : splat((real)(part.end - in.first));
    if (part.end == in.end && !any_column(is_off_centre(folded, samples), in)) return folded;
    s.field[CENTRE] = in_every_row(mean_of(folded, samples), in.width);
    afresh = part.end != in.end;
  }
}

INLINE uint32_t fold_narrow(const accumulator_type *type, sd_states states, sd_rows rows,
                            sd_runs runs, uint32_t run) {
  const uint32_t first = runs.bounds[0], end = runs.bounds[1], group = *runs.groups;
  const options o = options_of(states.of);
  const uint32_t width = states.width;
  const uint32_t together = rows_per_vector(LANES, width);
  real *partial = partial_at(&states, group);
  // The centre of a state with a large total is already the mean of that.
  const double *total = type->traits.shifted ? total_at(&states, group) : NULL;
  const bool afresh = type->traits.shifted && !rows_held(&states, group) &&
                      (type->traits.count_field || !total || 4 * *total < end - first);
  for (uint32_t column = 0; column < width; column += LANES) {
    const uint32_t lanes = min32(LANES, width - column);
    state s = ensure_centre(type, load_state(type, partial + column, states.field_pitch, lanes),
                            dense_item(type, &rows, first * width + column, first, lanes));
    slice in = {.rows = &rows, .width = width, .column = column, .first = first, .end = first};
    if (end - first >= SD_SHORT_ROWS) {
      // A whole vector at a ragged edge reaches into the next row, so the last row goes by itself.
      in.end = together > 1 ? end - ((end - first) & (together - 1)) : end - (lanes < LANES);
      if (type->traits.shifted) s.field[CENTRE] = shared_centre(type, s, in);
      s = fold_centred(type, &o, s, in, afresh);
    }
    for (uint32_t row = in.end; row < end; row++)
      s = type->update(&o, s, dense_item(type, &rows, row * width + column, row, lanes));
    store_state(type, partial + column, states.field_pitch, s, lanes);
  }
  return 1;
}
