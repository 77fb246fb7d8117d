// The loop for many runs of one column that are too long to go abreast, but fit in a lap.
#include "reduce/short_runs.inc"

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
  UNROLLED_FOR (uint32_t i = 0; i < chains; i++) {
    const uint32_t back = (chains - i) * LANES;
    item in = packed_item(family, rows, end - back, end - back, LANES);
    in.absent = first_lanes((int32_t)(back - left));
    s[i] = step(family, c, s[i], in);
  }
  UNROLLED_FOR (uint32_t i = 1; i < chains; i++) s[0] = combine(family, c, s[0], s[i]);
  return s[0];
}

// Folds LANES runs one after another, and joins the lanes of all at once.
INLINE state fold_and_join(sd_family family, context *c, const real *centres, const sd_rows *rows,
                           const uint32_t *bounds) {
  state runs[LANES];
  _Pragma("clang loop unroll(disable)") for (uint32_t i = 0; i < LANES; i++) {
    const state s = fold_along(family, c, centres[i], rows, bounds[i], bounds[i + 1]);
    UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) runs[i].plane[p] = s.plane[p];
  }
  return join_runs(family, c, runs);
}

// Folds runs of one column and of up to a lap, into new slots. Moments whose centre was a bad guess
// begin again from their mean.
INLINE uint32_t fold_middling(sd_family family, sd_slots slots, sd_rows rows, sd_runs runs,
                              uint32_t run) {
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
