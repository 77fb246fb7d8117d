#include "search/kdtree/shortlists.h"

#include "distance/embedding.h"

INLINE void gather_points(kd_pairs pairs, sd_dtype dtype, void *rows) {
  const uint32_t axes = pairs.tree->axes;
  for (uint32_t axis = 0; axis < axes; axis++) {
    const double *column = column_of(pairs.tree, axis);
    for (uint32_t i = 0; i < pairs.count; i++)
      set_value(dtype, rows, i * axes + axis, column[pairs.positions[i]]);
  }
}

void sd_measure_embedded(sd_scorer *scorer, const void *const *queries, const void *points,
                         uint32_t count, void *out) {
  const sd_metric *metric = &scorer->search->metric;
  scorer->scored += count;
  if (sd_embedding_of(metric).sphere_radius) {
    sd_arcs(metric, queries, points, count, out);
    return;
  }
  const void *rows[MAX_SHORTLISTED + 3];
  space_pointers(rows, points, metric->row_bytes, count);
  sd_pair_distances(metric, queries, rows, count, out, scorer->scratch);
}

void sd_score_kd_pairs(sd_scorer *scorer, kd_pairs pairs, sd_hit *hits) {
  const sd_metric *metric = &scorer->search->metric;
  ALIGNED double points[MAX_SHORTLISTED * MAX_AXES];
  ALIGNED double distances[MAX_SHORTLISTED];
  if (metric->dtype == SD_FLOAT32 && !sd_embedding_of(metric).sphere_radius) {
    gather_points(pairs, SD_FLOAT32, points);
  } else {
    gather_points(pairs, SD_FLOAT64, points);
  }
  sd_measure_embedded(scorer, pairs.queries, points, pairs.count, distances);
  const kd_tag *tags = pairs.tree->tags;
  const sd_dtype result = metric->dtype;
  for (uint32_t i = 0; i < pairs.count; i++) {
    hits[i].key = value_at(result, distances, i);
    hits[i].index = tags[pairs.positions[i]].index;
  }
}

void sd_finish_shortlists(sd_scorer *scorer, kd_shortlists *shortlists) {
  if (shortlists->count == 0) return;
  const uint32_t k = scorer->search->request.k;
  const kd_pairs pairs = {.tree = shortlists->tree,
                          .queries = shortlists->queries,
                          .positions = shortlists->positions,
                          .count = shortlists->pairs};
  if (pairs.count) sd_score_kd_pairs(scorer, pairs, shortlists->hits);
  for (uint32_t i = 0; i < shortlists->count; i++) {
    sd_query_hits *list = &shortlists->lists[i];
    sd_sort_hits(list->hits, list->count);
    list->count = min32(list->count, k);
    while (list->count && list->hits[list->count - 1].key > shortlists->bounds[i]) list->count--;
  }
  sd_emit_queries(scorer->search, shortlists->lists, shortlists->count);
  shortlists->count = shortlists->pairs = 0;
}
