// The metrics that are a norm of x - y. Each subtracts first, and then scales the difference
// near 1.
#include <limits.h>

#include "distance/reference/reference.h"

// The sum of squares of the scaled difference becomes a distance.
static vec finish_squares(const sd_metric *metric, vec squares, vec scale) {
  vec scaled = squares * metric->gain;
  sd_distance_kernels_f64.finish(metric, &(sd_sums){.sums = &scaled, .count = LANES}, &scaled);
  return (is_rooted(metric) ? scaled : scaled / scale) / scale;
}

// Each term is taken relative to the largest. Logarithms keep a ratio that float64 could not hold,
// as it may still count under a small p.
static vec power_norms(const sd_metric *metric, vec *difference, vec largest) {
  const vec log_largest = sd_log(largest, 0);
  for (uint32_t i = 0; i < metric->width; i++) {
    const vec log_ratio = sd_log(vabs(difference[i]), -INFINITY) - log_largest;
    difference[i] = sd_exp(metric->p * vmin(log_ratio, splat(0)));
  }
  const vec sum = sum_of_row(VALUE, difference, metric->width) * metric->gain;
  // The norm is largest * root^4, in an order in which only the result can leave the range.
  const vec root = sd_exp(sd_log(sum, 0) / metric->p / 4);
  const vec scale = inverse_scale(largest);
  return (root / scale * root * root) * (largest * scale * root);
}

// A number as a mantissa and a power of two, which has no range to leave.
typedef struct {
  double mantissa;
  int exponent;
} wide_number;

static wide_number widen(double value) {
  wide_number wide = {0};
  wide.mantissa = frexp(value, &wide.exponent);
  return wide;
}

static wide_number wide_difference(double a, double b) {
  const bool overflows = isinf(a - b);
  wide_number wide = widen(overflows ? a / 2 - b / 2 : a - b);
  wide.exponent += overflows;
  return wide;
}

// The Mahalanobis distance in one lane, for rows and a VI of any range. The first pass finds the
// largest term, and the second adds the terms relative to it.
NOINLINE double wide_mahalanobis(const sd_metric *metric, const vec *x, const vec *y, int lane) {
  const uint32_t width = metric->width;
  int top = INT_MIN / 2;
  vec high = splat(0);
  vec low = splat(0);
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t i = 0; i < width; i++) {
      const wide_number left = wide_difference(y[i][lane], x[i][lane]);
      for (uint32_t j = 0; left.mantissa != 0 && j < width; j++) {
        if (metric->parameter[i * width + j] == 0) continue;
        const wide_number entry = widen(metric->parameter[i * width + j]);
        const wide_number right = wide_difference(y[j][lane], x[j][lane]);
        const double mantissa = left.mantissa * entry.mantissa * right.mantissa;
        const int exponent = left.exponent + entry.exponent + right.exponent;
        if (mantissa == 0) continue;
        if (exponent > top) top = exponent + (exponent & 1); // even, to have a root
        if (pass == 1) add_compensated(&high, &low, splat(ldexp(mantissa, exponent - top)));
      }
    }
  }
  return ldexp(vsqrt(vmax(compensated_sum(high, low), splat(0)))[0], top / 2);
}

static vec mahalanobis(const sd_metric *metric, const vec *x, const vec *y, vec *difference,
                       vec scale) {
  const uint32_t width = metric->width;
  ivec lost = mask_of(false); // whether scaling took a difference below the normal range
  vec poison = splat(0);      // NaN if a row is not finite
  for (uint32_t i = 0; i < width; i++) {
    lost |= (x[i] != y[i]) & (vabs(difference[i]) < constant(SMALLEST_NORMAL));
    poison += x[i] * 0 + y[i] * 0;
  }
  vec high = splat(0);
  vec low = splat(0);
  for (uint32_t i = 0; i < width; i++) {
    add_compensated(&high, &low,
                    difference[i] *
                        sd_weighted_sum(difference, metric->parameter + i * width, width));
  }
  const vec form = compensated_sum(high, low);
  const ivec is_right = ~lost & (vabs(form) >= constant(TINY_SUM)) & is_finite(form);
  vec distance = finish_squares(metric, vmax(form, splat(0)), scale);
  for (int lane = 0; lane < LANES; lane++) {
    if (is_right[lane]) continue;
    distance[lane] = poison[lane] == 0 ? wide_mahalanobis(metric, x, y, lane)
                                       : sum_of_row(LARGEST_MAGNITUDE, difference, width)[lane];
  }
  return distance;
}

vec sd_norms_of_difference(const sd_metric *metric, const vec *x, const vec *y, vec *spare) {
  const sd_preparation preparation = metric->traits->preparation;
  const uint32_t width = metric->width;
  vec *difference = spare;
  for (uint32_t i = 0; i < width; i++) difference[i] = y[i] - x[i];
  for (uint32_t i = 0; preparation == STANDARDISED && i < width; i++) {
    // A difference that overflows may come back into range.
    const double weight = metric->tables.factor[i];
    difference[i] = pick(is_infinite(difference[i]), (y[i] * 0.5 - x[i] * 0.5) * weight * 2,
                         difference[i] * weight);
  }
  const vec largest = sum_of_row(LARGEST_MAGNITUDE, difference, width);
  if (!any(largest != 0)) return largest;
  vec norm;
  if (metric->term == POWERED_DIFFERENCE) {
    norm = power_norms(metric, difference, largest);
  } else {
    const vec scale = inverse_scale(largest);
    sd_scale_rows(difference, width, scale);
    if (preparation == WHITENED)
      return only(largest != 0, mahalanobis(metric, x, y, difference, scale));
    norm = finish_squares(metric, sum_of_row(PRODUCT, difference, width), scale);
  }
  return pick((largest > 0) & is_finite(largest), norm, largest);
}
