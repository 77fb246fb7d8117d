// The loops for many short runs of narrow rows. Each goes on from `run`, and returns the next.
#include "reduce/runs.inc"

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

// The mean of a run's first vector, or of its first value alone if it has no more.
INLINE real guess_centre(sd_family family, const real *x, uint32_t first, uint32_t end) {
  const real mean = end - first >= LANES ? sum_lanes(load(x + first)) / LANES : NAN;
  if (RARELY(!isfinite(mean)))
    return anchor(family, identity(family), splat(x[min32(first, end - 1)])).plane[CENTRE][0];
  return mean;
}

// Leaves a part of the run in each lane. The last vectors end with the run, and so reach back over
// rows that are done, or are not its own.
INLINE state fold_along(sd_family family, context *c, real centre, const sd_rows *rows,
                        uint32_t first, uint32_t end) {
  const uint32_t chains = state_count(family);
  state s[4] = {identity(family)};
  if (has_moments(family)) s[0].plane[CENTRE] = splat(centre);
  UNROLLED_FOR (uint32_t i = 1; i < chains; i++) s[i] = s[0];
  const uint32_t left = end - step_chains(family, c, s, rows, 1, 0, first, end);
  static const lane_int masks[8 * LANES] = {[0 ... 4 * LANES - 1] = -1};
  UNROLLED_FOR (uint32_t i = 0; i < chains; i++) {
    const uint32_t back = (chains - i) * LANES;
    item in = packed_item(family, rows, end - back, end - back, LANES);
    in.absent = opaque((ivec)load(masks + 4 * LANES - back + left));
    s[i] = step(family, c, s[i], in);
  }
  UNROLLED_FOR (uint32_t i = 1; i < chains; i++) s[0] = combine(family, c, s[0], s[i]);
  return s[0];
}

// Folds LANES runs one after another, and joins the lanes of all at once.
INLINE state fold_and_join(sd_family family, context *c, const real *centres, const sd_rows *rows,
                           const uint32_t *bounds) {
  vec planes[MAX_PLANES][LANES];
  _Pragma("clang loop unroll(disable)") for (uint32_t i = 0; i < LANES; i++) {
    const state s = fold_along(family, c, centres[i], rows, bounds[i], bounds[i + 1]);
    UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) planes[p][i] = s.plane[p];
  }
  state parts[LANES] = {0};
  UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) {
    transpose(planes[p]);
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) parts[i].plane[p] = planes[p][i];
  }
  UNROLLED_FOR (uint32_t i = 1; i < LANES; i++) parts[0] = combine(family, c, parts[0], parts[i]);
  return parts[0];
}

// Folds runs of one column and of up to a lap, into new slots. Moments whose centre was a bad guess
// begin again from their mean.
INLINE uint32_t fold_middling(sd_family family, sd_slots slots, sd_rows rows, sd_runs runs,
                              uint32_t run) {
  // Its alarms are not needed: what leaves the range in these families stays out of it.
  context c = context_of(slots.of);
  const int32_t most = (int32_t)lap_rows(family, 1) + sd_hidden_zero;
  if (runs.bounds[run + 1] < 4 * LANES) return run;
  for (; run + LANES <= runs.count; run += LANES) {
    const uint32_t *bounds = runs.bounds + run;
    const i32x4 lengths = lengths_of(bounds);
    if (any((ivec)(lengths > most))) break;
    ALIGNED real centres[LANES] = {0};
    UNROLLED_FOR (uint32_t i = 0; has_moments(family) && i < LANES; i++)
      centres[i] = guess_centre(family, rows.values, bounds[i], bounds[i + 1]);
    state s;
    for (bool guessed = has_moments(family);; guessed = false) {
      s = fold_and_join(family, &c, centres, &rows, bounds);
      const vec samples = ints_to_reals((ivec)lengths);
      if (!guessed || !any(is_off_centre(s, samples))) break;
      store(centres, mean_of(s, samples));
    }
    put_runs(family, &c, &slots, run, s, lengths);
  }
  return run;
}
