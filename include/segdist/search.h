// Nearest-neighbour search. docs/internals/search.md has the design.
//
// A point's *index* is the number by which results name it. Its *slot* says where it lies.
#ifndef SEGDIST_SEARCH_H
#define SEGDIST_SEARCH_H

#include "segdist/core.h"
#include "segdist/distance.h"

// ---- The points: a matrix, or the blocks of a PointSet ----

// In a set, slot = block number << SD_SLOT_BITS | position in the block. In a matrix it is the row.
enum { SD_SLOT_BITS = 12, SD_MAX_BLOCK_ROWS = 4096 };

// What a block keeps beside its rows, to make scanning them faster.
typedef enum { SD_PREPARED_NOTHING, SD_PREPARED_CODES, SD_PREPARED_PANELS } sd_prepared_form;

// At `at` lie int32 indices[capacity]; for storage int8, float scales[capacity]; the rows; and
// their prepared form. Of each, the first `count` are in use.
typedef struct {
  void *at;
  uint32_t capacity;
  uint32_t count;
} sd_block;

// What the blocks of one set have in common.
typedef struct {
  sd_dtype storage; // the dtype that the metric reads; for float32, also float16 or int8
  sd_prepared_form prepared;
  void *centre; // the origin of the codes: a row in the metric's dtype. NULL until they are made
} sd_block_format;

// A set's blocks, each in one of its lists. List l has the blocks whose numbers are
// list_blocks[list_starts[l]] up to list_blocks[list_starts[l + 1]].
typedef struct {
  const sd_block *blocks;
  const uint32_t *list_starts;
  const uint32_t *list_blocks;
  uint32_t lists;
  bool in_order; // whether the indices ascend along list_blocks
} sd_block_table;

typedef struct {
  uint32_t count;
  const sd_source *matrix; // [count][width], or NULL for a set
  const int32_t *indices;  // of the matrix's rows, ascending; NULL if they are the row numbers
  sd_block_format format;
  sd_block_table table;
} sd_points;

// ---- Filters ----

// Which points each query may have as neighbours: those of its own group.
typedef struct {
  const int32_t *slots;   // of the points that have a group, by group; NULL if there is no filter
  const int32_t *offsets; // [groups + 1]: where each group starts in `slots`
  uint32_t count;
  uint32_t groups;
  // The same by index: a group, or -1. NULL if only `slots` tells which points are wanted.
  const int32_t *point_groups;
  // Each query's group, and the queries by group. NULL if there are no batches.
  const int32_t *query_groups;
  const int32_t *query_order;
} sd_search_filter;

// Turns batch ids and a mask into groups. The distinct ids of the queries are numbered from 0;
// without ids there is one group. A point has no group if no query has its id, or if its flag in
// the mask is 0 or NaN.
typedef struct {
  sd_points points;
  const int32_t *only; // the slots of the only points to consider, or NULL
  uint32_t only_count;
  uint32_t queries;
  uint32_t indices;           // every point's index is below this
  const sd_source *query_ids; // [queries] or NULL
  // If the queries are points, their indices, and query_ids is [indices]; else NULL.
  const int32_t *query_indices;
  const sd_source *point_ids; // [indices] or NULL
  const sd_source *mask;      // [indices] or NULL
  int32_t *query_groups;      // out, with ids: [queries]
  int32_t *point_groups;      // out: [indices]
  int32_t *slots;             // out: the points that have a group
  int32_t *slot_groups;       // out, with ids: the group of each of those
  int32_t *offsets;           // out: 0, and the number of those
} sd_match_request;

// Outcome: the number of groups.
void SD_API(sd_plan_match)(sd_job *job, const sd_match_request *request);

// ---- Searching ----

typedef enum {
  SD_CHEAPEST,
  SD_SCAN_PAIRS, // every pair, by the pair kernel
  SD_SCAN_TILES, // every pair by register tiles; those that may be neighbours by the pair kernel
  SD_SCAN_PREFILTER, // the same, with int8 products in place of the tiles
  SD_KD_TREE,
  SD_PARTITIONS,
} sd_search_method;

// What to do with the point that a query is itself.
typedef enum { SD_SELF_IS_ANY, SD_SELF_LEFT_OUT, SD_SELF_FIRST } sd_self;

// A tree or partitions that a set keeps. See src/search/search.h.
typedef struct sd_search_index sd_search_index;

// The rows must have passed the metric's check. There is at least one query.
typedef struct {
  sd_metric_space space;
  const void *queries; // [query_count][width]
  uint32_t query_count;
  sd_points points;
  sd_search_filter filter;
  const sd_search_index *index; // or NULL

  uint32_t k;          // the most neighbours a query has
  double radius;       // none is farther than this, once it is rounded to the metric's dtype
  const double *radii; // NULL, or a radius for each query
  sd_self self;
  const int32_t *query_indices; // for `self`: the index of each query; NULL if it is its number
  double recall;                // below 1, lets an index miss neighbours; 0 stands for 1

  // With `offsets` NULL, the results go to indices[query_count][k] and distances[query_count][k].
  // Otherwise the job writes offsets[query_count + 1], and holds the neighbours for
  // sd_plan_collect, in `capacity` records of its workspace.
  int32_t *indices;
  void *distances;
  int32_t *offsets;
  double capacity;

  double spare_bytes;      // a tree that would take more memory than this is not built
  uint32_t threads;        // only shapes the split of the work
  sd_search_method method; // for tests: taken, whatever its cost, if it can serve
} sd_search_request;

enum { SD_RECORD_BYTES = 16 };

// The filter's arrays must be written already. Returns the method that it chose. Outcome: how many
// pairs the pair kernel scored.
sd_search_method SD_API(sd_plan_search)(sd_job *job, const sd_search_request *request);

// The records that a finished search needed. If that is more than it had, run it again with more.
double SD_API(sd_search_records)(const sd_job *search);

// Writes the neighbours that a search holds, nearest first: offsets[query_count] entries in each
// array. Unless NULL, `targets` gets the index of each entry's query.
void SD_API(sd_plan_collect)(sd_job *job, const sd_job *search, int32_t *indices, void *distances,
                     int32_t *targets);

// The position of the first radius that is NaN, or finite and above `most`; else `count`.
uint32_t SD_API(sd_find_bad_radius)(const double *radii, uint32_t count, double most);

// ---- The k-d trees that a set keeps ----

enum { SD_KD_MAX_WIDTH = 16, SD_KD_MAX_TREES = 31, SD_FOREST_BYTES = 16 };

typedef struct sd_lasting_tree sd_lasting_tree;

typedef struct {
  sd_metric_space space;
  sd_points points;
  const int32_t *indices; // of the tree's points, ascending
  const int32_t *slots;   // of the same
  uint32_t count;         // at least 1
  sd_lasting_tree *older; // the set's tree before this one, or NULL
  sd_lasting_tree *tree;  // out: sd_lasting_tree_bytes
} sd_lasting_request;

// Whether a query for up to k of so many points takes less work in a tree than in a scan.
bool SD_API(sd_lasting_tree_pays)(const sd_metric_space *space, uint32_t points, uint32_t k);
double SD_API(sd_lasting_tree_bytes)(const sd_metric_space *space, uint32_t count);
void SD_API(sd_plan_lasting_tree)(sd_job *job, const sd_lasting_request *request);

// Hides one of a tree's points from the searches that see this version of the set, or a later one.
void SD_API(sd_remove_from_tree)(sd_lasting_tree *tree, int32_t index, double version);
// How often searches have had to pass over a removed point of the tree.
double SD_API(sd_visits_to_removed)(sd_lasting_tree *tree);

// Makes an index, in SD_FOREST_BYTES, of a tree and those before it. Together they must hold the
// points of all the set's lists but list 0.
void SD_API(sd_describe_forest)(sd_search_index *index, sd_lasting_tree *newest, double version);

#endif
