// The drivers. Each cuts a planned fold into tasks and blocks, and adds its phases to the job.
#ifndef SD_DRIVERS_H
#define SD_DRIVERS_H

#include "reduce/fold.h"

void sd_plan_ordered(sd_fold *fold);
void sd_plan_unordered(sd_fold *fold);

// A task of the quantile driver takes so many columns, by whether it selects or sorts.
enum { SELECTED_COLUMNS = 8, NETWORK_COLUMNS = 128 };
void sd_plan_quantiles_f32(sd_fold *fold, uint32_t longest);
void sd_plan_quantiles_f64(sd_fold *fold, uint32_t longest);

// Where segments follow each other, each has a merge-path coordinate: its first row plus its
// number. Tasks take equal ranges of those, so that neither long segments nor many empty ones upset
// the balance.
typedef struct {
  uint32_t number;  // of the segment, across `outer`
  uint32_t segment; // within it
  uint64_t row, coordinate;
} sd_cursor;

INLINE uint64_t coordinate_count(const sd_fold *fold) {
  return fold->kept_outer * (fold->end - fold->begin + fold->request.segments);
}

INLINE uint64_t segment_rows(const sd_fold *fold, uint32_t segment) {
  const int32_t *offsets = fold->request.offsets;
  return offsets ? (uint32_t)(offsets[segment + 1] - offsets[segment]) : fold->end;
}

// Moves past some segments of one `outer`, which have `rows` rows together.
INLINE void pass_segments(const sd_fold *fold, sd_cursor *at, uint32_t count, uint64_t rows) {
  at->number += count;
  at->coordinate += rows + count;
  at->row += rows;
  at->segment += count;
  if (at->segment < fold->request.segments) return;
  at->segment = 0;
  if (fold->request.offsets) at->row += fold->rows - (fold->end - fold->begin);
}

INLINE void next_segment(const sd_fold *fold, sd_cursor *at) {
  pass_segments(fold, at, 1, segment_rows(fold, at->segment));
}

// The last segment that starts at or before `coordinate`.
sd_cursor sd_cursor_at(const sd_fold *fold, uint64_t coordinate);

#endif
