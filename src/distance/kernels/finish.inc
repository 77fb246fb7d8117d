// The arithmetic of each finish, for one dtype. NaN stays NaN.
#include "distance/kernels/kernels.h"

// 0 / 0 is 0.
INLINE vec ratio(vec numerator, vec denominator) {
  return only(numerator != 0, numerator / denominator);
}

// 2 asin sqrt(s), the angle whose haversine is s, to 1e-8 in float32 and 1e-14 in float64,
// relatively.
INLINE vec inverse_haversine(vec s) {
  // The Taylor series of asin(t) / t, in t^2.
  static const double series[] = {
      1,
      0.16666666666666666,
      0.075,
      0.044642857142857144,
      0.030381944444444444,
      0.022372159090909092,
      0.017352764423076924,
      0.01396484375,
      0.011551800896139705,
      0.009761609529194078,
      0.008390335809616815,
      0.0073125258735988454,
      0.006447210311889649,
      0.005740037670841924,
      0.005153309682319905,
      0.004660143486915096,
      0.004240907093679363,
      0.003880964558837669,
      0.0035692053938259347,
      0.003297059503473485,
  };
  // Each third of the range has an identity that keeps t within 1/2.
  const ivec upper = s > constant(0.75);
  const ivec middle = (s > constant(0.25)) & ~upper;
  const vec sine = s + s - constant(1); // of the angle less pi / 2
  const vec square = pick(middle, sine * sine, vmax(vmin(s, constant(1) - s), splat(0)));
  const vec root = vsqrt(square);
  const vec factor = pick(middle, sine, pick(upper, -root, root) * constant(2));
  const vec start = only(middle, constant(PI / 2)) + only(upper, constant(PI));
  return start + factor * polynomial(square, series, LANES == 4 ? 10 : 20);
}

// How many columns are true in both of two rows, in x alone, in y alone, and in neither.
typedef struct {
  vec both;
  vec only_x;
  vec only_y;
  vec neither;
} contingency_table;

INLINE contingency_table contingency_at(const sd_metric *metric, const sd_sums *in, uint32_t i) {
  const vec both = load((const real *)in->sums + i);
  const vec in_x = load((const real *)in->x_bits + i);
  const vec only_y = load((const real *)in->y_bits + i) - both;
  return (contingency_table){both, in_x - both, only_y, (real)metric->width - in_x - only_y};
}

INLINE vec weigh_counts(sd_count_weights weights, contingency_table counts) {
  return (real)weights.both * counts.both + (real)weights.one * (counts.only_x + counts.only_y) +
         (real)weights.neither * counts.neither;
}

INLINE vec finish_at(sd_finish finish, const sd_metric *metric, const sd_metric_traits *traits,
                     const sd_sums *in, uint32_t i) {
  const vec sum = load((const real *)in->sums + i);
  switch (finish) {
  case AS_SUMMED: return sum;
  case ROOT: return vsqrt(sum);
  case P_TH_ROOT: {
    // vexp overflows a little early.
    const vec root = vexp(vlog(sum, -INFINITY) / (real)metric->p);
    return nan_where(is_infinite(root), root);
  }
  case OVER_WIDTH: return sum / (real)metric->width;
  case OVER_ABSOLUTE_SUM: {
    const vec denominator = load((const real *)in->absolute_sums + i);
    return nan_where(~is_finite(denominator), ratio(sum, denominator));
  }
  case AT_MOST_TWO: return vmin(sum, constant(2));
  case DIVERGENCE:
    return pick(sum > constant(INFINITE_DIVERGENCE), constant(INFINITY),
                vabs(only(~(sum < 0), sum)));
  case ARC: return (real)metric->sphere_radius * inverse_haversine(sum);
  case COUNT_RATIO: {
    const contingency_table counts = contingency_at(metric, in, i);
    return ratio(weigh_counts(traits->numerator, counts),
                 weigh_counts(traits->denominator, counts));
  }
  case YULE_RATIO: {
    const contingency_table counts = contingency_at(metric, in, i);
    const vec discordant = counts.only_x * counts.only_y;
    return ratio(2 * discordant, counts.both * counts.neither + discordant);
  }
  }
}

// Stores the lanes of `values` that come before `count`, and gives those of them that are NaN.
INLINE ivec store_before(real *out, uint32_t i, uint32_t count, vec values) {
  if (!RARELY(i + LANES > count)) {
    store(out + i, values);
    return is_nan(values);
  }
  store_lanes(out + i, values, count - i);
  return is_nan(values) & first_lanes((int32_t)(count - i));
}

INLINE bool finish_each(sd_finish finish, const sd_metric *given, sd_sums in, real *out) {
  // Copies, which the stores cannot alias.
  const sd_metric metric = *given;
  const sd_metric_traits traits = *metric.traits;
  ivec failed = mask_of(false);
  for (uint32_t i = 0; i < in.count; i += LANES)
    failed |= store_before(out, i, in.count, finish_at(finish, &metric, &traits, &in, i));
  return any(failed);
}

static bool finish_sums(const sd_metric *metric, const sd_sums *sums, void *out) {
#define CASE(finish)                                                                               \
  case finish: return finish_each(finish, metric, *sums, out);
  switch (metric->traits->finish) {
    CASE(AS_SUMMED)
    CASE(ROOT)
    CASE(P_TH_ROOT)
    CASE(OVER_WIDTH)
    CASE(OVER_ABSOLUTE_SUM)
    CASE(AT_MOST_TWO)
    CASE(DIVERGENCE)
    CASE(ARC)
    CASE(COUNT_RATIO)
    CASE(YULE_RATIO)
  }
#undef CASE
}

// The least sum over stored rows that underflow cannot have spoiled.
static real least_trusted_sum(const sd_metric *metric, const sd_sums *in) {
  if (in->cannot_underflow) return 0;
  // A product that underflows is off by at most half the least subnormal number. A few of those
  // stay within the bound of a plain sum, and spare sparse rows the reference path.
  const bool is_harmless =
      metric->term == PRODUCT && metric->traits->finish == AS_SUMMED && metric->width <= 64;
  return can_underflow(metric->term) && !is_harmless ? TINY_SUM : 0;
}

INLINE bool test_raw_sums(bool takes_root, const sd_metric *metric, const sd_sums *in, real *out) {
  const real *sums = in->sums;
  const uint32_t count = in->count;
  const vec gain = splat((real)metric->gain);
  const vec least = splat(least_trusted_sum(metric, in));
  ivec failed = mask_of(false);
  for (uint32_t i = 0; i < count; i += LANES) {
    const vec sum = load(sums + i) * gain;
    const ivec trusted = (vabs(sum) >= least) & is_finite(sum);
    failed |= store_before(out, i, count, nan_where(~trusted, takes_root ? vsqrt(sum) : sum));
  }
  return any(failed);
}

static bool finish_raw_sums(const sd_metric *metric, const sd_sums *in, void *out) {
  if (is_rooted(metric)) return test_raw_sums(true, metric, in, out);
  const bool is_finished = metric->traits->finish == AS_SUMMED;
  const bool failed = test_raw_sums(false, metric, in, is_finished ? out : in->sums);
  return is_finished ? failed : finish_sums(metric, in, out);
}
