// docs/internals/kd-tree.md derives each margin.
#include "search/kdtree/reduced.h"

#include "core/vmath.h"
#include "search/kdtree/scoring.h"

uint32_t sd_kd_axes(const sd_metric *metric) {
  const sd_embedding embedding = sd_embedding_of(metric);
  if (embedding.axes > MAX_AXES) return 0;
  // An infinite variance has a weight of 0, which would turn an infinite difference into NaN.
  for (uint32_t axis = 0; embedding.weights && axis < embedding.axes; axis++) {
    if (embedding.weights[axis] == 0) return 0;
  }
  return embedding.axes;
}

kd_gauge sd_kd_gauge_of(const sd_metric *metric) {
  const sd_embedding embedding = sd_embedding_of(metric);
  const bool single = metric->dtype == SD_FLOAT32;
  // Of the norms 1, 2 and infinity, the tree takes the one whose 1/p is nearest to the metric's.
  const double inverse = 1 / embedding.p;
  const kd_norm squares = embedding.weights ? WEIGHTED_SQUARES : SQUARES;
  const kd_norm norm = inverse > 0.75 ? MAGNITUDES : (inverse > 0.25 ? squares : LARGEST);
  const double excess = inverse - (norm == MAGNITUDES ? 1 : (norm == LARGEST ? 0 : 0.5));
  // The two norms differ by at most axes^|excess|, which is convex in the exponent.
  const double mismatch = 1 + 4 * fabs(excess) * (sqrt(sqrt(embedding.axes)) - 1);
  const double sum_error = single ? 0x1p-18 : 0x1p-40;
  const double power_error = single ? 0x1p-12 : 0x1p-32;
  const double error = excess != 0 ? power_error : sum_error;
  const double least = (excess < 0 ? 1 / mismatch : 1) * (1 - error);
  const double spread = mismatch * (1 + 3 * error);
  const bool squares_distances = is_squared(norm) && !embedding.squared;
  const double range = single ? (squares_distances ? 0x1p240 : 0x1p120) : 0x1p1000;
  return (kd_gauge){.embedding = embedding,
                    .norm = norm,
                    .single = single,
                    .narrows = paired_dtype(metric) == SD_FLOAT32,
                    .least_share = least,
                    .spread = is_squared(norm) ? spread * spread : spread,
                    .per_distance = 1 / (is_squared(norm) ? least * least : least),
                    .underflow = 1 / range,
                    .overflow = range};
}

double sd_limit_of_distance(const kd_gauge *gauge, double distance) {
  const sd_embedding *embedding = &gauge->embedding;
  if (distance < 0) return -INFINITY;
  double length = distance;
  if (embedding->sphere_radius) {
    const double angle = distance / embedding->sphere_radius;
    if (!(angle < PI)) return INFINITY;
    // The series of the chord, 2 sin(angle / 2), up to a positive term: so it is never too short.
    static const double series[] = {1, -1. / 24, 1. / 1920, -1. / 322560, 1. / 92897280};
    length = angle * polynomial(splat(angle * angle), series, 5)[0];
  }
  const double reduced = is_squared(gauge->norm) && !embedding->squared ? length * length : length;
  return with_range_margins(gauge, reduced * gauge->per_distance);
}

INLINE void reduce_leaf(const kd_gauge *gauge, kd_norm norm, const kd_tree *tree, uint32_t first,
                        const double *query, double *out) {
  enum { VECTORS = 8 };
  for (uint32_t part = 0; part < LEAF_POINTS; part += VECTORS * LANES) {
    const double *column = tree->coordinates + first + part;
    vec sums[VECTORS] = {0};
    uint32_t axis = 0;
    do {
      UNROLLED_FOR (uint32_t v = 0; v < VECTORS; v++)
        sums[v] =
            add_difference(gauge, norm, axis, sums[v], load(column + v * LANES) - query[axis]);
      column += column_pitch(tree);
    } while (++axis < tree->axes);
    UNROLLED_FOR (uint32_t v = 0; v < VECTORS; v++) store(out + part + v * LANES, sums[v]);
  }
}

void sd_reduce_leaf(const kd_gauge *gauge, const kd_tree *tree, uint32_t first, const double *query,
                    double *out) {
  switch (gauge->norm) {
  case SQUARES: reduce_leaf(gauge, SQUARES, tree, first, query, out); break;
  case WEIGHTED_SQUARES: reduce_leaf(gauge, WEIGHTED_SQUARES, tree, first, query, out); break;
  case MAGNITUDES: reduce_leaf(gauge, MAGNITUDES, tree, first, query, out); break;
  case LARGEST: reduce_leaf(gauge, LARGEST, tree, first, query, out); break;
  }
}
