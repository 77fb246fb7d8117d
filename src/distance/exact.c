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

// The squared chord from x to y or, where it is `opposite`, to its antipode: the arc sine is steep
// near 1.
INLINE vec shorter_chord(const vec *x, const vec *y, ivec *opposite) {
  vec near = splat(0);
  vec far = splat(0);
  UNROLLED_FOR (uint32_t i = 0; i < 3; i++) {
    near = accumulate(SQUARED_GAP, near, x[i], y[i], (extras){0});
    far = accumulate(SQUARED_GAP, far, x[i], -y[i], (extras){0});
  }
  *opposite = far < near;
  return vmin(near, far);
}

static bool is_norm_of_gap(const sd_metric_spec *spec) {
  return spec->direct == POWER_GAP || (spec->direct == SQUARED_GAP && spec->gain == 1);
}

// `second` gets the second sum that the finish takes, or for an arc whether it is from the
// antipode.
static vec sum_of(const sd_measure_job *job, const vec *x, const vec *y, vec *second) {
  const sd_metric_spec *spec = job->spec;
  const uint32_t depth = job->depth;
  if (spec->finish == ARC) return shorter_chord(x, y, (ivec *)second) * gain_of(job, false);
  vec sum = sd_duo_sum(spec->direct, x, y, depth, 0) * gain_of(job, false);
  *second = spec->finish == OVER_ABSOLUTE_SUM ? sd_duo_sum(ABSOLUTE_SUM, x, y, depth, 0) : splat(0);
  if (spec->direct == SQUARED_GAP && spec->fast && any(sum > 0.2)) {
    // Far apart, the product is as good, and gives exactly 1 for orthogonal rows and for zeros.
    sum = pick(sum > 0.2, 1 - sd_duo_sum(DOT_PRODUCT, x, y, depth, 0), sum);
  }
  return sum;
}

// Finishes are long chains of operations, which overlap only in a loop of their own. Those that
// take the rows' biases count bits, and have pairs of their own.
NOINLINE void finish_all(const sd_measure_job *job, const vec *seconds, uint32_t duos, vec *sums) {
  const sd_finish kind = job->spec->finish;
  if (kind == P_TH_ROOT || kind == FROM_BIT_COUNTS) __builtin_unreachable();
  for (uint32_t i = 0; i < duos; i++) {
    const vec distance = finish(kind, job, sums[i], seconds[i], splat(0), splat(0));
    sums[i] = kind == ARC ? pick((ivec)seconds[i], PI - distance, distance) : distance;
  }
}

void sd_exact_pairs(const sd_measure_job *job, const void *const *x, const void *const *y,
                    uint32_t count, double *out, void *duos) {
  vec seconds[MAX_PAIRS / 2];
  vec *x_duo = duos;
  vec *y_duo = x_duo + (job->width + 4) * plane_count_of(job, X_SIDE);
  const bool is_norm = is_norm_of_gap(job->spec);
  for (uint32_t i = 0; i < count; i += 2) {
    const uint32_t next = min32(i + 1, count - 1);
    if (i == 0 || x[i] != x[i - 2] || x[next] != x[i - 1]) {
      sd_duo_prepare(job, X_SIDE, x[i], x[next], x_duo);
    }
    sd_duo_prepare(job, Y_SIDE, y[i], y[next], y_duo);
    store(out + i,
          is_norm ? norm_of_gap(job, x_duo, y_duo) : sum_of(job, x_duo, y_duo, seconds + i / 2));
  }
  if (!is_norm) finish_all(job, seconds, ceil_div(count, 2), (vec *)out);
}
