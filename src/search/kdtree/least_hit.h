// The nearest that a node's points can be, in the pair kernel's own terms. It is slower to find
// than a reduced distance, but it holds over the whole range and can tell ties apart.
#ifndef SD_KD_LEAST_HIT_H
#define SD_KD_LEAST_HIT_H

#include "search/candidates.h"
#include "search/kdtree/reduced.h"

typedef struct {
  const double *embedded;
  const void *paired; // the same, as float32 if the gauge `narrows`
} kd_query;

// No point of the node precedes this hit.
sd_hit sd_least_hit(sd_scorer *scorer, const kd_gauge *gauge, const kd_tree *tree, uint32_t node,
                    kd_query query);

#endif
