// Correlations of single pairs, for one dtype: cosines of rows that are centred in that dtype.
// docs/numerics.md says when that is good enough.
#include "distance/raw.inc"

enum { MAX_CENTRED_WIDTH = 8192 };

// Returns whether the mean's rounding is negligible.
NOINLINE bool subtract_mean(const real *row, uint32_t width, real *out) {
  const uint32_t whole = (width - 1) / LANES * LANES;
  const vec last = load_lanes(row + whole, width - whole);
  vec sum = last;
  for (uint32_t i = 0; i < whole; i += LANES) sum += load(row + i);
  const vec mean = splat(sum_lanes(sum) / (real)width);
  sum = only(first_lanes((int32_t)(width - whole)), last - mean);
  store(out + whole, sum);
  vec squares = sum * sum;
  for (uint32_t i = 0; i < whole; i += LANES) {
    const vec deviation = load(row + i) - mean;
    store(out + i, deviation);
    sum += deviation;
    squares += deviation * deviation;
  }
  const real excess = sum_lanes(sum);
  return excess / (real)width * excess <= BY_DTYPE(1e-7, 1e-16) * sum_lanes(squares);
}

static void centre(const real *row, uint32_t width, real *out) {
  if (!subtract_mean(row, width, out) && !subtract_mean(out, width, out)) out[0] = NAN;
}

static void correlate(const sd_measure_job *job, const real *const *x, const real *const *y,
                      uint32_t count, real *out, real *scratch) {
  const uint32_t pitch = round_up(job->width, LANES);
  const real *centred[2][LANES];
  for (uint32_t first = 0; first < count; first += LANES) {
    const uint32_t pairs = part_size(count, first, LANES);
    for (uint32_t i = 0; i < pairs; i++) {
      const uint32_t at = first + i;
      const bool repeats =
          at > 0 && x[at] == x[at - 1] && (i > 0 || centred[X_SIDE][LANES - 1] == scratch);
      real *own = scratch + 2 * i * pitch;
      if (!repeats) centre(x[at], job->width, own);
      centred[X_SIDE][i] = repeats && i > 0 ? centred[X_SIDE][i - 1] : own;
      centre(y[at], job->width, own + pitch);
      centred[Y_SIDE][i] = own + pitch;
    }
    TYPED(pairs_SD_COSINE)(job, centred[X_SIDE], centred[Y_SIDE], pairs, out + first);
  }
  for (uint32_t i = 0; i < count; i++) out[i] = out[i] >= (real)1e-3 ? out[i] : NAN;
}
