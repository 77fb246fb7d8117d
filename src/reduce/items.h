// What the loops of one dtype share: finding a partial, loading an item, and stepping down columns.
#ifndef SD_ITEMS_H
#define SD_ITEMS_H

#include "reduce/families.h"

enum { SHORT_RUN = 16, ALONG_ROWS = 20, ABREAST_ROWS = 64, MAX_VECTORS = 8 };

INLINE real *partial_at(const sd_slots *slots, uint32_t slot) {
  return (real *)slots->partials + slot * slots->slot_pitch;
}

// Stores a state that has taken steps.
INLINE void put_state(sd_family family, context *c, real *at, uint32_t stride, state s,
                      uint32_t lanes) {
  heed_dip(family, c, s);
  store_state(family, at, stride, s, lanes);
}

// These have only the general loops.
INLINE bool is_rare(sd_family family) {
  return family == PRESENT_WEIGHTED_SUM || family == PRODUCT || family == COMPLEX_PRODUCT;
}

// A step that is long enough to keep the CPU busy gains nothing from unrolling.
INLINE bool has_long_step(sd_family family) { return family == EXP_SUM || is_rare(family); }

// How many states fill the registers.
INLINE uint32_t state_count(sd_family family) {
  if (has_long_step(family)) return 1;
  return plane_count(family) == 1 || family == MOMENTS ? 4 : 2;
}

// Whether a run's chains can begin alike, and be joined with no more care than a step takes.
INLINE bool folds_along(sd_family family) {
  return family != ROWS && !has_long_step(family) && family != QUICK_PRODUCT &&
         family != PRESENT_MOMENTS;
}

// The item whose values are at `x`. It is element `element` of a dense block, in row `row`.
INLINE item item_at(sd_family family, const sd_rows *rows, const real *x, uint32_t element,
                    uint32_t row, uint32_t lanes) {
  item in = {load_lanes(x, lanes)};
  if (is_weighted(family)) in.weight = load_lanes((const real *)rows->weights + element, lanes);
  if (family == ARG_EXTREME) in.position = (ivec)wasm_i32x4_splat(rows->positions[row]);
  return in;
}

INLINE item dense_item(sd_family family, const sd_rows *rows, uint32_t element, uint32_t row,
                       uint32_t lanes) {
  if (family == ROWS) return (item){0};
  return item_at(family, rows, (const real *)rows->values + element, element, row, lanes);
}

// A whole vector of a dense block, which holds `together` rows.
INLINE item packed_item(sd_family family, const sd_rows *rows, uint32_t element, uint32_t row,
                        uint32_t together) {
  item in = dense_item(family, rows, element, row, LANES);
  if (family == ARG_EXTREME) {
    // Word i takes the position of row i * together / 4.
    const u32x4 bytes = ((u32x4){0, 1, 2, 3} * together >> 2) * 0x04040404 + 0x03020100;
    in.position = (ivec)wasm_i8x16_swizzle(wasm_v128_load(rows->positions + row), (v128_t)bytes);
  }
  return in;
}

// Joins the lanes of each of LANES states, and gives each state a lane.
INLINE state join_runs(sd_family family, context *c, const state *runs) {
  state parts[LANES] = {0};
  UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) {
    vec planes[LANES];
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) planes[i] = runs[i].plane[p];
    transpose(planes);
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) parts[i].plane[p] = planes[i];
  }
  UNROLLED_FOR (uint32_t i = 1; i < LANES; i++) parts[0] = combine(family, c, parts[0], parts[i]);
  return parts[0];
}

INLINE vec step_light(sd_family family, const context *c, vec plane, vec x) {
  return step(family, c, (state){{plane}}, (item){x}).plane[0];
}

// Folds a row of 1 + `leading` vectors into a light family's partial, and if it `touches`, does so
// to as much of `ahead`. The fewer instructions there are to a cache line, the more lines are on
// their way at once.
INLINE void step_and_touch(sd_family family, const context *c, real *partial, const real *x,
                           uint32_t width, uint32_t leading, bool touches, const real *ahead) {
  if (touches) touch(ahead + width - 1);
  // The last vector ends with the row, so it is read before the others change.
  real *last = partial + width - LANES;
  const vec at_last = step_light(family, c, load(last), load(x + width - LANES));
  for (const real *end = x + leading / 4 * 4 * LANES; x != end;
       x += 4 * LANES, partial += 4 * LANES, ahead += 4 * LANES) {
    if (touches) touch(ahead);
    UNROLLED_FOR (uint32_t i = 0; i < 4 * LANES; i += LANES)
      store(partial + i, step_light(family, c, load(partial + i), load(x + i)));
  }
  if (touches) touch(ahead);
  UNROLLED_FOR (uint32_t i = 0; i < 3 * LANES; i += LANES) {
    if (i == leading % 4 * LANES) break;
    store(partial + i, step_light(family, c, load(partial + i), load(x + i)));
  }
  store(last, at_last);
}

INLINE void step_light_row(sd_family family, const context *c, real *partial, const real *x,
                           uint32_t width) {
  step_and_touch(family, c, partial, x, width, (width - 1) / LANES, false, partial);
}

#endif
