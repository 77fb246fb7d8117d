// The threshold filters for one dtype.
#include "core/simd.h"
#include "search/threshold.h"

INLINE ivec sign_of(sd_value_row row) { return (ivec)splat(row.negate ? -(real)0 : 0); }
INLINE vec load_signed(const real *x, ivec sign) { return (vec)((ivec)load(x) ^ sign); }

void TYPED(sd_filter_values)(sd_value_row row, double limit, sd_survivors *survivors) {
  const real *x = row.values;
  const ivec sign = sign_of(row);
  const vec most = splat((real)limit);
  uint32_t found = 0;
  uint32_t i = survivors->next;
  for (; i + 4 * LANES <= row.count && found < ENOUGH_SURVIVORS; i += 4 * LANES) {
    ivec above[4];
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++)
      above[v] = load_signed(x + i + v * LANES, sign) > most;
    if (lane_bits(above[0] & above[1] & above[2] & above[3]) == (1U << LANES) - 1) continue;
    uint32_t bits = (1U << 4 * LANES) - 1;
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++) bits ^= lane_bits(above[v]) << v * LANES;
    for (; bits; bits &= bits - 1)
      survivors->positions[found++] = i + (uint32_t)__builtin_ctz(bits);
  }
  for (; i < row.count && found < ENOUGH_SURVIVORS; i++) {
    survivors->positions[found] = i;
    found += !((row.negate ? -x[i] : x[i]) > most[0]);
  }
  survivors->next = i;
  survivors->count = found;
}

// Halves the range of the values until not many more than k lie below its top.
static double bisect_for_kth(sd_value_row row, uint32_t k) {
  enum { HALVINGS = 12 };
  const real *x = row.values;
  const ivec sign = sign_of(row);
  const real *end = x + row.count / (2 * LANES) * (2 * LANES);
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

// For a small k, this is the k-th least of the minima of 16 interleaved parts.
double TYPED(sd_kth_bound)(sd_value_row row, uint32_t k) {
  enum { PARTS = 16, VECTORS = PARTS / LANES };
  if (row.count < LANES || row.count < k + k / 2) return INFINITY;
  if (k > PARTS * 3 / 4) return bisect_for_kth(row, k);
  const real *x = row.values;
  const ivec sign = sign_of(row);
  ALIGNED real minima[PARTS];
  vec least = splat(INFINITY);
  for (uint32_t v = 0; v < VECTORS; v++) {
    vec part = splat(INFINITY);
    for (uint32_t i = v * LANES; i + LANES <= row.count; i += PARTS)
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
