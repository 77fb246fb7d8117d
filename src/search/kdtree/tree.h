// A k-d tree over float64 copies of the points. A node is a range of positions, and its size alone
// says where it splits, so the tree is balanced whatever the data, and has no pointers.
// docs/internals/kd-tree.md has the plan, and the proof that pruning is safe.
#ifndef SD_KD_TREE_H
#define SD_KD_TREE_H

#include "core/job.h"
#include "core/simd.h"
#include "segdist/search.h"

enum { LEAF_POINTS = 32, MAX_AXES = SD_KD_MAX_WIDTH, MAX_DEPTH = 32 };

// Which point lies at a position.
typedef struct {
  int32_t index;  // NAN_ROW if the point has a NaN; its coordinates are then infinite
  uint32_t entry; // its place in the list that the tree was built from
} kd_tag;
enum { NAN_ROW = -1 };

// The bounds of two sibling nodes along one axis, a lane for each.
typedef struct {
  f64x2 low;
  f64x2 high;
} kd_bounds;

typedef struct {
  uint32_t axes;
  uint32_t count;
  double *coordinates;     // a column for each axis
  kd_tag *tags;            // [count]
  kd_bounds *boxes;        // [node number / 2][axes]
  uint32_t *least_indices; // by node number
} kd_tree;

// Siblings have the numbers 2i and 2i + 1. A root has ROOT_NODE, and no box.
typedef struct {
  uint32_t first;
  uint32_t count;
  uint32_t number;
} kd_node;
enum { ROOT_NODE = 0 };

INLINE bool is_leaf(kd_node node) { return node.count <= LEAF_POINTS; }

// Every leaf but a root's last is full. No two splits are less than a leaf apart, even under
// different roots, so a split's position numbers the children.
INLINE kd_node child_of(kd_node node, bool right) {
  const uint32_t left = (node.count + LEAF_POINTS - 1) / (2 * LEAF_POINTS) * LEAF_POINTS;
  return (kd_node){.first = right ? node.first + left : node.first,
                   .count = right ? node.count - left : left,
                   .number = (node.first + left) / LEAF_POINTS * 2 + right};
}

INLINE bool holds(kd_node node, uint32_t position) { return position - node.first < node.count; }

// A column ends with a leaf of padding, so that any leaf can be read whole.
INLINE size_t column_pitch(const kd_tree *tree) { return (size_t)tree->count + LEAF_POINTS; }

INLINE double *column_of(const kd_tree *tree, uint32_t axis) {
  return tree->coordinates + axis * column_pitch(tree);
}

INLINE uint64_t node_numbers(const kd_tree *tree) { return (tree->count / LEAF_POINTS + 1) * 2ULL; }

// The box of a node is in lane `number % 2`.
INLINE kd_bounds *boxes_of(const kd_tree *tree, uint32_t number) {
  return tree->boxes + number / 2 * tree->axes;
}

INLINE bool has_nan(const double *point, uint32_t axes) {
  bool found = false;
  for (uint32_t axis = 0; axis < axes; axis++) found |= isnan(point[axis]);
  return found;
}

INLINE void carve_tree(kd_tree *tree, sd_arena *arena) {
  tree->coordinates = sd_carve(arena, (uint64_t)tree->axes * column_pitch(tree) * sizeof(double));
  tree->tags = sd_carve(arena, (uint64_t)tree->count * sizeof(kd_tag));
  tree->boxes = sd_carve(arena, node_numbers(tree) / 2 * tree->axes * sizeof(kd_bounds));
  tree->least_indices = sd_carve(arena, node_numbers(tree) * sizeof(uint32_t));
}

#endif
