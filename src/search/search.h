// A search's job, and the interface of the finders that can serve it.
//
// A finder decides which points are worth scoring for each query, in any order. Scores always come
// from the pair kernel and ties go to the lower index, so every exact finder gives the same bits.
#ifndef SD_SEARCH_H
#define SD_SEARCH_H

#include "search/points.h"
#include "select/top_k.h"

typedef struct sd_search_job sd_search_job;

typedef struct {
  sd_search_method method;
  // The work that it would take, building included, or INFINITY if it cannot serve this search.
  double (*cost)(const sd_search_job *search);
  // Adds the phases that find the neighbours, and raises job.scratch_bytes to what they need. They
  // end by passing each query's hits to sd_finish_candidates or sd_emit_hits, `splits` times.
  void (*plan)(sd_search_job *search);
  // Takes its part of the workspace, if it needs one.
  void (*carve)(sd_search_job *search, sd_arena *workspace);
} sd_finder;

// The struct of a tree or of partitions starts with this.
struct sd_search_index {
  const sd_finder *finder;
};

// How a scanner compares queries with points. See scanner.h.
typedef struct {
  sd_search_method kernel; // the best of the three SD_SCAN_* that the search may use
  bool tiles;              // whether tiles may stand in for the prefilter
  bool listed;             // whether the spans are lists of slots
  bool in_order;           // whether each query scans its points in order of index
  uint32_t queries;        // the most that a scanner holds
  uint32_t span_points;    // the most points that a scanner fetches and packs at a time
  sd_quantizer quantizer;
  char *prepared;                 // the codes or panels of a whole matrix, or NULL
  _Atomic bool prefilter_dropped; // it let too many points through
} sd_scan_plan;

// Holds the hits whose place in the results is not known when they are found. See results.c.
typedef struct {
  union sd_record *records;
  uint64_t capacity;
  _Atomic uint64_t needed;
  struct sd_query_runs *runs; // for each query
  // NULL, or the queries in the order that the finder answers them, and so of their runs.
  uint32_t *order;
  uint32_t most_found;
  int32_t *targets;
} sd_hit_pool;

enum { FINDER_STATE_BYTES = 512 };

struct sd_search_job {
  sd_job job;
  sd_search_request request;
  sd_metric metric;
  uint32_t candidates;      // the points that pass the filter
  uint32_t compared_points; // how many of them a query may be compared with, on average
  uint32_t kept;            // how many a query keeps; 0 if it keeps all within its radius
  uint32_t room;            // for hits, in a query's candidates
  uint32_t splits; // how many tasks share the points of one query; above 1 only for few queries
  const sd_finder *finder;
  sd_scan_plan scan;
  sd_hit_pool pool;
  ALIGNED char finder_state[FINDER_STATE_BYTES];
};

// A key is a distance, negated if larger is nearer, so that less is always nearer. This also turns
// a key back into its distance.
INLINE double key_of(const sd_metric *metric, double distance) {
  return metric->traits->larger_is_nearer ? -distance : distance;
}

INLINE const void *query_row(const sd_search_job *search, uint32_t query) {
  return (const char *)search->request.queries + (size_t)query * search->metric.row_bytes;
}

INLINE int32_t query_index(const sd_search_job *search, uint32_t query) {
  return search->request.query_indices ? search->request.query_indices[query] : (int32_t)query;
}

// ---- scan.c ----

extern const sd_finder sd_scan_finder;
double sd_scan_cost(const sd_search_job *search);

// ---- results.c ----

// Under SD_SELF_FIRST a query's own point has this index in hits, which puts it before its equals.
enum { SD_OWN_INDEX = -1 };

// Takes a query's final hits, in order. Unless the finder splits the points, it comes once a query.
void sd_emit_hits(sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count);

typedef struct {
  uint32_t query;
  uint32_t count;
  sd_hit *hits;
} sd_query_hits;

// The same for several queries, more quickly. Each list must be all that its query has.
void sd_emit_queries(sd_search_job *search, const sd_query_hits *lists, uint32_t count);
// Takes some hits of a query that keeps them all, in any order. More must follow.
void sd_spill_hits(sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count);

// The phases that come before and after those of the finder, and their workspace.
void sd_plan_pool(sd_search_job *search);
void sd_plan_results(sd_search_job *search);
void sd_carve_results(sd_search_job *search, sd_arena *workspace);

#endif
