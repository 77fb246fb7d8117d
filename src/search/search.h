// A search's job. Tiles and the screen only bound distances; whatever they cannot rule out is
// scored as a single pair, so the answer does not depend on which of them was used.
#ifndef SD_SEARCH_H
#define SD_SEARCH_H

#include "distance/measure.h"
#include "segdist/search.h"

// A key is a distance, negated for dot, so that less is always nearer.
typedef struct {
  double key; // a lower bound until it is scored
  int32_t index;
  float high; // about its upper bound; NaN once it is scored
} sd_hit;

// In the pool, this stands before each run of a query's hits.
typedef struct {
  uint32_t count;
  uint32_t previous; // the position of the query's run before, plus 1
} sd_run;

typedef union {
  sd_hit hit;
  sd_run run;
} sd_record;

typedef struct {
  sd_measure_job measure;
  uint32_t k;    // as asked
  uint32_t kept; // at most n; 0 if a radius search keeps everything
  double radius; // as a key
  sd_self self;
  uint32_t threads;

  const int32_t *point_groups;
  const int32_t *group_offsets;
  const int32_t *point_order; // NULL if all points are walked
  uint32_t candidates;
  uint32_t groups;
  const int32_t *query_groups;
  const int32_t *query_order;

  bool tiles;
  bool screens;
  _Atomic bool screen_dropped;
  uint32_t block_points;
  uint32_t task_queries;
  uint32_t splits; // tasks that share the points of one query
  uint32_t room;   // for hits, per query

  // Hits go to the pool unless each query's k are found in one place.
  bool pooled;
  sd_record *pool;
  uint64_t capacity;
  _Atomic uint64_t records;
  _Atomic uint32_t *latest_run;
  _Atomic uint32_t *found;
  uint32_t most_found;
  int32_t *offsets;
  int32_t *indices;
  void *distances;
} sd_search_job;

INLINE double key_of(const sd_measure_job *job, double distance) {
  return job->metric == SD_DOT ? -distance : distance;
}

// ---- candidates.c: what one query has found so far ----

typedef struct {
  uint32_t query;
  uint32_t count;
  uint32_t heap_size;
  double bound; // nothing beyond this key can be a neighbour
  sd_hit *hits;
  double *heap; // the k least upper bounds, the greatest on top
} sd_candidates;

// What scoring needs, and how much of it there was.
typedef struct {
  sd_search_job *search;
  void *duos;
  uint64_t scored;
} sd_scorer;

// Takes points whose keys lie between their two bounds; equal bounds are a score.
void sd_offer(sd_scorer *scorer, sd_candidates *found, const uint32_t *points, const f64x2 *bounds,
              uint32_t count);
// Scores what is left, and writes it to the results or the pool.
void sd_conclude(sd_scorer *scorer, sd_candidates *found);

// ---- meet.c: some queries against a block of points ----

typedef enum { BY_PAIRS, BY_TILES, BY_SCREEN } method;

typedef struct {
  sd_scorer scorer;
  uint32_t end_query; // positions in the order of queries
  uint32_t split;
  sd_row_range queries; // of the present batch
  uint32_t first_point; // positions in the order of points
  uint32_t point;
  uint32_t end_point;
  uint32_t next; // of `queries`: the next to meet the block, or to conclude
  method method;
  uint32_t direct_turns;
  uint64_t screened;
  uint64_t scored_before;
  sd_row_range points;
  const char *packed; // the block's panels or codes
  double point_slack;
  sd_candidates *found;
  char *rooms;
  char *strips;
  char *block;
} search_task;

// Each offers the block's points to `rows` queries, from task->next on.
void sd_meet_by_pairs(search_task *task, uint32_t rows);
void sd_meet_by_tiles(search_task *task, uint32_t rows);
void sd_meet_by_screen(search_task *task, uint32_t rows);

// ---- sort.c ----

// By key, then index; a query's own point is first among equals if the search says so.
void sd_sort_hits(const sd_search_job *search, uint32_t query, sd_hit *hits, uint32_t count);

// ---- results.c ----

void sd_pool_hits(sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count);
void sd_write_hits(const sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count);
void sd_carve_search(sd_job *job, sd_arena *workspace);
void sd_add_clear_phase(sd_search_job *search);
// Adds the phase that follows the search: offsets for a radius search, else the merging of splits.
void sd_add_result_phase(sd_search_job *search);

#endif
