// The first step of encoding a row for the screen, in its own dtype.
#include "search/screen.h"

INLINE void centre_vector(const real *x, real factor, const real *centre, uint32_t at, real *out) {
  store(out + at, load(x + at) * factor - load(centre + at));
}

void TYPED(sd_centre_row)(const sd_measure_job *job, const void *row, void *out) {
  const real *centre = job->basis.origin;
  const uint32_t width = job->width;
  const real *x = row;
  real factor = 1;
  if (job->metric == SD_COSINE) {
    double squares = 0;
    for (uint32_t i = 0; i < width;) {
      vec sums[2] = {0};
      const uint32_t end = i + part_size(width, i, 32 * LANES);
      for (; i + 2 * LANES <= end; i += 2 * LANES) {
        sums[0] += load(x + i) * load(x + i);
        sums[1] += load(x + i + LANES) * load(x + i + LANES);
      }
      squares += sum_lanes(sums[0] + sums[1]);
      for (; i < end; i++) squares += x[i] * x[i];
    }
    factor = squares >= BY_DTYPE(0x1p-80, 0x1p-900) && isfinite(squares) ? (real)(1 / sqrt(squares))
                                                                         : NAN;
  }
  // The last vector may go over some columns again.
  for (uint32_t i = 0; i + LANES < width; i += LANES) centre_vector(x, factor, centre, i, out);
  centre_vector(x, factor, centre, width - LANES, out);
}
