// The trees that a PointSet keeps. Each covers one of its lists of points, and never changes but to
// note that a point is removed. js/search/trees.js decides when they are built and merged.
#ifndef SD_KD_LASTING_H
#define SD_KD_LASTING_H

#include "search/kdtree/tree.h"
#include "search/search.h"

struct sd_lasting_tree {
  kd_tree tree;
  sd_lasting_tree *older;     // or NULL
  int32_t *indices;           // by entry, ascending
  _Atomic double *removed_at; // by entry: the set's first version without the point, or infinity
  _Atomic double first_removal;
  _Atomic uint64_t removed_visits; // by all searches
};

// A set's trees, as one search sees them.
typedef struct {
  sd_search_index index;
  sd_lasting_tree *newest;
  double version;
} kd_forest;

#endif
