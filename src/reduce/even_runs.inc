// A lone sum, mean, extreme or spread along a short last axis, straight to results, for one dtype.
#include "reduce/whole_runs.inc"

// Folds LANES runs, and gives each a lane. It reads up to a vector past the last.
INLINE state fold_even_group(sd_family family, context *c, const real *x, uint32_t length) {
  const uint32_t together = is_light(family) ? LANES : 2;
  const uint32_t last = (length - 1) / LANES * LANES;
  const ivec beyond = opaque(~first_lanes((int32_t)(length - last)));
  state s[LANES];
  UNROLLED_FOR (uint32_t first = 0; first < LANES; first += together) {
    UNROLLED_FOR (uint32_t i = first; i < first + together; i++)
      s[i] = anchor(family, identity(family), splat(x[i * length]));
    for (uint32_t at = 0; at != last; at += LANES) {
      UNROLLED_FOR (uint32_t i = first; i < first + together; i++)
        s[i] = step(family, c, s[i], (item){load(x + i * length + at)});
    }
    UNROLLED_FOR (uint32_t i = first; i < first + together; i++)
      s[i] = step(family, c, s[i], (item){load(x + i * length + last), .absent = beyond});
  }
  return join_runs(family, c, s);
}

INLINE vec fold_even(sd_family family, whole_runs w, const real *x, uint32_t length,
                     uint32_t groups) {
  const vec count = splat((real)(int32_t)length);
  w.c.keep_nan = mask_of(true);
  vec probe = splat(0);
  for (uint32_t run = 0; run < groups * LANES; run += LANES, x += LANES * length) {
    const vec plane = fold_even_group(family, &w.c, x, length).plane[0];
    probe += give(family, &w, family == SUM && w.divides ? plane / count : plane, run);
  }
  return probe;
}

NOINLINE void TYPED(even_spreads)(sd_fold_job *fold, real *out, const real *x, uint32_t groups) {
  const uint32_t length = (uint32_t)fold->end;
  const vec count = splat((real)(int32_t)length);
  finishing f = begin_finishing(fold, fold->outputs);
  f.has_centre = f.rescues = f.complex = false;
  for (uint32_t run = 0; run < groups * LANES; run += LANES, x += LANES * length) {
    const cell here = {fold_even_group(MOMENTS, &(context){0}, x, length), count, count};
    store(out + run, result_of(MOMENTS, false, &f, here));
  }
  raise_alarms(fold, &f);
}

NOINLINE vec
TYPED(even_runs)(sd_fold_job *fold, const whole_runs *w, const real *x, uint32_t groups) {
  const uint32_t length = (uint32_t)fold->end;
  switch (fold->accumulators->family) {
  case SUM: return fold_even(SUM, *w, x, length, groups);
  case EXTREME: return fold_even(EXTREME, *w, x, length, groups);
  default: TYPED(even_spreads)(fold, w->out, x, groups); return splat(0);
  }
}

void TYPED(sd_fold_even_runs)(sd_fold_job *fold, const void *values, uint32_t count,
                       uint32_t first_result) {
  const uint32_t length = (uint32_t)fold->end;
  whole_runs w = begin_runs(fold, first_result);
  real *out = w.out;
  // The last few runs go by a padded copy, so that nothing is read or written past the end.
  const uint32_t done = count < 2 * LANES ? 0 : count / LANES * LANES - LANES;
  ALIGNED real padded[2 * LANES * EVEN_ROWS + LANES];
  ALIGNED real results[2 * LANES];
  zero_bytes(padded, (2 * length + 1) * sizeof(vec));
  copy_bytes(padded, (const real *)values + done * length, (count - done) * length * sizeof(real));
  vec probe = TYPED(even_runs)(fold, &w, values, done / LANES);
  w.out = results;
  probe += TYPED(even_runs)(fold, &w, padded, 2);
  copy_bytes(out + done, results, (count - done) * sizeof(real));
  check_results(fold, probe, out, count);
}
