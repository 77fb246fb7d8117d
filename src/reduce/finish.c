// What each reducer makes of its family's total, and writing the results.
#include "core/convert.h"
#include "reduce/families.h"
#include "reduce/fold.h"

enum { CHUNK = 256 };

// The cells being finished. `rows` counts every value; `present` leaves out skipped NaNs.
typedef struct {
  state s;
  vec rows;
  vec present;
  vec centre;
  ivec underflow;
} cell;

// Sums below this much a term may have lost to underflow what a mean or a root would bring back.
INLINE double underflow_limit(const sd_fold_job *fold) {
  return fold->arithmetic == SD_FLOAT32 ? 0x1p-110 : 0x1p-1000;
}

INLINE vec variance(const sd_fold_job *fold, cell *at) {
  const state s = at->s;
  const vec n = at->present;
  const vec offset = s.plane[FIRST] / n;
  vec squares = vmax(s.plane[SECOND] - s.plane[FIRST] * offset, splat(0));
  ivec moved = s.plane[MOVED] != 0;
  if (fold->centre) {
    const vec apart = s.plane[CENTRE] - at->centre * fold->scale + offset;
    squares += n * apart * apart;
    moved |= apart != 0;
    at->s.plane[SECOND] = pick(is_infinite(squares), squares, s.plane[SECOND]);
  }
  at->underflow |= moved & (squares < n * underflow_limit(fold));
  if (fold->complex) squares += swap_halves(squares);
  const vec divisor = n - fold->correction;
  return nan_where(divisor <= 0, squares / divisor);
}

INLINE vec power_of_two(vec exponent) {
  return (vec)INT_OP(shl)((v128_t)(exponent + (0x1.8p52 + EXPONENT_BIAS)), MANTISSA_BITS);
}

INLINE vec product(sd_family family, state s) {
  s = split_factor(family, s.plane[MANTISSA], s.plane[EXPONENT]);
  const vec exponent = vmin(vmax(s.plane[EXPONENT], splat(-2000)), splat(2000));
  const vec half = exponent * 0.5 + 0x1.8p52 - 0x1.8p52;
  return s.plane[MANTISSA] * power_of_two(half) * power_of_two(exponent - half);
}

INLINE vec weighted(const sd_fold_job *fold, bool mean, cell *at) {
  const state s = at->s;
  at->rows = s.plane[WEIGHED];
  at->present = s.plane[KEPT];
  if (!mean) return s.plane[TOTAL] / fold->scale; // a rescue scales the weights too
  const ivec cancelled = (s.plane[WEIGHT] == 0) & (at->present > 0);
  at->rows = only(~cancelled, at->rows);
  at->underflow |= (vabs(s.plane[TOTAL]) < at->present * underflow_limit(fold)) &
                   (vabs(s.plane[WEIGHT]) < at->present * 0x1p-4) & ~cancelled;
  return nan_where(is_infinite(s.plane[WEIGHT]), s.plane[TOTAL] / s.plane[WEIGHT]);
}

INLINE vec result_of(sd_family family, const sd_fold_job *fold, sd_reducer reducer, cell *at) {
  const state s = at->s;
  const double unscale = 1 / fold->scale;
  switch (family) {
  case WEIGHTED_SUM: return weighted(fold, reducer == SD_MEAN, at) * unscale;
  case PRESENT_MOMENTS: {
    at->present = s.plane[SAMPLES];
    const vec spread = variance(fold, at);
    return (reducer == SD_STD ? vsqrt(spread) : spread * unscale) * unscale;
  }
  case EXTREME: return reducer == SD_MIN ? -s.plane[PEAK] : s.plane[PEAK];
  case ARG_EXTREME: return ints_to_reals((ivec)s.plane[POSITION]);
  case EXP_SUM: {
    const ivec only_lowest = s.plane[PEAK] == -INFINITY;
    if (reducer == SD_LOGSUMEXP) return s.plane[PEAK] + vlog(s.plane[POWERS], 0);
    if (reducer == SD_SOFTMAX_SHIFT) return s.plane[PEAK];
    return nan_where((s.plane[PEAK] == INFINITY) | is_nan(s.plane[POWERS]),
                     only(~only_lowest, 1 / s.plane[POWERS]));
  }
  case PRODUCT:
  case COMPLEX_PRODUCT: return product(family, s);
  case ROWS: return at->present;
  default: return (reducer == SD_MEAN ? s.plane[TOTAL] / at->present : s.plane[TOTAL]) * unscale;
  }
}

// The totals of an output's accumulator, and its two counts.
typedef struct {
  sd_totals totals;
  const double *rows;
  const double *present;
  const double *centre;
} inputs;

INLINE vec stand_in(const sd_fold_job *fold, double value) {
  return fold->complex && !isnan(value) ? (vec){value, 0} : splat(value);
}

INLINE void evaluate(sd_family family, sd_fold_job *fold, const sd_output *output, inputs in,
                     uint32_t count, double *out) {
  const vec of_nothing = stand_in(fold, output->of_nothing);
  const vec of_missing = stand_in(fold, output->of_missing);
  const bool compensated = fold->accumulators[output->accumulator].compensated;
  ivec overflow = mask_of(false);
  cell at = {0};
  for (uint32_t i = 0; i < count; i += LANES) {
    const uint32_t lanes = min32(LANES, count - i);
    at.s = load_state(family, in.totals.at + i, in.totals.stride, lanes);
    for (uint32_t p = 0; compensated && p < compensated_planes(family); p++) {
      const double *error = in.totals.at + (plane_count(family) + p) * in.totals.stride + i;
      at.s.plane[p] = compensated_sum(at.s.plane[p], load_lanes(error, lanes));
    }
    at.rows = load_lanes(in.rows + i, lanes);
    at.present = load_lanes(in.present + i, lanes);
    if (is_moments(family) && in.centre) at.centre = load_lanes(in.centre + i, lanes);
    const vec value = result_of(family, fold, output->reducer, &at);
    overflow |= overflows(family, at.s);

    store(out + i, pick(at.rows == 0, of_nothing, pick(at.present == 0, of_missing, value)));
  }
  const uint32_t alarms =
      (any(overflow) ? SD_OVERFLOWED : 0) | (any(at.underflow) ? SD_UNDERFLOWED : 0);
  if (alarms) fold->job.outcome |= alarms;
}

static double *planes_of(const sd_fold_job *fold, sd_totals summary, uint32_t accumulator) {
  for (uint32_t i = 0; i < accumulator; i++) {
    summary.at += total_planes(fold->accumulators[i]) * summary.stride;
  }
  return summary.at;
}

static void finish_output(sd_fold_job *fold, const sd_output *output, sd_totals summary,
                          uint32_t count, uint32_t first) {
  ALIGNED double values[CHUNK];
  const double *rows = planes_of(fold, summary, fold->accumulator_count);
  inputs in = {{planes_of(fold, summary, output->accumulator), summary.stride},
               rows,
               rows,
               fold->centre ? fold->centre + first : NULL};
  if (fold->accumulators[output->counter].family == PRESENT_SUM) {
    in.present = planes_of(fold, summary, output->counter) + PRESENT * summary.stride;
  }
  const sd_family family = output->reducer == SD_COUNT
                               ? ROWS
                               : total_family(fold->accumulators[output->accumulator].family);
#define CASE(F)                                                                                    \
  case F: evaluate(total_family(F), fold, output, in, count, values); break;
  switch (family) { EACH_FAMILY(CASE) }
#undef CASE
  sd_write_results(fold, output, values, count, first);
}

void sd_finish_summary(sd_fold_job *fold, sd_totals summary, uint32_t cells, uint32_t first) {
  for (uint32_t done = 0; done < cells; done += CHUNK) {
    for (uint32_t i = 0; i < fold->output_count; i++) {
      finish_output(fold, &fold->outputs[i], (sd_totals){summary.at + done, summary.stride},
                    part_size(cells, done, CHUNK), first + done);
    }
  }
}

// Keeps each earlier result that did not need this rescue, or did not survive it.
static void keep_sound(const sd_fold_job *fold, const void *out, sd_dtype dtype, double *values,
                       uint32_t count) {
  ALIGNED double earlier[CHUNK];
  sd_convert_block(out, dtype, count, earlier, SD_FLOAT64);
  for (uint32_t i = 0; i < count; i++) {
    const bool better = fold->rescue == SD_OVERFLOWED ? !isfinite(earlier[i])
                                                      : isfinite(values[i]) && values[i] != 0;
    if (!better) values[i] = earlier[i];
  }
}

void sd_write_results(const sd_fold_job *fold, const sd_output *output, double *values,
                      uint32_t count, uint32_t first) {
  const sd_reducer reducer = output->reducer;
  if (fold->complex && (reducer == SD_VAR || reducer == SD_STD || reducer == SD_COUNT)) {
    if (output->as_complex) {
      for (uint32_t i = 1; i < count; i += 2) values[i] = 0;
    } else {
      count /= 2;
      first /= 2;
      for (uint32_t i = 1; i < count; i++) values[i] = values[2 * i];
    }
  }
  const uint32_t run = output->run ? output->run : UINT32_MAX;
  uint32_t origin = first / run * output->pitch;
  for (uint32_t done = 0, within = first % run; done < count; within = 0, origin += output->pitch) {
    const uint32_t n = min32(count - done, run - within);
    char *out = output->out + (origin + within) * dtype_bytes(output->dtype);
    if (fold->rescue) keep_sound(fold, out, output->dtype, values + done, n);
    sd_narrow_block(values + done, n, out, output->dtype);
    done += n;
  }
}
