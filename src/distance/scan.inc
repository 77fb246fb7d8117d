// Scans along values of one dtype, and the table of its kernels.
#include "distance/pairs.inc"
#include "distance/tile.inc"

INLINE vec load_signed(const real *x, ivec sign) { return (vec)((ivec)load(x) ^ sign); }

static void sift(const void *values, uint32_t count, bool negate, double limit, sd_sieve *sieve) {
  const real *x = values;
  const ivec sign = (ivec)splat(negate ? -(real)0 : 0);
  const vec most = splat((real)limit);
  uint32_t found = 0;
  uint32_t i = sieve->next;
  for (; i + 4 * LANES <= count && found < SIEVE_ENOUGH; i += 4 * LANES) {
    ivec beyond[4];
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++)
      beyond[v] = load_signed(x + i + v * LANES, sign) > most;
    if (lane_bits(beyond[0] & beyond[1] & beyond[2] & beyond[3]) == (1U << LANES) - 1) continue;
    uint32_t bits = (1U << 4 * LANES) - 1;
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++) bits ^= lane_bits(beyond[v]) << v * LANES;
    found = list_bits(sieve->positions, found, i, bits);
  }
  for (; i < count && found < SIEVE_ENOUGH; i++) {
    sieve->positions[found] = i;
    found += !((negate ? -x[i] : x[i]) > most[0]);
  }
  sieve->next = i;
  sieve->count = found;
}

INLINE real least_lane(vec x) {
  x = vmin(x, swap_halves(x));
  return vmin(x, other_parts(x))[0];
}

// Halves the range of the values until not many more than k lie below its top.
static double bisect_rank(const real *x, uint32_t count, ivec sign, uint32_t k) {
  enum { HALVINGS = 12 };
  const real *end = x + count / (2 * LANES) * (2 * LANES);
  vec least = splat(INFINITY);
  vec most = splat(-INFINITY);
  for (const real *at = x; at != end; at += LANES) {
    least = vmin(least, load_signed(at, sign));
    most = vmax(most, load_signed(at, sign));
  }
  real low = least_lane(least);
  real high = -least_lane(-most);
  real bound = INFINITY;
  for (uint32_t i = 0; i < HALVINGS; i++) {
    const real middle = low / 2 + high / 2;
    ivec within = splat_int(0);
    for (const real *at = x; at != end; at += 2 * LANES)
      within -=
          opaque(load_signed(at, sign) <= middle) + opaque(load_signed(at + LANES, sign) <= middle);
    const uint32_t rank = (uint32_t)sum_lanes(ints_to_reals(within));
    if (rank < k) {
      low = middle;
    } else {
      bound = high = middle;
      if (rank <= k + k / 4) break;
    }
  }
  return bound;
}

// For a small k, the k-th least of the minima of 16 interleaved parts.
static double rank_bound(const void *values, uint32_t count, bool negate, uint32_t k) {
  enum { PARTS = 16, VECTORS = PARTS / LANES };
  if (count < LANES || count < k + k / 2) return INFINITY;
  const real *x = values;
  const ivec sign = (ivec)splat(negate ? -(real)0 : 0);
  if (k > PARTS * 3 / 4) return bisect_rank(x, count, sign, k);
  ALIGNED real minima[PARTS];
  vec least = splat(INFINITY);
  for (uint32_t v = 0; v < VECTORS; v++) {
    vec part = splat(INFINITY);
    for (uint32_t i = v * LANES; i + LANES <= count; i += PARTS)
      part = vmin(part, load_signed(x + i, sign));
    store(minima + v * LANES, part);
    least = vmin(least, part);
  }
  if (k > 1) least = splat(INFINITY);
  for (uint32_t v = 0; k > 1 && v < VECTORS; v++) {
    const vec part = load(minima + v * LANES);
    ivec rank = splat_int(0);
    for (uint32_t i = 0; i < PARTS; i++) rank -= splat(minima[i]) <= part;
    least = vmin(least, pick(rank >= (lane_int)k, part, least));
  }
  return least_lane(least);
}

// Narrow rows are checked fastest all together.
static bool are_all_positive(const real *x, uint32_t count) {
  uint32_t i = 0;
  while (i + LANES <= count && !any(load(x + i) <= 0)) i += LANES;
  while (i < count && !(x[i] <= 0)) i++;
  return i == count;
}

static void check_rows(sd_measure_job *job, const sd_source *source, uint32_t first,
                       uint32_t count) {
  const uint32_t width = job->width;
  const sd_domain domain = job->spec->domain;
  if (domain != LATITUDES &&
      are_all_positive((const real *)source->data + first * width, count * width))
    return;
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

const sd_distance_kernels TYPED(sd_distance_kernels) = {measure_tile, measure_pairs, sift, rank_bound,
                                                 check_rows};
