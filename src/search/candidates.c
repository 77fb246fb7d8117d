// Keeping a query's candidates. Scoring is put off until they crowd their room or the points end,
// by when the k-th least upper bound has ruled most of them out.
#include "search/search.h"

INLINE void tighten(sd_candidates *found, uint32_t k, double high) {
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

static void drop_beyond_bound(sd_candidates *found) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < found->count; i++) {
    const sd_hit hit = found->hits[i];
    found->hits[count] = hit;
    count += hit.key <= found->bound;
  }
  found->count = count;
}

// Scores the hits that may still be neighbours and whose upper bounds are within `highest`.
static void score_hits(sd_scorer *scorer, sd_candidates *found, float highest) {
  enum { BATCH = 16 };
  const sd_measure_job *job = &scorer->search->measure;
  const void *xs[BATCH];
  const void *ys[BATCH];
  int32_t rows[BATCH];
  sd_hit *batch[BATCH];
  ALIGNED double distances[BATCH];
  for (uint32_t i = 0; i < found->count;) {
    uint32_t count = 0;
    for (; i < found->count && count < BATCH; i++) {
      sd_hit *hit = &found->hits[i];
      if (!(hit->high <= highest && hit->key <= found->bound)) continue;
      xs[count] = job->x->data + found->query * job->row_bytes;
      ys[count] = job->y->data + (uint32_t)hit->index * job->row_bytes;

      rows[count] = hit->index;
      batch[count++] = hit;
    }
    if (count == 0) break;
    sd_touch_rows(job->y->data, job->row_bytes, job->row_bytes, rows, count);
    job->kernels->pairs(job, xs, ys, count, distances, scorer->duos);
    scorer->scored += count;
    for (uint32_t j = 0; j < count; j++) {
      *batch[j] = (sd_hit){key_of(job, value_at(job, distances, j)), batch[j]->index, NAN};
      if (batch[j]->key <= found->bound) tighten(found, scorer->search->kept, batch[j]->key);
    }
  }
}

// Of scored hits within the bound, keeps the first k by key and then by index, in the order of
// their indices. A query's own point may go before its equals, so it stays in any case.
static void drop_late_ties(sd_candidates *found, uint32_t k) {
  uint32_t ties = k;
  for (uint32_t i = 0; i < found->count; i++) ties -= found->hits[i].key < found->heap[0];
  uint32_t count = 0;
  for (uint32_t i = 0; i < found->count; i++) {
    const sd_hit hit = found->hits[i];
    const bool is_late = hit.key >= found->heap[0] && ties == 0;
    ties -= hit.key >= found->heap[0] && !is_late;
    found->hits[count] = hit;
    count += !is_late || hit.index == (int32_t)found->query;
  }
  found->count = count;
}

// Leaves only the nearest so far, scored. If their number is limited, they are in order when
// `last`.
static void resolve(sd_scorer *scorer, sd_candidates *found, bool last) {
  const uint32_t k = scorer->search->kept;
  bool all_scored = true;
  for (uint32_t i = 0; i < found->count; i++) all_scored &= isnan(found->hits[i].high);
  if (!all_scored) {
    const float likely = (float)found->bound;
    found->heap_size = 0;
    for (uint32_t i = 0; i < found->count; i++) {
      if (isnan(found->hits[i].high)) tighten(found, k, found->hits[i].key);
    }
    // The likeliest first: their scores rule out most of the rest.
    score_hits(scorer, found, likely);
    score_hits(scorer, found, INFINITY);
    drop_beyond_bound(found);
  }
  if (k && found->count > k) drop_late_ties(found, k);
  if (k == 0 || !last) return;
  sd_sort_hits(scorer->search, found->query, found->hits, found->count);
  found->count = min32(found->count, k);
}

NOINLINE void make_room(sd_scorer *scorer, sd_candidates *found) {
  sd_search_job *search = scorer->search;
  drop_beyond_bound(found);
  if (found->count < (search->kept + search->room) / 2) return;
  resolve(scorer, found, false);
  if (search->kept == 0) {
    sd_pool_hits(search, found->query, found->hits, found->count);
    found->count = 0;
  }
}

void sd_offer(sd_scorer *scorer, sd_candidates *found, const uint32_t *points, const f64x2 *bounds,
              uint32_t count) {
  const sd_search_job *search = scorer->search;
  const uint32_t left_out = search->self == SD_SELF_LEFT_OUT ? found->query : UINT32_MAX;
  const int32_t *groups = search->point_groups;
  for (uint32_t i = 0; i < count; i++) {
    const double low = bounds[i][0];
    const double high = bounds[i][1];
    if (!(low <= found->bound) || points[i] == left_out || (groups && groups[points[i]] < 0))
      continue;
    // Points come in order, so one that at best ties with k others is not among them. An infinite
    // upper bound does not count: it may stand for a NaN.
    const bool full = search->kept && found->heap_size == search->kept && found->heap[0] < INFINITY;
    if (full && low >= found->heap[0] && points[i] != found->query) continue;
    found->hits[found->count++] =
        (sd_hit){low, (int32_t)points[i], low == high ? NAN : (float)high};
    tighten(found, search->kept, high);
    if (RARELY(found->count == search->room)) make_room(scorer, found);
  }
}

void sd_conclude(sd_scorer *scorer, sd_candidates *found) {
  drop_beyond_bound(found);
  resolve(scorer, found, true);
  if (scorer->search->pooled) {
    sd_pool_hits(scorer->search, found->query, found->hits, found->count);
  } else {
    sd_write_hits(scorer->search, found->query, found->hits, found->count);
  }
}
