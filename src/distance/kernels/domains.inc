// Finding values outside a metric's domain, for one dtype. NaN is in every domain.
#include "distance/kernels/kernels.h"

static sd_domain_fault check_places(const sd_metric *metric, const real *values, uint32_t count) {
  const bool radians = metric->angles == SD_RADIANS_LAT_LNG;
  const uint32_t latitude_at = metric->angles == SD_DEGREES_LNG_LAT;
  // Radians have a margin for the rounding of pi. Degrees need no limit on the longitude: it is
  // there to catch degrees that are taken for radians.
  ALIGNED real limits[LANES];
  for (uint32_t i = 0; i < LANES; i++) {
    limits[i] = (real)(i % 2 == latitude_at ? (radians ? PI / 2 + 1e-6 : 90)
                                            : (radians ? 2 * PI + 1e-6 : INFINITY));
  }
  for (uint32_t i = 0; i < count; i += LANES) {
    if (!any(vabs(load_lanes(values + i, min32(LANES, count - i))) > load(limits))) continue;
    for (uint32_t at = i; at < min32(i + LANES, count); at++) {
      if (!(fabs(values[at]) > limits[at % 2])) continue;
      if (at % 2 == latitude_at)
        return (sd_domain_fault){radians ? SD_FAULT_LATITUDE : SD_FAULT_LATITUDE_DEGREES, at};
      // An infinite longitude is no sign of degrees. Its distances are NaN.
      if (isfinite(values[at])) return (sd_domain_fault){SD_FAULT_LONGITUDE, at};
    }
  }
  return (sd_domain_fault){0};
}

static sd_domain_fault check_signs(sd_domain domain, const real *values, uint32_t count,
                                   uint32_t width) {
  for (uint32_t first = 0; first < count; first += width) {
    ivec negative = mask_of(false);
    ivec nonzero = mask_of(false);
    for (uint32_t i = 0; i < width; i += LANES) {
      const vec value = load_lanes(values + first + i, min32(LANES, width - i));
      negative |= value < 0;
      nonzero |= value != 0;
    }
    if (any(negative)) {
      while (!(values[first] < 0)) first++;
      return (sd_domain_fault){SD_FAULT_NEGATIVE, first};
    }
    if (domain == DISTRIBUTIONS && !any(nonzero))
      return (sd_domain_fault){SD_FAULT_ZERO_ROW, first};
  }
  return (sd_domain_fault){0};
}

static sd_domain_fault check_rows(const sd_metric *metric, const void *rows, uint32_t count) {
  const sd_domain domain = sd_domain_of(metric->traits);
  switch (domain) {
  case ANY_ROWS: return (sd_domain_fault){0};
  case PLACES: return check_places(metric, rows, 2 * count);
  default: return check_signs(domain, rows, count * metric->width, metric->width);
  }
}
