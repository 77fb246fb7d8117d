// Distances in float64, in forms that neither cancel, overflow nor underflow.
#include "distance/duo.h"

static vec quadratic_form(const sd_measure_job *job, const vec *gap) {
  vec high = splat(0);
  vec low = splat(0);
  for (uint32_t i = 0; i < job->width; i++) {
    add_compensated(&high, &low,
                    gap[i] * sd_duo_weigh(gap, job->parameter + i * job->width, job->width));
  }
  return vmax(compensated_sum(high, low), splat(0));
}

// The metrics that are a norm of x - y: subtracts first, and scales the gap near 1.
static vec norm_of_gap(const sd_measure_job *job, const vec *x, vec *y) {
  const uint32_t width = job->width;
  for (uint32_t i = 0; i < width; i++) y[i] -= x[i];
  for (uint32_t i = 0; job->metric == SD_SEUCLIDEAN && i < width; i++) {
    y[i] *= job->basis.factor[i];
  }
  const vec largest = sd_duo_sum(LARGEST_MAGNITUDE, y, y, width, 0);
  if (!any(largest != 0)) return largest;
  vec norm;
  if (job->metric == SD_MINKOWSKI) {
    // Each term is the power of gap / largest, as the difference from that of 0.
    vec *zeros = y + width;
    zero_bytes(zeros, width * sizeof(vec));
    for (uint32_t i = 0; i < width; i++) y[i] /= largest;
    const vec logarithm = vlog(sd_duo_sum(POWER_GAP, y, zeros, width, job->p), 0) / job->p;
    const vec root = vexp(logarithm * 0.5);
    norm = largest * root * root;
  } else {
    const vec scale = inverse_scale(largest);
    sd_duo_scale(y, width, scale);
    const vec squares = job->metric == SD_MAHALANOBIS ? quadratic_form(job, y)
                                                      : sd_duo_sum(DOT_PRODUCT, y, y, width, 0);
    norm = (job->spec->finish == ROOT ? vsqrt(squares) : squares / scale) / scale;
  }
  return pick((largest > 0) & is_finite(largest), norm, largest);
}

// Only the metrics that count bits finish from the rows' biases, and they have pairs of their own.
static vec distance_of(const sd_measure_job *job, const vec *x, vec *y) {
  const vec unused = splat(0);
  const sd_metric_spec *spec = job->spec;
  const uint32_t depth = job->depth;
  if (spec->direct == POWER_GAP || (spec->direct == SQUARED_GAP && spec->gain == 1)) {
    return norm_of_gap(job, x, y);
  }
  vec sum = sd_duo_sum(spec->direct, x, y, depth, 0) * gain_of(job, false);
  vec second = splat(0);
  if (spec->finish == OVER_ABSOLUTE_SUM) second = sd_duo_sum(ABSOLUTE_SUM, x, y, depth, 0);
  if (spec->direct == SQUARED_GAP && spec->fast && any(sum > 0.2)) {
    // Far apart, the product is as good, and gives exactly 1 for orthogonal rows and for zeros.
    sum = pick(sum > 0.2, 1 - sd_duo_sum(DOT_PRODUCT, x, y, depth, 0), sum);
  }
  if (spec->finish == ARC && any(sum > 0.9)) {
    // The arc sine is steep near 1, so measure to the antipode instead.
    sd_duo_scale(y, depth, splat(-1));
    const vec opposite = sd_duo_sum(SQUARED_GAP, x, y, depth, 0) * gain_of(job, false);
    const vec arc = finish(ARC, job, pick(sum > 0.9, opposite, sum), second, unused, unused);
    return pick(sum > 0.9, PI - arc, arc);
  }
  return finish(spec->finish, job, sum, second, unused, unused);
}

void sd_exact_pairs(const sd_measure_job *job, const void *const *x, const void *const *y,
                    uint32_t count, double *out, void *duos) {
  vec *x_duo = duos;
  vec *y_duo = x_duo + (job->width + 4) * plane_count_of(job, X_SIDE);
  for (uint32_t i = 0; i < count; i += 2) {
    const uint32_t next = min32(i + 1, count - 1);
    if (i == 0 || x[i] != x[i - 2] || x[next] != x[i - 1]) {
      sd_duo_prepare(job, X_SIDE, x[i], x[next], x_duo);
    }
    sd_duo_prepare(job, Y_SIDE, y[i], y[next], y_duo);
    store_lanes(out + i, distance_of(job, x_duo, y_duo), next - i + 1);
  }
}
