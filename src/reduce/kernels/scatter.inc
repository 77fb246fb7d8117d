// The kernels for rows in any order, whose states stay in memory.
#include "reduce/kernels/items.h"

INLINE void scatter_item(const accumulator_type *type, const options *o, real *partial,
                         uint32_t width, item in, uint32_t lanes, bool needs_centre) {
  const state s = load_state(type, partial, width, lanes);
  store_state(type, partial, width,
              type->update(o, needs_centre ? ensure_centre(type, s, in) : s, in), lanes);
}

// `vectors` is how many a row takes, or 0 for a loop that takes any number.
INLINE uint32_t scatter_rows(const accumulator_type *type, uint32_t width, uint32_t vectors,
                             sd_states states, sd_rows rows, sd_runs runs, uint32_t row) {
  const int32_t *ids = runs.groups;
  const uint32_t end = runs.count;
  const sd_traits *traits = &type->traits;
  const options o = options_of(states.of);
  const bool needs_centre = traits->shifted && !traits->count_field;
  const uint32_t whole = vectors || traits->chains == 1 ? 0 : width / LANES * LANES;
  states.group_pitch = traits->fields * width;
  for (; row < end; row++) {
    const int32_t group = ids[row];
    if (RARELY(group < 0)) continue;
    const uint32_t held = states.held[group];
    if (RARELY(held >= summation_block(traits))) break;
    states.held[group] = held + 1;
    if (!traits->fields) continue;
    real *partial = partial_at(&states, (uint32_t)group);
    const real *x = !vectors && width >= SD_WIDE_COLUMNS ? rows.pointers[row]
                                                         : (const real *)rows.values + row * width;
    if (traits->fields == 1 && vectors != 1) {
      // Rows of two cache lines or more prefetch the state of the row 8 further on.
      const bool prefetches = !vectors && width >= 8 * LANES;
      const int32_t later = prefetches ? ids[min32(row + 8, end - 1)] : group;
      update_and_prefetch(type, &o, partial, x, width, vectors ? vectors - 1 : (width - 1) / LANES,
                          prefetches, partial_at(&states, later < 0 ? 0 : (uint32_t)later));
      continue;
    }
    const bool begins_block = held == 0 || held == head_start(traits);
    for (uint32_t i = 0; needs_centre && begins_block && i < whole; i += LANES)
      store(partial + i, ensure_centre(type, (state){{load(partial + i)}}, (item){.x = load(x + i)})
                             .field[CENTRE]);
    uint32_t column = 0;
    for (; column < whole; column += LANES)
      scatter_item(type, &o, partial + column, width,
                   item_at(type, &rows, x + column, row * width + column, row, LANES), LANES,
                   false);
    for (; column < width; column += LANES) {
      const uint32_t lanes = min32(LANES, width - column);
      scatter_item(type, &o, partial + column, width,
                   item_at(type, &rows, x + column, row * width + column, row, lanes), lanes,
                   needs_centre);
    }
  }
  return row;
}

// The narrowest rows have loops of their own, if the type's update is short enough for that to pay.
// A type with one chain has a long update.
INLINE uint32_t fold_scatter(const accumulator_type *type, sd_states states, sd_rows rows,
                             sd_runs runs, uint32_t row) {
  const uint32_t width = type->traits.fields ? states.width : 1;
  const bool quick = type->traits.chains == MAX_CHAINS || type->traits.fields == 1;
#define SCATTER(width, vectors) scatter_rows(type, width, vectors, states, rows, runs, row)
  if (width == 1 && (type->traits.chains > 1 || type->traits.fields <= 1)) return SCATTER(1, 1);
  if (quick && width == 2) return SCATTER(2, 1);
  if (quick && LANES == 4 && width == 3) return SCATTER(3, 1);
  if (type->traits.fields == 1 && width <= 2 * LANES)
    return LANES == 4 && width == 4 ? SCATTER(4, 1) : SCATTER(width, 2);
  return SCATTER(width, 0);
#undef SCATTER
}

// Adds float32 values of one column straight to their groups' totals, which are (rows, sum). One
// addition of two float64 lanes is cheaper than keeping count of a summation block.
INLINE uint32_t fold_scatter_totals(const accumulator_type *type, sd_states states, sd_rows rows,
                                    sd_runs runs, uint32_t row) {
  const float *x = (const float *)rows.values + row;
  const int32_t *ids = runs.groups + row, *end = runs.groups + runs.count;
  const v128_t one = wasm_f64x2_splat(1 + sd_hidden_zero);
  f64x2 *pairs = (f64x2 *)states.totals;
  for (; end - ids >= 8 &&
         !(runs.skips && wasm_i32x4_bitmask((v128_t)(load_i32(ids) | load_i32(ids + 4))));
       ids += 8, x += 8) {
    UNROLLED_FOR (uint32_t i = 0; i < 8; i += 2) {
      const v128_t two = (v128_t)promote_low((f32x4)load_words(x + i, 2));
      f64x2 *first = pairs + ids[i];
      f64x2 *second = pairs + ids[i + 1];
      *first += (f64x2)wasm_i64x2_shuffle(one, two, 0, 2);
      *second += (f64x2)wasm_i64x2_shuffle(one, two, 1, 3);
    }
  }
  for (; ids != end; ids++, x++) {
    if (*ids >= 0) pairs[*ids] += (f64x2){1, *x};
  }
  return runs.count;
}
