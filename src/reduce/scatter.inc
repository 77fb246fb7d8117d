// The loop for rows in any order, whose states stay in memory.
#include "reduce/items.h"

INLINE void scatter_item(sd_family family, context *c, real *partial, uint32_t width, item in,
                         uint32_t lanes, bool anchors) {
  const state s = load_state(family, partial, width, lanes);
  put_state(family, c, partial, width, step(family, c, anchors ? anchor(family, s, in.x) : s, in),
            lanes);
}

INLINE void anchor_row(sd_family family, real *partial, const real *x, uint32_t columns) {
  for (uint32_t i = 0; i < columns; i += LANES) {
    store(partial + i, anchor(family, (state){{load(partial + i)}}, load(x + i)).plane[CENTRE]);
  }
}

// Folds rows from `row` on while their pieces have room. Returns the next row.
INLINE uint32_t scatter_rows(sd_family family, context *c, uint32_t width, bool is_narrow,
                             sd_slots slots, sd_rows rows, const int32_t *ids, uint32_t row,
                             uint32_t end) {
  const uint32_t vectors = plane_count(family) == 1 ? 4 : 1;
  const uint32_t whole =
      is_narrow || has_long_step(family) ? 0 : width / (vectors * LANES) * (vectors * LANES);
  slots.slot_pitch = plane_count(family) * width;
  for (; row < end; row++) {
    const int32_t slot = ids[row];
    if (RARELY(slot < 0)) continue;
    const uint32_t held = slots.held[slot];
    if (RARELY(held >= piece_rows(family, REAL_DTYPE))) break;
    slots.held[slot] = held + 1;
    if (family == ROWS) continue;
    real *partial = partial_at(&slots, (uint32_t)slot);
    const real *x = width >= WIDE ? rows.pointers[row] : (const real *)rows.values + row * width;
    if (is_light(family) && !is_narrow) {
      step_light_row(family, c, partial, x, width);
      continue;
    }
    const bool begins_piece = held == 0 || held == head_start(family, REAL_DTYPE);
    if (!is_narrow && has_plain_moments(family) && begins_piece)
      anchor_row(family, partial, x, whole);
    uint32_t column = 0;
    for (; column < whole; column += vectors * LANES) {
      UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
        const uint32_t at = column + v * LANES;
        scatter_item(family, c, partial + at, width,
                     item_at(family, &rows, x + at, row * width + at, row, LANES), LANES, false);
      }
    }
    for (; column < width; column += LANES) {
      const uint32_t lanes = min32(LANES, width - column);
      scatter_item(family, c, partial + column, width,
                   item_at(family, &rows, x + column, row * width + column, row, lanes), lanes,
                   true);
    }
  }
  return row;
}

INLINE uint32_t scatter_by_width(sd_family family, context *c, sd_slots *slots, const sd_rows *rows,
                                 const int32_t *ids, uint32_t row, uint32_t end) {
  const uint32_t width = family == ROWS ? 1 : slots->width;
  if (width == 1 && !is_rare(family))
    return scatter_rows(family, c, 1, true, *slots, *rows, ids, row, end);
  if (!has_long_step(family)) {
    if (width == 2) return scatter_rows(family, c, 2, true, *slots, *rows, ids, row, end);
    if (width == 3 && LANES == 4)
      return scatter_rows(family, c, 3, true, *slots, *rows, ids, row, end);
  }
  if (is_light(family)) {
    if (width == 4) return scatter_rows(family, c, 4, false, *slots, *rows, ids, row, end);
    if (width == 8) return scatter_rows(family, c, 8, false, *slots, *rows, ids, row, end);
  }
  return scatter_rows(family, c, width, false, *slots, *rows, ids, row, end);
}
