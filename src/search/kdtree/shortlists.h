// The final shortlists of several queries, which are scored and emitted together. A query has only
// a handful of points, and short loops of varying length spend most of their time on
// mispredictions.
#ifndef SD_KD_SHORTLISTS_H
#define SD_KD_SHORTLISTS_H

#include "search/candidates.h"
#include "search/kdtree/scoring.h"

enum { MAX_SHORTLISTS = 32, MAX_SHORTLISTED = MAX_PAIRS };

// Makes a hit of each pair.
void sd_score_kd_pairs(sd_scorer *scorer, kd_pairs pairs, sd_hit *hits);

typedef struct {
  const kd_tree *tree;
  uint32_t count;
  sd_query_hits lists[MAX_SHORTLISTS];
  double bounds[MAX_SHORTLISTS];
  uint32_t pairs;
  const void *queries[MAX_SHORTLISTED + 3];
  uint32_t positions[MAX_SHORTLISTED + 3];
  sd_hit hits[MAX_SHORTLISTED];
} kd_shortlists;

// Scores, sorts and emits them all, and leaves none.
void sd_finish_shortlists(sd_scorer *scorer, kd_shortlists *shortlists);

#endif
