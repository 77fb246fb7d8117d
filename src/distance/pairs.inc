// Distances of single pairs, for one dtype: by the quickest way that each can be trusted to.
#include "distance/centred.inc"

static void measure_pairs(const sd_measure_job *job, const void *const *x, const void *const *y,
                          uint32_t count, void *out, void *duos) {
  if (job->spec->direct == COMMON_BITS) {
    sd_bit_pairs(job, x, y, count, out);
    return;
  }
  real *distances = out;
  const real *const *xs = (const real *const *)x;
  const real *const *ys = (const real *const *)y;
  bool tried = true;
  if (sd_has_raw_pairs(job->metric) || (job->metric == SD_MINKOWSKI && job->p >= LEAST_POWER)) {
    if (!raw_pairs_of[job->metric](job, xs, ys, count, distances)) return;
  } else if (job->metric == SD_CORRELATION && job->width <= MAX_CENTRED_WIDTH) {
    correlate(job, xs, ys, count, distances, duos);
  } else {
    tried = false;
  }
  const void *hard_x[MAX_PAIRS];
  const void *hard_y[MAX_PAIRS];
  uint32_t positions[MAX_PAIRS];
  ALIGNED double exact[MAX_PAIRS];
  uint32_t hard = 0;
  for (uint32_t i = 0; i < count; i++) {
    hard_x[hard] = x[i];
    hard_y[hard] = y[i];
    positions[hard] = i;
    hard += !tried || isnan(distances[i]);
  }
  sd_exact_pairs(job, hard_x, hard_y, hard, exact, duos);
  for (uint32_t i = 0; i < hard; i++) distances[positions[i]] = (real)exact[i];
}
