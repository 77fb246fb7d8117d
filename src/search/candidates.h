// What one query has found so far. Points may be offered in any order, each at most once.
#ifndef SD_CANDIDATES_H
#define SD_CANDIDATES_H

#include "search/search.h"

// A hit that is not scored yet has its lower bound as `key`, its slot as `index`, and about its
// upper bound as `high`. Once it is scored, `high` is NaN.
typedef struct {
  double bound; // no point with a greater key can be a neighbour
  sd_hit last;  // nor can one that follows this hit
  uint32_t query;
  int32_t group;
  int32_t own_index; // or -1, if the query is no point or may be its own neighbour like any other
  uint32_t count;
  uint32_t limit; // the count at which the hits are next thinned out
  uint32_t heap_size;
  sd_hit *hits;
  double *heap; // the top-k heap: the k least upper bounds, with the greatest at the root
} sd_candidates;

// What a thread needs to score points.
typedef struct {
  sd_search_job *search;
  void *scratch; // for the functions of the metric and of the quantizer
  void *rows;    // for sd_fetch_points
  uint64_t scored;
} sd_scorer;

void sd_carve_scorer(sd_search_job *search, sd_scorer *scorer, sd_arena *scratch);

// Sets the keys of up to MAX_PAIRS hits to the scores of these rows.
void sd_score_rows(sd_scorer *scorer, uint32_t query, sd_row_range rows, sd_hit *hits);

INLINE uint64_t sd_candidates_bytes(const sd_search_job *search) {
  return (uint64_t)search->room * sizeof(sd_hit) + round_up(search->kept, 2) * sizeof(double);
}

void sd_begin_candidates(const sd_search_job *search, sd_candidates *found, uint32_t query,
                         void *room);

// Both apply the radius, the filter's point_groups and the rule on a query's own point.
void sd_offer_scored(sd_scorer *scorer, sd_candidates *found, const sd_hit *hits, uint32_t count);
// Takes points whose keys lie within bounds {low, high}. Equal bounds are a score.
void sd_offer_bounded(sd_scorer *scorer, sd_candidates *found, const uint32_t *slots,
                      const f64x2 *bounds, uint32_t count);

// Leaves only the nearest so far, all scored, in any order.
void sd_resolve_candidates(sd_scorer *scorer, sd_candidates *found);
// The same; then sorts and emits them.
void sd_finish_candidates(sd_scorer *scorer, sd_candidates *found);

#endif
