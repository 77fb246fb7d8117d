// What the kernels share: finding a partial state, loading an item, and going along a row.
#ifndef SD_ITEMS_H
#define SD_ITEMS_H

#include "reduce/reducers/counts.h"
#include "reduce/reducers/exponents.h"
#include "reduce/reducers/moments.h"
#include "reduce/reducers/picks.h"

// Some rows of a block, at the vector of columns that starts at `column`.
typedef struct {
  const sd_rows *rows;
  uint32_t width, column;
  uint32_t first, end;
} slice;

INLINE real *partial_at(const sd_states *states, uint32_t group) {
  return (real *)states->partials + group * states->group_pitch;
}

// The item whose values are at `x`. It is element `element` of a dense block, in row `row`.
INLINE item item_at(const accumulator_type *type, const sd_rows *rows, const real *x,
                    uint32_t element, uint32_t row, uint32_t lanes) {
  item in = {.x = load_lanes(x, lanes)};
  if (type->traits.takes_weights) in.weight = load((const real *)rows->weights + element);
  if (type->traits.position_field) in.position = (ivec)wasm_i32x4_splat(rows->positions[row]);
  return in;
}

INLINE item dense_item(const accumulator_type *type, const sd_rows *rows, uint32_t element,
                       uint32_t row, uint32_t lanes) {
  return item_at(type, rows, (const real *)rows->values + element, element, row, lanes);
}

// A whole vector of a dense block, which holds `together` rows.
INLINE item packed_item(const accumulator_type *type, const sd_rows *rows, uint32_t element,
                        uint32_t row, uint32_t together) {
  item in = dense_item(type, rows, element, row, LANES);
  if (type->traits.position_field) {
    // Word i takes the position of row i * together / 4.
    const u32x4 bytes = ((u32x4){0, 1, 2, 3} * together >> 2) * 0x04040404 + 0x03020100;
    in.position = (ivec)wasm_i8x16_swizzle(wasm_v128_load(rows->positions + row), (v128_t)bytes);
  }
  return in;
}

// For a type with a single field.
INLINE vec update_field(const accumulator_type *type, const options *o, vec field, vec x) {
  return type->update(o, (state){{field}}, (item){.x = x}).field[0];
}

// Folds a row of 1 + `leading` vectors into a single-field state, and prefetches as much of `ahead`
// if it `prefetches`. It is unrolled, so that the CPU has many cache misses in flight.
INLINE void update_and_prefetch(const accumulator_type *type, const options *o, real *partial,
                                const real *x, uint32_t width, uint32_t leading, bool prefetches,
                                const real *ahead) {
  if (prefetches) prefetch_line(ahead + width - 1);
  // The last vector ends with the row, so it is read before the others change.
  real *last = partial + width - LANES;
  const vec at_last = update_field(type, o, load(last), load(x + width - LANES));
  for (const real *end = x + leading / 4 * 4 * LANES; x != end;
       x += 4 * LANES, partial += 4 * LANES, ahead += 4 * LANES) {
    if (prefetches) prefetch_line(ahead);
    UNROLLED_FOR (uint32_t i = 0; i < 4 * LANES; i += LANES)
      store(partial + i, update_field(type, o, load(partial + i), load(x + i)));
  }
  if (prefetches) prefetch_line(ahead);
  UNROLLED_FOR (uint32_t i = 0; i < 3 * LANES; i += LANES) {
    if (i < leading % 4 * LANES)
      store(partial + i, update_field(type, o, load(partial + i), load(x + i)));
  }
  store(last, at_last);
}

INLINE void update_row(const accumulator_type *type, const options *o, real *partial, const real *x,
                       uint32_t width) {
  update_and_prefetch(type, o, partial, x, width, (width - 1) / LANES, false, partial);
}

#endif
