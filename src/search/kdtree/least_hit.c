// docs/internals/kd-tree.md shows why each bound holds.
#include "search/kdtree/least_hit.h"

#include <float.h>

#include "core/vmath.h"
#include "search/kdtree/scoring.h"

// The tree's norm from a query to a point, with no overflow or underflow on the way.
static double norm_of_difference(const kd_gauge *gauge, const double *query, const double *point) {
  const sd_embedding *embedding = &gauge->embedding;
  double differences[MAX_AXES];
  double largest = 0;
  for (uint32_t axis = 0; axis < embedding->axes; axis++) {
    const double difference = vmin(splat(fabs(point[axis] - query[axis])), splat(DBL_MAX))[0];
    differences[axis] = embedding->weights ? difference * embedding->weights[axis] : difference;
    largest = vmax(splat(largest), splat(differences[axis]))[0];
  }
  if (gauge->norm == LARGEST) return largest;
  const double scale = inverse_scale(splat(largest))[0];
  double sum = 0;
  for (uint32_t axis = 0; axis < embedding->axes; axis++) {
    const double difference = differences[axis] * scale;
    sum += is_squared(gauge->norm) ? difference * difference : difference;
  }
  return vmin(splat((is_squared(gauge->norm) ? sqrt(sum) : sum) / scale), splat(DBL_MAX))[0];
}

// The pair kernel gives at least this for two points whose norm is `norm` or more.
static double least_distance(const kd_gauge *gauge, double norm) {
  const sd_embedding *embedding = &gauge->embedding;
  double least = norm * gauge->least_share;
  if (embedding->squared) least *= least;
  // An arc is no shorter than its chord, unless the chord's square underflowed.
  if (embedding->sphere_radius) least = (least - 0x1p-500) * embedding->sphere_radius;
  least -= gauge->single ? 0x1p-147 : 0x1p-1070;
  if (!(least > 0)) return 0;
  return gauge->single ? (float)least : least;
}

// Whether the pair kernel gives no less for any difference that is as large on every axis as one of
// this norm. Its plain sums and maxima do, as rounding is monotonic.
static bool is_monotonic(const kd_gauge *gauge, double norm) {
  const sd_embedding *embedding = &gauge->embedding;
  if (embedding->sphere_radius || embedding->weights) return false;
  const double range = gauge->single ? 0x1p40 : 0x1p400;
  const bool is_plain_sum = embedding->p == 1 || embedding->p == 2;
  return embedding->p == INFINITY || (is_plain_sum && norm > 1 / range && norm < range);
}

sd_hit sd_least_hit(sd_scorer *scorer, const kd_gauge *gauge, const kd_tree *tree, uint32_t node,
                    kd_query query) {
  sd_hit least = {.key = INFINITY, .index = (int32_t)min32(tree->least_indices[node], INT32_MAX)};
  const kd_bounds *box = boxes_of(tree, node);
  ALIGNED double nearest[MAX_AXES];
  ALIGNED float narrowed[MAX_AXES];
  bool is_one_point = true;
  bool infinitely_far = false;
  for (uint32_t axis = 0; axis < tree->axes; axis++) {
    const vec low = splat(((const double *)&box[axis].low)[node % 2]);
    const vec high = splat(((const double *)&box[axis].high)[node % 2]);
    nearest[axis] = vmin(vmax(splat(query.embedded[axis]), low), high)[0];
    narrowed[axis] = (float)nearest[axis];
    infinitely_far |= isinf(nearest[axis]) || isinf(query.embedded[axis]);
    // The difference of equal infinities is NaN, so none of the points is a neighbour.
    if (isinf(nearest[axis]) && low[0] == high[0] && low[0] == query.embedded[axis])
      least.index = INT32_MAX;
    is_one_point &= low[0] == high[0];
  }
  if (infinitely_far) return least;
  const double norm = norm_of_difference(gauge, query.embedded, nearest);
  if (norm > 0 && (is_one_point || is_monotonic(gauge, norm))) {
    ALIGNED double distance[LANES];
    const sd_metric *metric = &scorer->search->metric;
    sd_measure_embedded(metric, &query.paired, gauge->narrows ? (void *)narrowed : nearest, 1,
                        distance, scorer->scratch);
    scorer->scored++;
    least.key = value_at(metric->dtype, distance, 0);
  } else {
    least.key = least_distance(gauge, norm);
  }
  return least;
}
