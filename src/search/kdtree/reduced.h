// The tree compares reduced distances: a norm of the difference of two embedded points, in float64,
// with no root or arc taken. These functions relate them to the pair kernel's results.
#ifndef SD_KD_REDUCED_H
#define SD_KD_REDUCED_H

#include "distance/embedding.h"
#include "search/kdtree/tree.h"

typedef enum { SQUARES, WEIGHTED_SQUARES, MAGNITUDES, LARGEST } kd_norm;

INLINE bool is_squared(kd_norm norm) { return norm <= WEIGHTED_SQUARES; }

typedef struct {
  sd_embedding embedding;
  kd_norm norm;
  bool single;  // whether the pair kernel's results are float32
  bool narrows; // whether it takes embedded points as float32
  // The pair kernel's norm is at least this share of the tree's.
  double least_share;
  // A point is no nearer than another if its reduced distance is over `spread` times as great.
  double spread;
  double per_distance; // the reduced distance that a distance of 1 may have
  double underflow;    // reduced distances below this say nothing, nor those above `overflow`
  double overflow;
} kd_gauge;

// The axes of a tree under this metric, or 0 if no tree can serve it. It reads the metric's tables.
uint32_t sd_kd_axes(const sd_metric *metric);
kd_gauge sd_kd_gauge_of(const sd_metric *metric);

INLINE double with_range_margins(const kd_gauge *gauge, double limit) {
  return limit < gauge->overflow ? limit + gauge->underflow : INFINITY;
}

// A point whose reduced distance exceeds this is farther than any at `reduced` or less.
INLINE double limit_of_reduced(const kd_gauge *gauge, double reduced) {
  return with_range_margins(gauge, reduced * gauge->spread);
}

// A point whose reduced distance exceeds this is farther than `distance`.
double sd_limit_of_distance(const kd_gauge *gauge, double distance);

INLINE vec add_difference(const kd_gauge *gauge, kd_norm norm, uint32_t axis, vec sum,
                          vec difference) {
  if (norm == WEIGHTED_SQUARES) difference *= gauge->embedding.weights[axis];
  if (norm == MAGNITUDES) return sum + vabs(difference);
  return norm == LARGEST ? vmax(sum, vabs(difference)) : sum + difference * difference;
}

// The reduced distances from a query to the boxes of a node's two children.
INLINE vec reduce_boxes(const kd_gauge *gauge, kd_norm norm, const kd_tree *tree, kd_node node,
                        const double *query) {
  const kd_bounds *box = boxes_of(tree, child_of(node, false).number);
  vec sum = splat(0);
  uint32_t axis = 0;
  do {
    const vec at = splat(query[axis]);
    sum =
        add_difference(gauge, norm, axis, sum, vmin(vmax(at, box[axis].low), box[axis].high) - at);
  } while (++axis < tree->axes);
  return sum;
}

// Writes the reduced distances from a query to the LEAF_POINTS positions from `first` on.
void sd_reduce_leaf(const kd_gauge *gauge, const kd_tree *tree, uint32_t first, const double *query,
                    double *out);

// A bit for each of a leaf's points whose reduced distance is not above its limit. The limits are
// `pitch` apart: 1, or 0 for a pair that serves them all.
INLINE uint32_t within_limits(kd_node leaf, const double *reduced, const double *limits,
                              uint32_t pitch) {
  uint32_t beyond = 0;
  UNROLLED_FOR (uint32_t i = 0; i < LEAF_POINTS; i += 8) {
    v128_t masks[4];
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++)
      masks[v] = (v128_t)(load(reduced + i + 2 * v) > load(limits + (i + 2 * v) * pitch));
    const v128_t low = wasm_i16x8_narrow_i32x4(masks[0], masks[1]);
    const v128_t high = wasm_i16x8_narrow_i32x4(masks[2], masks[3]);
    beyond |= wasm_i16x8_bitmask(wasm_i16x8_narrow_i32x4(low, high)) << i;
  }
  return ~beyond & UINT32_MAX >> (LEAF_POINTS - leaf.count);
}

#endif
