// The general kernel: one run after another, a vector of columns at a time. It takes any type,
// width and mask, and is also the fastest way through short runs of narrow rows.
#include "reduce/kernels/items.h"

INLINE uint32_t fold_general(const accumulator_type *type, sd_states states, sd_rows rows,
                             sd_runs runs, uint32_t run) {
  const options o = options_of(states.of);
  // It leaves long runs to the narrow kernel, where that can take them.
  const bool only_short =
      type->traits.kernels & KERNEL(NARROW) && !rows.flags && states.width < SD_WIDE_COLUMNS;
  for (; run < runs.count; run++) {
    const uint32_t first = runs.bounds[run];
    const uint32_t end = runs.bounds[run + 1];
    const int32_t group = runs.groups ? runs.groups[run] : (int32_t)run;
    if (group < 0 || first == end) continue;
    const uint32_t held = states.held[group] + (end - first);
    if ((only_short && end - first >= SD_SHORT_ROWS) || held > summation_block(&type->traits))
      break;
    states.held[group] = held;
    real *partial = partial_at(&states, (uint32_t)group);
    for (uint32_t column = 0; type->traits.fields && column < states.width; column += LANES) {
      const uint32_t lanes = min32(LANES, states.width - column);
      state s = load_state(type, partial + column, states.field_pitch, lanes);
      for (uint32_t row = first, element = first * states.width + column; row < end;
           row++, element += states.width) {
        item in = dense_item(type, &rows, element, row, lanes);
        if (RARELY(rows.flags)) in.absent = ~(vabs(load((const real *)rows.flags + element)) > 0);
        s = type->update(&o, type->traits.count_field ? s : ensure_centre(type, s, in), in);
      }
      store_state(type, partial + column, states.field_pitch, s, lanes);
    }
  }
  return run;
}
