// The fast types of variance: the shifted-data algorithm. They sum deviations, and their squares,
// from a centre that is first a value of the data and later the mean so far.
#ifndef SD_MOMENTS_H
#define SD_MOMENTS_H

#include "reduce/reducers/welford.h"

// MOVED is not 0 once a deviation was not 0, which tells equal values from squares that
// underflowed.
enum { CENTRE = 0, DEVIATIONS, SQUARES, MOVED, SAMPLES };

// Gives a `shifted` state its first centre. Equal values then have a variance of exactly 0.
INLINE state ensure_centre(const accumulator_type *type, state s, item in) {
  if (type->traits.shifted)
    s.field[CENTRE] = pick(is_nan(s.field[CENTRE]), nan_where(in.absent, in.x), s.field[CENTRE]);
  return s;
}

INLINE state add_deviation(state s, vec deviation) {
  s.field[DEVIATIONS] += deviation;
  s.field[SQUARES] += deviation * deviation;
  s.field[MOVED] = (vec)((ivec)s.field[MOVED] | (ivec)deviation);
  return s;
}

// The mean, or the centre where that is not finite.
INLINE vec mean_of(state s, vec samples) {
  const vec mean = s.field[CENTRE] + s.field[DEVIATIONS] / samples;
  return pick(is_finite(mean), mean, s.field[CENTRE]);
}

// Whether moving to the mean would cancel over three quarters of the squares.
INLINE ivec is_off_centre(state s, vec samples) {
  return s.field[DEVIATIONS] / samples * s.field[DEVIATIONS] > s.field[SQUARES] * constant(0.75);
}

INLINE state moments_update(const options *o, state s, item in) {
  return add_deviation(s, only(~in.absent, in.x - s.field[CENTRE]));
}

// Both must have the same centre.
INLINE state moments_merge(const options *o, state a, state b) {
  a.field[DEVIATIONS] += b.field[DEVIATIONS];
  a.field[SQUARES] += b.field[SQUARES];
  a.field[MOVED] = (vec)((ivec)a.field[MOVED] | (ivec)b.field[MOVED]);
  a.field[SAMPLES] += b.field[SAMPLES];
  return a;
}

INLINE state recentre(state s, vec centre) {
  const vec shift = only(s.field[SAMPLES] > 0, s.field[CENTRE] - centre);
  const vec shifted = s.field[DEVIATIONS] + s.field[SAMPLES] * shift;
  s.field[SQUARES] += shift * (s.field[DEVIATIONS] + shifted);
  s.field[DEVIATIONS] = shifted;
  s.field[MOVED] = (vec)((ivec)s.field[MOVED] | (ivec)shift);
  s.field[CENTRE] = centre;
  return s;
}

// Chan's merge, for any two centres: both move to their joint mean, where adding cancels nothing.
INLINE state merge_at_mean(const options *o, state a, state b) {
  const vec origin = pick(a.field[SAMPLES] > 0, a.field[CENTRE], b.field[CENTRE]);
  const vec apart = only(b.field[SAMPLES] > 0, b.field[CENTRE] - origin);
  const vec deviations = a.field[DEVIATIONS] + b.field[DEVIATIONS] + b.field[SAMPLES] * apart;
  const vec mean = origin + deviations / (a.field[SAMPLES] + b.field[SAMPLES]);
  return moments_merge(o, recentre(a, mean), recentre(b, mean));
}

INLINE state as_welford(state s, vec samples) {
  const vec offset = s.field[DEVIATIONS] / samples;
  const vec squares = vmax(s.field[SQUARES] - s.field[DEVIATIONS] * offset, splat(0));
  return (state){
      {[MEAN] = s.field[CENTRE], [MEAN_LOW] = offset, [M2] = squares, [WEIGHT] = samples}};
}

INLINE vec moments_result(reading *r, state s) {
  const state centred = as_welford(s, r->present);
  const vec apart = mean_less_centre(r, centred);
  const vec squares = squares_about_centre(r, centred);
  r->overflow |= has_left_range(s.field[SQUARES]);
  r->underflow |= ((s.field[MOVED] != 0) | (apart != 0)) & (squares < r->present * r->least);
  return spread_of(r, squares, r->present);
}

INLINE state moments_extend(const reading *r, state s) {
  state centred = as_welford(s, r->present);
  UNROLLED_FOR (uint32_t f = 0; f < WEIGHT; f++)
    centred.field[f] = only(r->present > 0, centred.field[f]);
  return welford_extend(r, centred);
}

// If the centre is an outlier, the variance's error is that of a sum times the number of rows. So
// in float32 the first block, which is centred on the first value, is short.
static const accumulator_type MOMENTS_TYPE = {
    .traits = {.fields = 4,
               .identity = {NAN},
               .shifted = true,
               .total_type = NAN_MOMENTS,
               .block = SUM_BLOCK,
               .first_block = LANES == 4 ? SD_FIRST_BLOCK : 0,
               .chains = 4,
               .streams = MAX_STREAMS,
               .kernels = FAST_KERNELS},
    .update = moments_update,
    .merge = moments_merge,
    .result = moments_result,
    .extend = moments_extend,
};

static const accumulator_type NAN_MOMENTS_TYPE;

INLINE state nan_moments_update(const options *o, state s, item in) {
  const ivec kept = is_kept(o, in);
  s = ensure_centre(&NAN_MOMENTS_TYPE, s, in);
  s.field[SAMPLES] += only(kept, constant(1));
  return add_deviation(s, only(kept, in.x - s.field[CENTRE]));
}

static const accumulator_type NAN_MOMENTS_TYPE = {
    .traits = {.fields = 5,
               .identity = {NAN},
               .shifted = true,
               .count_field = SAMPLES,
               .block = LANES == 4 ? SD_FIRST_BLOCK : SD_FLOAT64_BLOCK,
               .chains = 2,
               .kernels = BASIC_KERNELS},
    .update = nan_moments_update,
    .merge = moments_merge,
    .result = moments_result,
    .extend = moments_extend,
};

#endif
