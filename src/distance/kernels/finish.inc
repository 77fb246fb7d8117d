// The arithmetic of each finish, for one dtype. NaN stays NaN.
#include "distance/kernels/kernels.h"

// 0 / 0 is 0.
INLINE vec ratio(vec numerator, vec denominator) {
  return only(numerator != 0, numerator / denominator);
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
  case ARC: return (real)(2 * metric->sphere_radius) * vasin(vsqrt(vmin(sum, splat(1))));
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
