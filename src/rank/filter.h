// The threshold filter of topK. Each cell (a group's column) takes the values that pass its
// threshold, which tightens as they come. A small k is kept sorted by insertion. For a larger one,
// hits fill a buffer of 2k and selection then keeps the best k, which is linear in any order.
#ifndef SD_RANK_FILTER_H
#define SD_RANK_FILTER_H

#include "select/top_k.h"

// A key is a value, negated if the largest are wanted, so that the least keys are the best.
typedef struct {
  uint32_t k;
  uint32_t columns;
  uint32_t capacity; // k for insertion, else 2k; or more than there are rows
  bool negate;
  void *thresholds; // [cell], in the values' dtype: the greatest key that passes
  uint32_t *counts; // [cell]
  sd_hit *hits;     // [cell][capacity]
  uint32_t work;    // done in this step, counted in values filtered
} sd_rank_cells;

enum { MAX_INSERTION_K = 16 };
// The work of taking one hit through a selection or a sort.
enum { HIT_WORK = 32 };

// Rows `first` to `first + count`, dense. Without ids they are all of group 0.
typedef struct {
  const void *values;
  const int32_t *ids;
  uint32_t first;
  uint32_t count;
} sd_rank_rows;

void sd_filter_rows_f32(sd_rank_cells *cells, const sd_rank_rows *rows);
void sd_filter_rows_f64(sd_rank_cells *cells, const sd_rank_rows *rows);

#endif
