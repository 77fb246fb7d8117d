#include "search/kdtree/shortlists.h"

void sd_score_kd_pairs(sd_scorer *scorer, kd_pairs pairs, sd_hit *hits) {
  const sd_metric *metric = &scorer->search->metric;
  ALIGNED double distances[MAX_SHORTLISTED];
  sd_measure_in_tree(metric, pairs, distances, scorer->scratch);
  scorer->scored += pairs.count;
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
