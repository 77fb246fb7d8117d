// The first step of quantizing a row, in its own dtype.
#include "search/quantize.h"

static real inverse_length(const real *x, uint32_t width) {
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
  const bool in_range = squares >= BY_DTYPE(0x1p-80, 0x1p-900) && isfinite(squares);
  return in_range ? (real)(1 / sqrt(squares)) : NAN;
}

double TYPED(sd_centre_row)(const sd_quantizer *quantizer, const void *row, void *out) {
  const real *centre = quantizer->centre;
  const uint32_t width = quantizer->width;
  const real *x = row;
  real *centred = out;
  const real factor = quantizer->geometry == SD_GEOMETRY_ANGULAR ? inverse_length(x, width) : 1;
  uint32_t i = 0;
  for (; i + LANES <= width; i += LANES)
    store(centred + i, load(x + i) * factor - load(centre + i));
  for (; i < width; i++) centred[i] = x[i] * factor - centre[i];
  return factor;
}
