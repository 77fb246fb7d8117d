// Merging float64 totals: the families' own combine, with the care that long sums need.
#include "reduce/families.h"

void sd_clear_totals(sd_accumulator of, sd_totals totals, uint32_t cells) {
  for (uint32_t p = 0; p < total_planes(of); p++) {
    fill_bytes(totals.at + p * totals.stride, identity_plane(of.family, p), cells * sizeof(double));
  }
}

double *sd_open_total(sd_slots *slots, uint32_t slot) {
  if (total_at(slots, slot)) return total_at(slots, slot);
  slots->total_of[slot] = ++slots->totals_used;
  double *total = total_at(slots, slot);
  total[0] = 0;
  sd_clear_totals(slots->of, (sd_totals){total + 1, slots->width}, slots->width);
  return total;
}

INLINE state recentre(state s, vec centre) {
  const vec shift = only(s.plane[SAMPLES] > 0, s.plane[CENTRE] - centre);
  const vec shifted = s.plane[FIRST] + s.plane[SAMPLES] * shift;
  s.plane[SECOND] += shift * (s.plane[FIRST] + shifted);
  s.plane[FIRST] = shifted;
  s.plane[MOVED] = (vec)((ivec)s.plane[MOVED] | (ivec)shift);
  s.plane[CENTRE] = centre;
  return s;
}

// Moves both to their joint mean, where adding them cancels nothing. It raises no alarm, since a
// SECOND that has left the range stays out of it.
INLINE state merge_moments(state a, state b) {
  const vec origin = pick(a.plane[SAMPLES] > 0, a.plane[CENTRE], b.plane[CENTRE]);
  const vec apart = only(b.plane[SAMPLES] > 0, b.plane[CENTRE] - origin);
  const vec first = a.plane[FIRST] + b.plane[FIRST] + b.plane[SAMPLES] * apart;
  const vec mean = origin + first / (a.plane[SAMPLES] + b.plane[SAMPLES]);
  return combine(PRESENT_MOMENTS, &(context){0}, recentre(a, mean), recentre(b, mean));
}

INLINE void merge_vector(sd_family family, bool compensated, context *c, sd_totals into,
                         sd_totals from, uint32_t i, uint32_t lanes) {
  const state a = load_state(family, into.at + i, into.stride, lanes);
  const state b = load_state(family, from.at + i, from.stride, lanes);
  const state merged = has_moments(family) ? merge_moments(a, b) : combine(family, c, a, b);
  store_state(family, into.at + i, into.stride, merged, lanes);
  UNROLLED_FOR (uint32_t p = 0; p < compensated_planes(family); p++) {
    if (!compensated) break;
    const uint32_t error_plane = plane_count(family) + p;
    double *error = into.at + error_plane * into.stride + i;
    vec high = a.plane[p];
    vec low = load_lanes(error, lanes) + load_lanes(from.at + error_plane * from.stride + i, lanes);
    add_compensated(&high, &low, b.plane[p]);
    store_lanes(error, low, lanes);
  }
}

INLINE bool merge(sd_family family, sd_accumulator of, sd_totals into, sd_totals from,
                  uint32_t cells) {
  context c = context_of(of);
  uint32_t i = 0;
  const bool frequent = family == SUM || has_moments(family);
  for (; frequent && i + LANES <= cells; i += LANES)
    merge_vector(family, of.compensated, &c, into, from, i, LANES);
  for (; i < cells; i += LANES)
    merge_vector(family, of.compensated, &c, into, from, i, frequent ? 1 : min32(LANES, cells - i));
  return any(c.overflow);
}

#define SPECIALISE(F)                                                                              \
  NOINLINE bool merge_##F(const sd_accumulator *of, const sd_totals *into, const sd_totals *from,  \
                          uint32_t cells) {                                                        \
    return merge(total_family(F), *of, *into, *from, cells);                                       \
  }
EACH_FAMILY(SPECIALISE)
#undef SPECIALISE

bool sd_merge_totals(sd_accumulator of, sd_totals into, sd_totals from, uint32_t cells) {
#define CASE(F)                                                                                    \
  case F: return merge_##F(&of, &into, &from, cells);
  switch (of.family) {
    EACH_FAMILY(CASE)
  default: __builtin_trap();
  }
#undef CASE
}
