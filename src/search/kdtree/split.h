// Splitting one node at the median of its widest axis. It takes several passes over the node, and
// can pause within any of them.
#ifndef SD_KD_SPLIT_H
#define SD_KD_SPLIT_H

#include "search/kdtree/tree.h"

typedef enum {
  MEASURE_BOX,
  COUNT_AROUND_PIVOT, // with the next, a round of quickselect
  KEEP_MEDIANS_SIDE,
  LIST_MISPLACED,
  SWAP_MISPLACED,
  SPLIT_DONE,
} kd_pass;

typedef struct {
  const kd_tree *tree;
  const double *weights; // of the axes, or NULL
  kd_node node;
  double *spare; // room for a value of each of the node's points

  kd_pass pass;
  uint32_t next; // the pass goes on from here to `end`
  uint32_t end;
  uint32_t written; // to `spare`, in this pass

  double low[MAX_AXES];
  double high[MAX_AXES];
  uint32_t least_index;

  const double *column; // along the widest axis
  const double *values; // those that may still be the median
  uint32_t rank;        // how many of `values` belong on the left
  uint32_t random;
  double pivot;
  uint32_t below; // how many of `values` are below the pivot, and above it
  uint32_t above;
} kd_split;

// `spare` has room for a value of each of the tree's points. A leaf only gets its box.
void sd_begin_split(kd_split *split, kd_node node, double *spare);
// Does a part of a pass. Returns how many values it went through.
uint32_t sd_continue_split(kd_split *split);

#endif
