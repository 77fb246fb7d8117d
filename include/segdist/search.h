// Nearest-neighbour and radius search.
//
// Call sd_measure, sd_search, any of sd_search_*, then sd_plan_knn or sd_plan_radius.
#ifndef SEGDIST_SEARCH_H
#define SEGDIST_SEARCH_H

#include "segdist/distance.h"

typedef enum { SD_SELF_IS_ANY, SD_SELF_LEFT_OUT, SD_SELF_FIRST } sd_self;

// At most k neighbours a query, none beyond `radius`. `threads` only shapes the split of the work.
void SD_API(sd_search)(sd_job *job, uint32_t k, double radius, sd_self self, uint32_t threads);
// Narrows the search to what sd_match and sd_group found. `point_groups` and `query_groups` give
// each row's group; point_order and query_order list the rows by group, the first with
// offsets[groups + 1] and `candidates` entries. Without batches, the query arrays are NULL.
void SD_API(sd_search_among)(sd_job *job, const int32_t *point_groups, const int32_t *offsets,
                     const int32_t *point_order, uint32_t candidates, uint32_t groups,
                     const int32_t *query_groups, const int32_t *query_order);
// indices[m][k] and distances[m][k]. Outcome: how many pairs were scored in full.
void SD_API(sd_plan_knn)(sd_job *job, int32_t *indices, void *distances);
// Finds the neighbours, holds them in `capacity` records of workspace, and writes offsets[m + 1].
// Outcome: the records needed. If that is more than `capacity`, search again with more.
void SD_API(sd_plan_radius)(sd_job *job, int32_t *offsets, double capacity);
// Sorts the neighbours that `search` holds into `indices` and `distances`, of offsets[m] each.
void SD_API(sd_collect)(sd_job *job, const sd_job *search, int32_t *indices, void *distances);

// Numbers the distinct batch ids of the m queries from 0, giving query_groups[m]. Each of
// point_groups[n] is the number of that point's id, or -1 if no query has it or its `mask` flag is
// 0 or NaN. Without ids there is one group. point_order[n] lists the points that have a group, and
// offsets[2] is 0 and their number. Outcome: the number of groups.
void SD_API(
    sd_match)(sd_job *job, const sd_source *query_ids, uint32_t m, int32_t *query_groups,
              const sd_source *point_ids, const sd_source *mask, uint32_t n, int32_t *point_groups,
              int32_t *point_order, int32_t *offsets);

#endif
