// SD_REFERENCE_PAIRS.
#include "distance/reference/reference.h"

static vec finished_sums(const sd_metric *metric, const vec *x, const vec *y) {
  const sd_metric_traits *traits = metric->traits;
  const uint32_t depth = metric->depth;
  vec sum = sd_reference_sum(metric->term, x, y, depth, 0) * metric->gain;
  const ivec is_far = sum > 0.4 * metric->gain;
  if (has_unit_rows(traits) && traits->expanded_term == PRODUCT && any(is_far)) {
    // Far apart, the product is as good, and is exact for orthogonal rows and for zeros.
    sum = pick(is_far, (1 - sd_reference_sum(PRODUCT, x, y, depth, 0)) * (2 * metric->gain), sum);
  }
  const vec absolute_sum =
      traits->finish == OVER_ABSOLUTE_SUM ? sd_reference_sum(ABSOLUTE_SUM, x, y, depth, 0) : sum;
  sd_distance_kernels_f64.finish(
      metric, &(sd_sums){.sums = &sum, .count = LANES, .absolute_sums = &absolute_sum}, &sum);
  return sum;
}

// Whether a sum of finite rows can overflow on its way to a distance that is in range.
static bool can_overflow(const sd_metric *metric) {
  const sd_preparation preparation = metric->traits->preparation;
  return metric->dtype == SD_FLOAT64 && (preparation == AS_GIVEN || preparation == VALUES_AND_LOGS);
}

// Measures again from rows that are scaled down. What that loses to underflow is negligible beside
// the terms that overflowed.
NOINLINE vec rescaled_retry(const sd_metric *metric, vec *x, vec *y) {
  const double scale = 0x1p540;
  sd_scale_rows(x, metric->depth, splat(1 / scale));
  if (metric->term != LOG_RATIO) sd_scale_rows(y, metric->depth, splat(1 / scale));
  const vec distance = finished_sums(metric, x, y);
  if (metric->traits->finish == OVER_ABSOLUTE_SUM) return distance;
  const double unscale = is_rooted(metric) ? sqrt(scale) : scale;
  return metric->term == PRODUCT ? distance * unscale * unscale : distance * unscale;
}

void sd_reference_pairs(const sd_metric *metric, sd_pairs pairs, double *out, void *scratch) {
  // There is room for three pairs of rows. The logarithms of x, if any, take the second.
  vec *x = scratch;
  vec *spare = x + metric->width;
  vec *y = spare + metric->width;
  const void *prepared[LANES] = {0}; // the stored rows that are in x
  for (uint32_t i = 0; i < pairs.count; i += LANES) {
    const uint32_t next = min32(i + 1, pairs.count - 1);
    if (pairs.x[i] != prepared[0] || pairs.x[next] != prepared[1]) {
      prepared[0] = pairs.x[i];
      prepared[1] = pairs.x[next];
      sd_prepare_rows(metric, X_SIDE, prepared, x);
    }
    sd_prepare_rows(metric, Y_SIDE, (const void *[]){pairs.y[i], pairs.y[next]}, y);
    if (is_norm_of_difference(metric)) {
      store(out + i, sd_norms_of_difference(metric, x, y, spare));
      continue;
    }
    vec distance = finished_sums(metric, x, y);
    if (can_overflow(metric) && any(~is_finite(distance))) {
      // Rows that are not finite fare no better, but their tiny values must not turn infinity into
      // NaN.
      const vec retried = rescaled_retry(metric, x, y);
      distance = pick(is_finite(distance) | is_nan(retried), distance, retried);
      prepared[0] = NULL;
    }
    store(out + i, distance);
  }
}
