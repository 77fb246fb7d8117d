// Scans along values of one dtype, and the table of its kernels.
#include "distance/pairs.inc"
#include "distance/tile.inc"

static uint32_t find_within(const void *values, uint32_t from, uint32_t count, bool negate,
                            double limit) {
  const real *x = values;
  const ivec sign = (ivec)splat(negate ? -(real)0 : 0);
  const vec most = splat((real)limit);
  uint32_t i = from;
  for (; i + 4 * LANES <= count; i += 4 * LANES) {
    ivec beyond[4];
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++)
      beyond[v] = (vec)((ivec)load(x + i + v * LANES) ^ sign) > most;
    if (lane_bits(beyond[0] & beyond[1] & beyond[2] & beyond[3]) == (1U << LANES) - 1) continue;
    uint32_t bits = 0;
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++) bits |= lane_bits(beyond[v]) << v * LANES;
    return i + (uint32_t)__builtin_ctz(~bits);
  }
  while (i < count && (negate ? -x[i] : x[i]) > (real)limit) i++;
  return i;
}

static void check_rows(sd_measure_job *job, const sd_source *source, uint32_t first,
                       uint32_t count) {
  const uint32_t width = job->width;
  const sd_domain domain = job->spec->domain;
  for (uint32_t row = first; row < first + count; row++) {
    const real *x = (const real *)source->data + row * width;
    if (domain == LATITUDES) {
      if (!(fabs(x[0]) > PI / 2 + 1e-6)) continue;
      sd_job_fail(&job->job, SD_FAULT_LATITUDE, source, row * width, x[0]);
      return;
    }
    ivec negative = mask_of(false);
    ivec nonzero = mask_of(domain != DISTRIBUTION);
    for (uint32_t i = 0; i < width; i += LANES) {
      const vec value = load_lanes(x + i, min32(LANES, width - i));
      negative |= value < 0;
      nonzero |= value != 0;
    }
    if (any(nonzero) && !any(negative)) continue;
    uint32_t i = 0;
    while (any(negative) && !(x[i] < 0)) i++;
    sd_job_fail(&job->job, any(negative) ? SD_FAULT_NEGATIVE : SD_FAULT_ZERO_ROW, source,
                row * width + i, x[i]);
    return;
  }
}

const sd_distance_kernels TYPED(sd_distance_kernels) = {measure_tile, measure_pairs, find_within,
                                                 check_rows};
