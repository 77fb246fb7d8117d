// The loops for one run of wide rows: a few vectors of columns stay in registers down the rows.
#include "reduce/items.h"

// A light step would wait for the one before it, were it alone.
INLINE uint32_t least_vectors(sd_family family) { return is_light(family) ? 4 : 1; }

// Where the states of some columns are.
typedef struct {
  real *at;
  uint32_t plane_pitch;
} plane_set;

INLINE void fold_columns(sd_family family, uint32_t vectors, context *c, const sd_slots *slots,
                         plane_set from, real *partial, uint32_t column, const sd_rows *rows,
                         uint32_t first, uint32_t end) {
  state s[MAX_VECTORS];
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
    s[v] = anchor(family, load_state(family, from.at + v * LANES, from.plane_pitch, LANES),
                  load((const real *)rows->pointers[first] + column + v * LANES));
  }
  for (uint32_t row = first; row < end; row++) {
    const real *x = (const real *)rows->pointers[row] + column;
    UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
      const uint32_t element = row * slots->width + column + v * LANES;
      s[v] = step(family, c, s[v], item_at(family, rows, x + v * LANES, element, row, LANES));
    }
  }
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
    put_state(family, c, partial + column + v * LANES, slots->plane_pitch, s[v], LANES);
  }
}

// Folds a row of each strand by itself, and then joins that to the state, but for the `done` lanes.
INLINE void fold_strand_vector(sd_family family, context *c, real *partial, uint32_t plane_pitch,
                               const real *const *x, int32_t at, ivec done) {
  const state before =
      anchor(family, load_state(family, partial + at, plane_pitch, LANES), load(x[0] + at));
  // Adding to -0 costs nothing.
  state s = {{family == SUM ? splat(-(real)0) : before.plane[0], splat(-(real)0), splat(-(real)0)}};
  UNROLLED_FOR (uint32_t i = 0; i < strand_count(family); i++)
    s = step(family, c, s, (item){load(x[i] + at)});
  UNROLLED_FOR (uint32_t p = family != SUM; p < plane_count(family); p++)
    s.plane[p] = only(~done, s.plane[p]);
  store_state(family, partial + at, plane_pitch,
              family == EXTREME ? s : combine(family, &(context){0}, before, s), LANES);
}

INLINE void fold_strands(sd_family family, context *c, const sd_slots *slots, real *partial,
                         const void *const *rows) {
  const uint32_t span = least_vectors(family) * LANES;
  const int32_t rest = (int32_t)(slots->width % span);
  const real *x[MAX_STRANDS];
  UNROLLED_FOR (uint32_t i = 0; i < strand_count(family); i++) x[i] = rows[i];
  for (const real *end = partial + slots->width - rest; partial != end; partial += span) {
    UNROLLED_FOR (uint32_t at = 0; at < span; at += LANES)
      fold_strand_vector(family, c, partial, slots->plane_pitch, x, (int32_t)at, mask_of(false));
    UNROLLED_FOR (uint32_t i = 0; i < strand_count(family); i++) x[i] += span;
  }
  // The last vector ends with the row.
  for (int32_t next = 0; next < rest; next += LANES) {
    const int32_t at = next + LANES <= rest ? next : rest - LANES;
    fold_strand_vector(family, c, partial, slots->plane_pitch, x, at, first_lanes(next - at));
  }
}

INLINE void fold_wide(sd_family family, context *c, sd_slots slots, sd_rows rows, uint32_t slot,
                      uint32_t first, uint32_t end) {
  const uint32_t width = slots.width;
  real *partial = partial_at(&slots, slot);
  if (takes_strands(family, &rows)) {
    for (uint32_t row = first; row < end; row += strand_count(family))
      fold_strands(family, c, &slots, partial, rows.pointers + row);
    return;
  }
  if (is_light(family) && rows.uncached && width > 8 * LANES) {
    for (uint32_t row = first; row < end; row++)
      step_light_row(family, c, partial, rows.pointers[row], width);
    return;
  }
  // Each state of the moments has a centre of its own.
  const uint32_t most = family == SUM ? MAX_VECTORS : (family == MOMENTS ? 2 : state_count(family));
  const uint32_t span = least_vectors(family) * LANES;
  // The last pass ends with the row. It goes over some columns again, from their states as they
  // were.
  ALIGNED real last[MAX_PLANES * LANES];
  UNROLLED_FOR (uint32_t i = 0; i < plane_count(family); i++) {
    if (width % span == 0) break;
    UNROLLED_FOR (uint32_t at = 0; at < span; at += LANES)
      store(last + i * span + at, load(partial + i * slots.plane_pitch + width - span + at));
  }
  uint32_t column = 0;
  for (; most * LANES > span && column + most * LANES <= width; column += most * LANES) {
    fold_columns(family, most, c, &slots, (plane_set){partial + column, slots.plane_pitch}, partial,
                 column, &rows, first, end);
  }
  for (; column < width; column += span) {
    const plane_set from = column + span <= width ? (plane_set){partial + column, slots.plane_pitch}
                                                  : (plane_set){last, span};
    fold_columns(family, least_vectors(family), c, &slots, from, partial,
                 min32(column, width - span), &rows, first, end);
  }
}
