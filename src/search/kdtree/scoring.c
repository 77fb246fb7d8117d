#include "search/kdtree/scoring.h"

void sd_measure_embedded(const sd_metric *metric, const void *const *queries, const void *points,
                         uint32_t count, void *out, void *scratch) {
  if (sd_embedding_of(metric).sphere_radius) {
    sd_arcs(metric, queries, points, count, out);
    return;
  }
  const void *rows[MAX_PAIRS + 3];
  space_pointers(rows, points, metric->row_bytes, count);
  sd_pair_distances(metric, queries, rows, count, out, scratch);
}

INLINE void gather_points(kd_pairs pairs, sd_dtype dtype, void *rows) {
  const uint32_t axes = pairs.tree->axes;
  for (uint32_t axis = 0; axis < axes; axis++) {
    const double *column = column_of(pairs.tree, axis);
    for (uint32_t i = 0; i < pairs.count; i++)
      set_value(dtype, rows, i * axes + axis, column[pairs.positions[i]]);
  }
}

void sd_measure_in_tree(const sd_metric *metric, kd_pairs pairs, void *out, void *scratch) {
  ALIGNED double points[MAX_PAIRS * MAX_AXES];
  if (paired_dtype(metric) == SD_FLOAT32) {
    gather_points(pairs, SD_FLOAT32, points);
  } else {
    gather_points(pairs, SD_FLOAT64, points);
  }
  sd_measure_embedded(metric, pairs.queries, points, pairs.count, out, scratch);
}
