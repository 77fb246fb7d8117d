// The pair kernel on a tree's own copies of its points, whose rows may since have moved.
#ifndef SD_KD_SCORING_H
#define SD_KD_SCORING_H

#include "distance/embedding.h"
#include "distance/pairs.h"
#include "search/kdtree/tree.h"

// The dtype in which the pair kernel takes embedded points. Off the sphere they are just rows.
INLINE sd_dtype paired_dtype(const sd_metric *metric) {
  return sd_embedding_of(metric).sphere_radius ? SD_FLOAT64 : metric->dtype;
}

// out[i] = the distance from queries[i] to row i of `points`, for up to MAX_PAIRS of them.
void sd_measure_embedded(const sd_metric *metric, const void *const *queries, const void *points,
                         uint32_t count, void *out, void *scratch);

typedef struct {
  const kd_tree *tree;
  const void *const *queries; // embedded, in the paired dtype
  const uint32_t *positions;
  uint32_t count;
} kd_pairs;

// The same, to the points at some positions of a tree.
void sd_measure_in_tree(const sd_metric *metric, kd_pairs pairs, void *out, void *scratch);

#endif
