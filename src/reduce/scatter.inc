// The loops for rows in any order, whose states stay in memory.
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

// Folds rows from `row` on while their pieces have room. Returns the next row. `vectors` is how
// many a row takes, or 0 for a loop that takes any number.
INLINE uint32_t scatter_rows(sd_family family, context *c, uint32_t width, uint32_t vectors,
                             sd_slots slots, sd_rows rows, const int32_t *ids, uint32_t row,
                             uint32_t end) {
  const bool is_narrow = vectors > 0;
  const uint32_t whole = is_narrow || has_long_step(family) ? 0 : width / LANES * LANES;
  slots.slot_pitch = plane_count(family) * width;
  for (; row < end; row++) {
    const int32_t slot = ids[row];
    if (RARELY(slot < 0)) continue;
    const uint32_t held = slots.held[slot];
    if (RARELY(held >= piece_rows(family, REAL_DTYPE))) break;
    slots.held[slot] = held + 1;
    if (family == ROWS) continue;
    real *partial = partial_at(&slots, (uint32_t)slot);
    const real *x =
        !is_narrow && width >= WIDE ? rows.pointers[row] : (const real *)rows.values + row * width;
    if (is_light(family) && vectors != 1) {
      // Beside rows of two cache lines or more, a later row's slot is on its way meanwhile.
      const bool touches = !is_narrow && width >= 8 * LANES;
      const int32_t later = touches ? ids[min32(row + 8, end - 1)] : slot;
      step_and_touch(family, c, partial, x, width, is_narrow ? vectors - 1 : (width - 1) / LANES,
                     touches, partial_at(&slots, later < 0 ? 0 : (uint32_t)later));
      continue;
    }
    const bool begins_piece = held == 0 || held == head_start(family, REAL_DTYPE);
    if (!is_narrow && has_plain_moments(family) && begins_piece)
      anchor_row(family, partial, x, whole);
    uint32_t column = 0;
    for (; column < whole; column += LANES) {
      scatter_item(family, c, partial + column, width,
                   item_at(family, &rows, x + column, row * width + column, row, LANES), LANES,
                   false);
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
#define SCATTER(width, vectors)                                                                    \
  scatter_rows(family, c, width, vectors, *slots, *rows, ids, row, end)
  if (width == 1 && !is_rare(family)) return SCATTER(1, 1);
  if (width == 2 && !has_long_step(family)) return SCATTER(2, 1);
  if (width == 3 && !has_long_step(family) && LANES == 4) return SCATTER(3, 1);
  if (width == 4 && is_light(family) && LANES == 4) return SCATTER(4, 1);
  if (width == 2 * LANES && is_light(family)) return SCATTER(2 * LANES, 2);
  UNROLLED_FOR (uint32_t vectors = 2; vectors <= 3; vectors++) {
    if (is_light(family) && width <= vectors * LANES) return SCATTER(width, vectors);
  }
  return SCATTER(width, 0);
#undef SCATTER
}

// A float32 sum of one column has a total that is one vector, its rows and its sum. Adding to that
// is cheaper than keeping count of a piece.
NOINLINE void scatter_to_totals(const sd_slots *slots, const real *x, const int32_t *ids,
                                uint32_t count) {
  const f64x2 one = (f64x2)wasm_f64x2_splat(1 + sd_hidden_zero);
  f64x2 *totals = (f64x2 *)slots->totals;
  const bool skips = slots->skips_rows;
  const int32_t *end = ids + count;
  for (; end - ids >= 8 &&
         !(skips && wasm_i32x4_bitmask((v128_t)(load_i32(ids) | load_i32(ids + 4))));
       ids += 8, x += 8) {
    UNROLLED_FOR (uint32_t i = 0; i < 8; i += 2) {
      const v128_t two = (v128_t)promote_low((f32x4)load_words(x + i, 2));
      f64x2 *first = totals + ids[i];
      f64x2 *second = totals + ids[i + 1];
      *first += (f64x2)wasm_i64x2_shuffle((v128_t)one, two, 0, 2);
      *second += (f64x2)wasm_i64x2_shuffle((v128_t)one, two, 1, 3);
    }
  }
  for (; ids != end; ids++, x++) {
    if (*ids >= 0) totals[*ids] += (f64x2){1, *x};
  }
}

// Whether none of LANES rows is a new extreme, or the first of its slot.
INLINE bool sets_no_record(const real *peaks, vec x, const int32_t *ids) {
  if (lane_bits(load_ints(ids))) return false;
  vec old;
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) old[i] = peaks[ids[i]];
  return !any((x > old) | ~(x > constant(-INFINITY)));
}

// Among a slot's many rows few set a record, and only those need be folded, or counted.
NOINLINE void scatter_records(sd_slots *slots, const real *x, const int32_t *ids, uint32_t count) {
  const context c = context_of(slots->of);
  real *peaks = slots->partials;
  for (uint32_t row = 0; row < count;) {
    while (row + LANES <= count &&
           sets_no_record(peaks, (vec)((ivec)load(x + row) ^ c.sign), ids + row))
      row += LANES;
    for (const uint32_t end = min32(row + LANES, count); row < end; row++) {
      if (ids[row] < 0) continue;
      peaks[ids[row]] = step_light(EXTREME, &c, splat(peaks[ids[row]]), splat(x[row]))[0];
      slots->held[ids[row]] = 1;
    }
  }
}
