// A lone sum, mean or extreme along a short last axis, straight to results, for one dtype.
#include "reduce/whole_runs.inc"

// Takes LANES runs at a time, and reads up to a vector past the last.
INLINE vec fold_even(sd_family family, whole_runs w, const real *x, uint32_t length,
                     uint32_t groups) {
  const uint32_t last = (length - 1) / LANES * LANES;
  const ivec beyond = opaque(~first_lanes((int32_t)(length - last)));
  const vec count = splat((real)(int32_t)length);
  w.c.keep_nan = mask_of(true);
  vec probe = splat(0);
  for (uint32_t run = 0; run < groups * LANES; run += LANES, x += LANES * length) {
    vec planes[LANES];
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) planes[i] = identity_plane(family, 0);
    for (uint32_t at = 0; at != last; at += LANES) {
      UNROLLED_FOR (uint32_t i = 0; i < LANES; i++)
        planes[i] = step_light(family, &w.c, planes[i], load(x + i * length + at));
    }
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++)
      planes[i] = step(family, &w.c, (state){{planes[i]}},
                       (item){load(x + i * length + last), .absent = beyond})
                      .plane[0];
    transpose(planes);
    state s = {{planes[0]}};
    UNROLLED_FOR (uint32_t i = 1; i < LANES; i++)
      s = combine(family, &w.c, s, (state){{planes[i]}});
    probe += give(family, &w, family == SUM && w.divides ? s.plane[0] / count : s.plane[0], run);
  }
  return probe;
}

NOINLINE vec TYPED(even_runs)(sd_family family, const whole_runs *w, const real *x, uint32_t length,
                       uint32_t groups) {
  return family == SUM ? fold_even(SUM, *w, x, length, groups)
                       : fold_even(EXTREME, *w, x, length, groups);
}

void TYPED(sd_fold_even_runs)(sd_fold_job *fold, const void *values, uint32_t count,
                       uint32_t first_result) {
  const sd_family family = fold->accumulators->family;
  const uint32_t length = (uint32_t)fold->end;
  whole_runs w = begin_runs(fold, first_result);
  real *out = w.out;
  // The last few runs go by a padded copy, so that nothing is read or written past the end.
  const uint32_t done = count < 2 * LANES ? 0 : count / LANES * LANES - LANES;
  ALIGNED real padded[2 * LANES * EVEN_ROWS + LANES];
  ALIGNED real results[2 * LANES];
  zero_bytes(padded, (2 * length + 1) * sizeof(vec));
  copy_bytes(padded, (const real *)values + done * length, (count - done) * length * sizeof(real));
  vec probe = TYPED(even_runs)(family, &w, values, length, done / LANES);
  w.out = results;
  probe += TYPED(even_runs)(family, &w, padded, length, 2);
  copy_bytes(out + done, results, (count - done) * sizeof(real));
  check_results(fold, probe, out, count);
}
