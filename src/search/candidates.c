// Scoring is put off until many hits have gathered or the points end. By then the k-th least upper
// bound has ruled most of them out.
#include "search/candidates.h"

#include "distance/pairs.h"

// How many hits are scored together, so that their rows' cache misses overlap.
enum { MAX_SCORE_BATCH = 16 };

static uint32_t score_batch(const sd_metric *metric) {
  return clamp32(BLOCK_BYTES / metric->row_bytes, 1, MAX_SCORE_BATCH);
}

void sd_carve_scorer(sd_search_job *search, sd_scorer *scorer, sd_arena *scratch) {
  const sd_metric *metric = &search->metric;
  *scorer = (sd_scorer){.search = search};
  scorer->scratch = sd_carve(scratch, sd_metric_scratch_bytes(metric));
  scorer->rows =
      sd_carve(scratch, sd_fetch_bytes(metric, &search->request.points, score_batch(metric)));
}

void sd_score_rows(sd_scorer *scorer, uint32_t query, sd_row_range rows, sd_hit *hits) {
  const sd_metric *metric = &scorer->search->metric;
  const sd_row_range x = {.matrix = query_row(scorer->search, query), .count = 1};
  ALIGNED double distances[MAX_PAIRS];
  sd_pair_grid(metric, x, rows, distances, rows.count, scorer->scratch);
  scorer->scored += rows.count;
  for (uint32_t i = 0; i < rows.count; i++)
    hits[i].key = key_of(metric, value_at(metric->dtype, distances, i));
}

// How many hits may gather before the next look at them. It grows with those that stay, so the
// looks take linear time in all.
static uint32_t next_limit(const sd_search_job *search, uint32_t count) {
  if (search->kept == 0) return search->room;
  return (uint32_t)min64(search->room, 2ULL * count + 3ULL * search->kept + 192);
}

void sd_begin_candidates(const sd_search_job *search, sd_candidates *found, uint32_t query,
                         void *room) {
  const sd_search_request *request = &search->request;
  const double given = request->radii ? request->radii[query] : request->radius;
  const double radius = search->metric.dtype == SD_FLOAT32 ? (float)given : given;
  *found = (sd_candidates){
      .bound = key_of(&search->metric, radius),
      .last = {.key = INFINITY, .index = INT32_MAX},
      .query = query,
      .group = request->filter.query_groups ? request->filter.query_groups[query] : 0,
      .own_index = request->self == SD_SELF_IS_ANY ? -1 : query_index(search, query),
      .limit = next_limit(search, 0),
      .hits = room,
      .heap = (double *)((sd_hit *)room + search->room),
  };
}

// Adds an upper bound to the top-k heap, and lowers the query's bound to the heap's root.
INLINE void push_upper_bound(sd_candidates *found, uint32_t k, double high) {
  double *heap = found->heap;
  uint32_t at = 0;
  if (found->heap_size < k) {
    for (at = found->heap_size++; at > 0 && heap[(at - 1) / 2] < high; at = (at - 1) / 2) {
      heap[at] = heap[(at - 1) / 2];
    }
  } else {
    if (k == 0 || !(high < heap[0])) return;
    for (uint32_t child; (child = 2 * at + 1) < k; at = child) {
      child += heap[min32(child + 1, k - 1)] > heap[child];
      if (heap[child] <= high) break;
      heap[at] = heap[child];
    }
  }
  heap[at] = high;
  if (found->heap_size == k && heap[0] < found->bound) found->bound = heap[0];
}

// This drops NaN scores too.
static void drop_beyond_bound(sd_candidates *found) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < found->count; i++) {
    const sd_hit hit = found->hits[i];
    found->hits[count] = hit;
    count += hit.key <= found->bound;
  }
  found->count = count;
}

// The index that decides a point's ties.
INLINE int32_t tie_index(const sd_candidates *found, int32_t index) {
  return index == found->own_index ? SD_OWN_INDEX : index;
}

// Whether a hit is not scored, and its key is within the bound this share of the way up its
// interval.
INLINE bool is_promising(sd_hit hit, double share, double bound) {
  const double key = share ? hit.key + share * (hit.high - hit.key) : hit.key;
  return !isnan(hit.high) & (key <= bound);
}

// Returns how many it scored.
static uint64_t score_hits(sd_scorer *scorer, sd_candidates *found, double share) {
  const uint64_t before = scorer->scored;
  sd_search_job *search = scorer->search;
  const sd_points *points = &search->request.points;
  const uint32_t batch = score_batch(&search->metric);
  for (uint32_t i = 0; i < found->count;) {
    int32_t slots[MAX_SCORE_BATCH];
    uint32_t places[MAX_SCORE_BATCH];
    sd_hit scores[MAX_SCORE_BATCH];
    sd_span span = {.list = slots};
    for (; i < found->count && span.count < batch; i++) {
      slots[span.count] = found->hits[i].index;
      places[span.count] = i;
      span.count += is_promising(found->hits[i], share, found->bound);
    }
    if (span.count == 0) break;
    sd_prefetch_points(&search->metric, points, span);
    sd_score_rows(scorer, found->query,
                  sd_fetch_points(&search->job, &search->metric, points, span, scorer->rows),
                  scores);
    for (uint32_t j = 0; j < span.count; j++) {
      const double key = scores[j].key;
      const int32_t index = key <= found->bound ? sd_index_of(points, (uint32_t)slots[j]) : 0;
      found->hits[places[j]] = (sd_hit){key, tie_index(found, index), NAN};
      if (key <= found->bound) push_upper_bound(found, search->kept, key);
    }
  }
  return scorer->scored - before;
}

// Scores the likeliest hits first, as their scores rule out most of the rest. Unless `all`, it
// leaves those that are likely to be no neighbours. Says whether it left none.
static bool score_likeliest(sd_scorer *scorer, sd_candidates *found, bool all) {
  drop_beyond_bound(found);
  uint64_t unscored = 0;
  for (uint32_t i = 0; i < found->count; i++) unscored += !isnan(found->hits[i].high);
  if (unscored == 0) return true;
  // The heap starts again from the scores alone, so that no point counts twice towards k.
  found->heap_size = 0;
  for (uint32_t i = 0; i < found->count; i++) {
    const sd_hit hit = found->hits[i];
    if (isnan(hit.high)) push_upper_bound(found, scorer->search->kept, hit.key);
  }
  // The first share is below 1 because `high` is rounded.
  unscored -= score_hits(scorer, found, 0.99);
  if (unscored) unscored -= score_hits(scorer, found, 0.5);
  if (unscored && all) score_hits(scorer, found, 0);
  drop_beyond_bound(found);
  return all || unscored == 0;
}

void sd_resolve_candidates(sd_scorer *scorer, sd_candidates *found) {
  const uint32_t k = scorer->search->kept;
  score_likeliest(scorer, found, true);
  if (k == 0 || found->count < k) return;
  found->last = sd_select_hits(found->hits, found->count, k);
  found->count = k;
}

// Goes from the cheapest remedy to the costliest, until enough hits have gone.
NOINLINE void make_room(sd_scorer *scorer, sd_candidates *found) {
  sd_search_job *search = scorer->search;
  drop_beyond_bound(found);
  const bool is_crowded = found->count >= (search->kept + found->limit) / 2;
  const bool all_scored = is_crowded && score_likeliest(scorer, found, search->kept == 0);
  if (all_scored || found->count >= (search->kept + search->room) / 2) {
    sd_resolve_candidates(scorer, found);
    if (search->kept == 0 && found->count) {
      sd_spill_hits(search, found->query, found->hits + 1, found->count - 1);
      found->count = 1;
    }
  }
  found->limit = next_limit(search, found->count);
}

// `hit` has the point's index, and its score or lower bound.
INLINE bool may_be_neighbour(const sd_search_job *search, const sd_candidates *found, sd_hit hit) {
  const int32_t *groups = search->request.filter.point_groups;
  if (groups && groups[hit.index] != found->group) return false;
  if (hit.index == found->own_index) return search->request.self == SD_SELF_FIRST;
  return !sd_precedes(found->last, hit);
}

INLINE void add_hit(sd_scorer *scorer, sd_candidates *found, sd_hit hit, double high) {
  found->hits[found->count++] = hit;
  push_upper_bound(found, scorer->search->kept, high);
  if (RARELY(found->count == found->limit)) make_room(scorer, found);
}

void sd_offer_scored(sd_scorer *scorer, sd_candidates *found, const sd_hit *hits, uint32_t count) {
  for (const sd_hit *hit = hits; hit != hits + count; hit++) {
    if (!(hit->key <= found->bound) || !may_be_neighbour(scorer->search, found, *hit)) continue;
    add_hit(scorer, found, (sd_hit){hit->key, tie_index(found, hit->index), NAN}, hit->key);
  }
}

void sd_offer_bounded(sd_scorer *scorer, sd_candidates *found, const uint32_t *slots,
                      const f64x2 *bounds, uint32_t count) {
  const sd_search_job *search = scorer->search;
  // Looking a point's index up is a cache miss, so it waits until the index matters.
  const bool takes_any = !search->request.filter.point_groups && found->own_index < 0;
  for (uint32_t i = 0; i < count; i++) {
    const double low = bounds[i][0];
    const double high = bounds[i][1];
    if (!(low <= found->bound)) continue;
    if (low != high && low < found->last.key && takes_any) {
      add_hit(scorer, found, (sd_hit){low, (int32_t)slots[i], (float)high}, high);
      continue;
    }
    const int32_t index = sd_index_of(&search->request.points, slots[i]);
    if (!may_be_neighbour(search, found, (sd_hit){.key = low, .index = index})) continue;
    const sd_hit hit = low == high ? (sd_hit){low, tie_index(found, index), NAN}
                                   : (sd_hit){low, (int32_t)slots[i], (float)high};
    add_hit(scorer, found, hit, high);
  }
}

void sd_finish_candidates(sd_scorer *scorer, sd_candidates *found) {
  sd_search_job *search = scorer->search;
  score_likeliest(scorer, found, true);
  sd_sort_hits(found->hits, found->count);
  const uint32_t count = search->kept ? min32(found->count, search->kept) : found->count;
  sd_emit_hits(search, found->query, found->hits, count);
}
