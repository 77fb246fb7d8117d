// The loop for one run of narrow rows: interleaved chains of rows, several rows a vector if they
// fit.
#include "reduce/items.h"

INLINE uint32_t rows_per_vector(uint32_t width) { return width <= 2 ? LANES >> (width - 1) : 1; }

// Chains are combined after a lap of 64 steps, so a partial that holds 48 laps is still no more
// than a piece of additions deep. Moments take fewer, since they all keep one centre.
INLINE uint32_t lap_rows(sd_family family, uint32_t width) {
  return 64 * state_count(family) * rows_per_vector(width);
}
INLINE uint32_t laps_per_piece(sd_family family) {
  return family == STATISTICS ? 8 : (has_moments(family) ? 4 : 48);
}

INLINE state combine_lanes(sd_family family, context *c, state s, bool halves) {
  state other = {0};
  UNROLLED_FOR (uint32_t p = 0; p < MAX_PLANES; p++) {
    other.plane[p] = halves ? swap_halves(s.plane[p]) : swap_words(s.plane[p]);
  }
  return combine(family, c, s, other);
}

// Steps each chain in turn with a whole vector, for as long as all get one. Returns the next row.
INLINE uint32_t step_chains(sd_family family, const context *c, state *s, const sd_rows *rows,
                            uint32_t width, uint32_t column, uint32_t row, uint32_t end) {
  const uint32_t chains = state_count(family);
  const uint32_t together = rows_per_vector(width);
  for (uint32_t element = row * width + column; row + chains * together <= end;) {
    UNROLLED_FOR (uint32_t i = 0; i < chains; i++, row += together, element += together * width) {
      s[i] = step(family, c, s[i], packed_item(family, rows, element, row, together));
      // One register serves two chains.
      if (family == MOMENTS) s[i ^ 1].plane[MOVED] = s[i].plane[MOVED];
    }
  }
  return row;
}

// Folds whole vectors from rows `first` to `end`, which hold a whole number of them.
INLINE state fold_chains(sd_family family, context *c, state seed, const sd_rows *rows,
                         uint32_t width, uint32_t column, uint32_t first, uint32_t end) {
  const uint32_t chains = state_count(family);
  const uint32_t together = rows_per_vector(width);
  state s[4];
  UNROLLED_FOR (uint32_t i = 0; i < chains; i++) s[i] = seed;
  uint32_t row = chains > 1 ? step_chains(family, c, s, rows, width, column, first, end) : first;
  for (; row < end; row += together) {
    s[0] = step(family, c, s[0], packed_item(family, rows, row * width + column, row, together));
  }
  UNROLLED_FOR (uint32_t i = 1; i < chains; i++) s[0] = combine(family, c, s[0], s[i]);
  if (together > 1) s[0] = combine_lanes(family, c, s[0], true);
  if (LANES == 4 && together == 4) s[0] = combine_lanes(family, c, s[0], false);
  return s[0];
}

// Gives the chains' moments one centre: that of `s`, or else the first value that is there.
INLINE vec shared_centre(sd_family family, state s, const sd_rows *rows, uint32_t width,
                         uint32_t column, uint32_t first, uint32_t end) {
  const uint32_t lanes = min32(LANES, width - column);
  for (uint32_t row = first; row < end && any(is_nan(s.plane[CENTRE])); row++) {
    s = anchor(family, s, dense_item(family, rows, row * width + column, row, lanes).x);
  }
  const vec centre = s.plane[CENTRE];
  if (width > 2) return centre;
  return width == 1 ? splat(centre[0]) : (LANES == 4 ? low_twice(centre) : centre);
}

// At a ragged edge, the lanes past the last of `columns` mean nothing.
INLINE bool any_column(ivec where, uint32_t columns) {
  return any(where & first_lanes((int32_t)min32(columns, LANES)));
}

INLINE state fold_laps(sd_family family, context *c, state s, const sd_rows *rows, uint32_t width,
                       uint32_t column, uint32_t first, uint32_t end) {
  state seed = identity(family);
  if (has_moments(family)) seed.plane[CENTRE] = s.plane[CENTRE];
  for (uint32_t row = first; row < end; row += lap_rows(family, width)) {
    const uint32_t stop = row + part_size(end, row, lap_rows(family, width));
    // Few laps of a long run hold a new extreme, and its value is much cheaper than its position.
    if (family == ARG_EXTREME && row - first > 2 * lap_rows(family, width)) {
      const vec peak =
          fold_chains(EXTREME, c, identity(EXTREME), rows, width, column, row, stop).plane[PEAK];
      if (!any_column(~(peak <= s.plane[PEAK]), width - column)) continue;
    }
    s = combine(family, c, s, fold_chains(family, c, seed, rows, width, column, row, stop));
  }
  return s;
}

// Moments `afresh` have no centre that is known to be good. They take the mean of a few rows, and
// if the rest prove to lie far from it, begin again from the mean of all.
INLINE state fold_centred(sd_family family, context *c, state s, const sd_rows *rows,
                          uint32_t width, uint32_t column, uint32_t first, uint32_t end,
                          bool afresh) {
  uint32_t stop = afresh ? first + part_size(end, first, SHORT_RUN) : end;
  for (;; stop = end) {
    const state folded = fold_laps(family, c, s, rows, width, column, first, stop);
    if (!afresh) return folded;
    const vec samples =
        has_plain_moments(family) ? splat((real)(stop - first)) : folded.plane[SAMPLES];
    if (stop == end && !any_column(is_off_centre(folded, samples), width - column)) return folded;
    s.plane[CENTRE] = mean_of(folded, samples);
    afresh = stop != end;
  }
}

INLINE state fold_singly(sd_family family, context *c, state s, const sd_rows *rows, uint32_t width,
                         uint32_t column, uint32_t lanes, uint32_t first, uint32_t end) {
  for (uint32_t row = first; row < end; row++) {
    s = step(family, c, s, dense_item(family, rows, row * width + column, row, lanes));
  }
  return s;
}

// The state with which a run that is not empty begins.
INLINE state resume(sd_family family, const sd_slots *slots, const real *partial,
                    const sd_rows *rows, uint32_t column, uint32_t lanes, uint32_t first) {
  return anchor(family, load_state(family, partial + column, slots->plane_pitch, lanes),
                dense_item(family, rows, first * slots->width + column, first, lanes).x);
}

// Combining chains may need the exponent that a partial of QUICK_PRODUCT lacks.
INLINE void keep_exponent(context *c, sd_slots *slots, uint32_t slot, uint32_t column,
                          uint32_t lanes, uint32_t rows, vec exponent) {
  if (!any(exponent != 0)) return;
  if (rows <= PRODUCT_PIECE) {
    c->overflow = mask_of(true);
    return;
  }
  real *at = (real *)sd_open_total(slots, slot) + 1 + EXPONENT * slots->width + column;
  store_lanes(at, load_lanes(at, lanes) + exponent, lanes);
}

INLINE void fold_narrow(sd_family family, context *c, sd_slots *slots, sd_rows rows, uint32_t slot,
                        uint32_t first, uint32_t end) {
  const uint32_t width = slots->width;
  const uint32_t together = rows_per_vector(width);
  real *partial = partial_at(slots, slot);
  for (uint32_t column = 0; column < width; column += LANES) {
    const uint32_t lanes = min32(LANES, width - column);
    state s = resume(family, slots, partial, &rows, column, lanes, first);
    uint32_t chained = first;
    if (end - first >= SHORT_RUN) {
      // A whole vector at a ragged edge reaches into the next row, so the last row goes singly.
      chained = together > 1 ? end - ((end - first) & (together - 1)) : end - (lanes < LANES);
      bool afresh = false;
      if (has_moments(family)) {
        const double *total = total_at(slots, slot);
        const bool knows_mean = has_plain_moments(family) && total && 4 * *total >= end - first;
        afresh = !rows_held(slots, slot) && !knows_mean;
        s.plane[CENTRE] = shared_centre(family, s, &rows, width, column, first, chained);
      }
      s = fold_centred(family, c, s, &rows, width, column, first, chained, afresh);
    }
    if (family == QUICK_PRODUCT)
      keep_exponent(c, slots, slot, column, lanes, end - first, s.plane[EXPONENT]);
    s = fold_singly(family, c, s, &rows, width, column, lanes, chained, end);
    put_state(family, c, partial + column, slots->plane_pitch, s, lanes);
  }
}
