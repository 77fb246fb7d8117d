// The loops for many short runs of narrow rows. Each goes on from `run`, and returns the next.
#include "reduce/narrow_runs.inc"

// Stops at a run that is long, or too long for its piece.
INLINE uint32_t fold_short_runs(sd_family family, context *c, sd_slots slots, sd_rows rows,
                                sd_runs runs, uint32_t run) {
  const uint32_t width = slots.width;
  for (; run < runs.count; run++) {
    const uint32_t first = runs.bounds[run];
    const uint32_t end = runs.bounds[run + 1];
    const int32_t slot = runs.slots ? runs.slots[run] : (int32_t)run;
    if (slot < 0 || first == end) continue;
    const uint32_t held = slots.held[slot] + (end - first);
    if (end - first >= SHORT_RUN || held > piece_rows(family, REAL_DTYPE)) break;
    // Whole vectors are read, which at a ragged edge reach into the next rows.
    if (end + LANES > runs.bounds[runs.count]) break;
    slots.held[slot] = held;
    real *partial = partial_at(&slots, (uint32_t)slot);
    for (uint32_t column = 0; family != ROWS && column < width; column += LANES) {
      const uint32_t lanes = min32(LANES, width - column);
      const state s = resume(family, &slots, partial, &rows, column, lanes, first);
      put_state(family, c, partial + column, slots.plane_pitch,
                fold_singly(family, c, s, &rows, width, column, LANES, first, end), lanes);
    }
  }
  return run;
}

// Rows `at` to `at + LANES` of LANES runs of one column, with a run in each lane.
INLINE void load_abreast(sd_family family, const sd_rows *rows, const uint32_t *starts, uint32_t at,
                         item *out) {
  vec x[LANES];
  vec weights[LANES];
  vec positions[LANES];
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
    const item in = packed_item(family, rows, starts[i] + at, starts[i] + at, LANES);
    x[i] = in.x;
    weights[i] = in.weight;
    positions[i] = (vec)in.position;
  }
  transpose(x);
  transpose(weights);
  transpose(positions);
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++)
    out[i] = (item){x[i], weights[i], (ivec)positions[i]};
}

INLINE i32x4 lengths_of(const uint32_t *bounds) {
  return (i32x4)load_ints(bounds + 1) - (i32x4)load_ints(bounds);
}

// Stores the states of LANES whole runs of one column.
INLINE void put_runs(sd_family family, context *c, const sd_slots *slots, uint32_t run, state s,
                     i32x4 lengths) {
  put_state(family, c, (real *)slots->partials + run, slots->plane_pitch, s, LANES);
  const v128_t held = (v128_t)(lengths + (int32_t)head_start(family, REAL_DTYPE));
  store_words(slots->held + run, LANES == 4 ? held : wasm_i32x4_shuffle(held, held, 0, 2, 0, 2),
              LANES);
}

// Folds a run of one column in each lane, into new slots, so that no run needs a branch of its own.
INLINE uint32_t fold_abreast(sd_family family, context *c, sd_slots slots, sd_rows rows,
                             sd_runs runs, uint32_t run) {
  const int32_t most =
      (int32_t)min32(ABREAST_ROWS, first_piece_rows(family, REAL_DTYPE)) + sd_hidden_zero;
  const i32x4 one = (i32x4)wasm_i32x4_splat(1 + sd_hidden_zero);
  // Each lane reads as far as the longest run.
  const uint32_t rows_in_all = runs.bounds[runs.count];
  for (; run + LANES <= runs.count && runs.bounds[run + LANES - 1] + most <= rows_in_all;
       run += LANES) {
    const uint32_t *bounds = runs.bounds + run;
    const i32x4 lengths = lengths_of(bounds);
    if (any((ivec)(lengths > most))) break;
    state s = identity(family);
    uint32_t at = 0;
    item items[LANES];
    for (i32x4 left = lengths; any((ivec)(left > 0)); at += LANES) {
      load_abreast(family, &rows, bounds, at, items);
      if (at == 0) s = anchor(family, s, items[0].x);
      UNROLLED_FOR (uint32_t i = 0; i < LANES; i++, left -= one) {
        items[i].absent = opaque((ivec)(one > left));
        s = step(family, c, s, items[i]);
      }
    }
    put_runs(family, c, &slots, run, s, lengths);
  }
  return run;
}
