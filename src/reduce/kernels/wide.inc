// The kernels for one run of wide rows.
#include "reduce/kernels/items.h"

// A single field takes several vectors at a time, or each update would wait for the one before it.
INLINE uint32_t least_vectors(const accumulator_type *type) {
  return type->traits.fields == 1 ? SD_PASS_VECTORS : 1;
}

// Keeps `vectors` vectors of columns in registers down the one run. Their states begin as `from`.
INLINE void fold_columns(const accumulator_type *type, uint32_t vectors, const sd_states *states,
                         sd_fields from, slice in, real *partial) {
  const sd_rows *rows = in.rows;
  const uint32_t first = in.first, end = in.end, column = in.column;
  const options o = options_of(states->of);
  state s[SD_PASS_VECTORS];
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
    s[v] =
        ensure_centre(type, load_state(type, (const real *)from.at + v * LANES, from.stride, LANES),
                      (item){.x = load((const real *)rows->pointers[first] + column + v * LANES)});
  }
  for (uint32_t row = first; row < end; row++) {
    const real *x = (const real *)rows->pointers[row] + column;
    UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
      const uint32_t element = row * states->width + column + v * LANES;
      s[v] = type->update(&o, s[v], item_at(type, rows, x + v * LANES, element, row, LANES));
    }
  }
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++)
    store_state(type, partial + column + v * LANES, states->field_pitch, s[v], LANES);
}

INLINE uint32_t fold_wide(const accumulator_type *type, sd_states states, sd_rows rows,
                          sd_runs runs, uint32_t run) {
  const uint32_t width = states.width;
  slice in = {.rows = &rows, .width = width, .first = runs.bounds[0], .end = runs.bounds[1]};
  const uint32_t fields = type->traits.fields;
  real *partial = partial_at(&states, *runs.groups);
  const uint32_t most = fields == 1 ? SD_PASS_VECTORS : min32(type->traits.chains, 2);
  const uint32_t span = least_vectors(type) * LANES;
  // The last pass ends with the row, and so repeats some columns. Their states are saved for it.
  ALIGNED real last[MAX_FIELDS * LANES];
  UNROLLED_FOR (uint32_t f = 0; f < fields; f++) {
    if (width % span == 0) break;
    UNROLLED_FOR (uint32_t at = 0; at < span; at += LANES)
      store(last + f * span + at, load(partial + f * states.field_pitch + width - span + at));
  }
  for (; most * LANES > span && in.column + most * LANES <= width; in.column += most * LANES)
    fold_columns(type, most, &states, (sd_fields){partial + in.column, states.field_pitch}, in,
                 partial);
  for (uint32_t next = in.column; next < width; next += span) {
    const sd_fields from = next + span <= width ? (sd_fields){partial + next, states.field_pitch}
                                                : (sd_fields){last, span};
    in.column = min32(next, width - span);
    fold_columns(type, least_vectors(type), &states, from, in, partial);
  }
  return 1;
}

// Folds a vector of each stream by itself, and merges that into the state, but for the `done`
// lanes.
INLINE void fold_across_streams(const accumulator_type *type, const options *o, real *partial,
                                uint32_t field_pitch, const real *const *x, int32_t at, ivec done) {
  const state before = ensure_centre(type, load_state(type, partial + at, field_pitch, LANES),
                                     (item){.x = load(x[0] + at)});
  state s = identity(type);
  // The compiler drops an addition to -0, but not one to 0.
  UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++) {
    if (type->traits.identity[f] == 0) s.field[f] = splat(-(real)0);
  }
  if (type->traits.shifted) s.field[CENTRE] = before.field[CENTRE];
  UNROLLED_FOR (uint32_t i = 0; i < type->traits.streams; i++)
    s = type->update(o, s, (item){.x = load(x[i] + at)});
  s = merge(type, o, before, s);
  UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++)
    s.field[f] = pick(done, before.field[f], s.field[f]);
  store_state(type, partial + at, field_pitch, s, LANES);
}

// Main memory is fastest when read as a few distant streams, each by its own load instruction.
// So the driver cuts a long run into streams, and this kernel takes a row of each at a time.
INLINE uint32_t fold_interleaved(const accumulator_type *type, sd_states states, sd_rows rows,
                                 sd_runs runs, uint32_t run) {
  const uint32_t first = runs.bounds[0], end = runs.bounds[1];
  const options o = options_of(states.of);
  const uint32_t span = least_vectors(type) * LANES;
  const int32_t rest = (int32_t)(states.width % span);
  for (uint32_t row = first; row < end; row += type->traits.streams) {
    real *partial = partial_at(&states, *runs.groups);
    const real *x[MAX_STREAMS];
    UNROLLED_FOR (uint32_t i = 0; i < type->traits.streams; i++) x[i] = rows.pointers[row + i];
    for (const real *stop = partial + states.width - rest; partial != stop; partial += span) {
      UNROLLED_FOR (uint32_t at = 0; at < span; at += LANES)
        fold_across_streams(type, &o, partial, states.field_pitch, x, (int32_t)at, mask_of(false));
      UNROLLED_FOR (uint32_t i = 0; i < type->traits.streams; i++) x[i] += span;
    }
    // The last vector ends with the row.
    for (int32_t next = 0; next < rest; next += LANES) {
      const int32_t at = next + LANES <= rest ? next : rest - LANES;
      fold_across_streams(type, &o, partial, states.field_pitch, x, at, first_lanes(next - at));
    }
  }
  return 1;
}
