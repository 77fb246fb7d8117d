// The driver for segments that follow each other: an axis, CSR offsets, or a prepared order.
//
// A task folds the segments whose coordinates lie in its range, a window of them at a time, so that
// their states stay in the cache. A segment longer than that range is cut into parts. The task in
// which a part starts leaves its subtotal as a carry, and a second phase merges those.
#include "core/simd.h"
#include "reduce/drivers/drivers.h"
#include "segdist/index.h"

enum { MAX_WINDOW = 4096, TASK_ELEMENTS = 1 << 20, MIN_TASK_ROWS = 256, CARRY_BYTES = 8 << 20 };

// A task has at most a later part of one segment, then the first part of another.
typedef enum { LATER_PART, FIRST_PART, WHOLE } extent;

typedef struct {
  bool used;
  uint32_t segment;
  double subtotal[];
} carry;

typedef struct {
  sd_cursor at;
  uint64_t end_coordinate;
  uint32_t row_task, tile;
  // What is left of a segment or part that takes several blocks.
  uint64_t row, rows_left;
  uint32_t stream_rows; // while it is not 0, `row` is in the first stream
  extent extent;
  sd_states states[];
} task_state;

sd_cursor sd_cursor_at(const sd_fold *fold, uint64_t coordinate) {
  const int32_t *offsets = fold->request.offsets;
  const uint32_t segments = fold->request.segments;
  const uint64_t span = fold->end - fold->begin;
  const uint32_t outer = (uint32_t)(coordinate / (span + segments));
  const uint64_t origin = outer * (span + segments);
  if (!offsets) return (sd_cursor){.number = outer, .row = outer * span, .coordinate = origin};
  uint32_t low = 0;
  for (uint32_t high = segments; low + 1 < high;) {
    const uint32_t middle = low + (high - low) / 2;
    *(origin + (uint32_t)offsets[middle] - fold->begin + middle <= coordinate ? &low : &high) =
        middle;
  }
  const uint32_t row = (uint32_t)offsets[low];
  return (sd_cursor){.number = outer * segments + low,
                     .segment = low,
                     .row = outer * fold->rows + row,
                     .coordinate = origin + row - fold->begin + low};
}

static uint64_t carry_bytes(const sd_fold *fold) {
  return sizeof(carry) + (uint64_t)sd_subtotal_fields(fold) * fold->tile * sizeof(double);
}

static carry *carry_of(const sd_fold *fold, uint32_t tile, uint32_t row_task, extent part) {
  const uint32_t number = (tile * fold->row_tasks + row_task) * 2 + part;
  return (carry *)((char *)fold->workspace + number * (size_t)carry_bytes(fold));
}

static task_state *carve_task(const sd_fold *fold, sd_arena *scratch, uint32_t columns) {
  task_state *task =
      sd_carve(scratch, sizeof(task_state) + fold->accumulator_count * sizeof(sd_states));
  const sd_states_size size = {.columns = columns,
                               .longest = fold->end - fold->begin,
                               .rows = max32(fold->block_rows, SD_FLOAT64_BLOCK)};
  sd_carve_states(fold, scratch, task ? task->states : NULL, size);
  return task;
}

// A feed is large. These two are not inlined, so that it is off the stack before the finish.
NOINLINE void fold_block(sd_fold *fold, task_state *task, uint64_t first, const sd_runs *runs) {
  sd_feed feed;
  const sd_block block = {.first = first,
                          .count = runs->bounds[runs->count],
                          .column = task->tile * fold->tile,
                          .columns = task->states->width,
                          .stream_rows = task->stream_rows};
  const sd_rows rows = sd_read_block(fold, &feed, block);
  sd_mask_runs(fold, &feed, runs);
  for (uint32_t i = 0; i < fold->accumulator_count; i++)
    sd_fold_runs(&task->states[i], &rows, runs);
}

NOINLINE void fuse_block(sd_fold *fold, sd_cursor start, const sd_runs *runs) {
  sd_feed feed;
  const uint32_t width = fold->width;
  const sd_finishing how = finishing_of(fold, fold->outputs);
  const sd_rows rows = sd_read_block(fold, &feed,
                                     (sd_block){.first = start.row,
                                                .count = runs->bounds[runs->count],
                                                .columns = width,
                                                .fused = fold->width > 1});
  sd_mask_runs(fold, &feed, runs);
  char *out = (char *)how.output->out + start.number * width * fold->real_bytes;
  const sd_kernels *kernels = fold->accumulators->kernels;
  const uint32_t flags = (width > 1 ? kernels->fused : kernels->short_axis)(&how, &rows, runs, out);
  if (flags) fold->job.outcome |= flags;
}

static void finish_segments(sd_fold *fold, const task_state *task, uint32_t first, uint32_t count) {
  sd_finish_states(fold, task->states, 1,
                   (sd_cells){.groups = count, .columns = task->states->width},
                   first * fold->width + task->tile * fold->tile);
}

// How many of the next `most` segments fit in `rows`, and start within `coordinates`.
static uint32_t segments_within(const int32_t *offsets, uint32_t most, uint32_t rows,
                                uint64_t coordinates) {
  uint32_t low = 0;
  for (uint32_t high = most; low < high;) {
    const uint32_t count = high - (high - low) / 2;
    if ((uint32_t)(offsets[count] - offsets[0]) <= rows &&
        (uint32_t)(offsets[count - 1] - offsets[0]) + count <= coordinates) {
      low = count;
    } else {
      high = count - 1;
    }
  }
  return low;
}

// These two move past as many whole segments as fit one block, write their ends, and count them.
static uint32_t take_equal_segments(const sd_fold *fold, task_state *task, uint32_t *ends) {
  const uint32_t each = (uint32_t)fold->end;
  const uint32_t count = min32(min32(fold->window, fold->block_rows / max32(each, 1)),
                               ceil_div(task->end_coordinate - task->at.coordinate, each + 1));
  fill_sequence(ends, each, each, count);
  pass_segments(fold, &task->at, count, (uint64_t)count * each);
  return count;
}

static uint32_t take_segments(const sd_fold *fold, task_state *task, uint32_t *ends) {
  sd_cursor *at = &task->at;
  const uint64_t first_row = at->row;
  uint32_t count = 0;
  // A block goes on to the next outer index only if the rows there follow in memory.
  for (uint32_t rows = 0; at->coordinate < task->end_coordinate && at->row == first_row + rows &&
                          !(count && fold->request.order);) {
    const int32_t *offsets = fold->request.offsets + at->segment;
    const uint32_t most = min32(fold->window - count, fold->request.segments - at->segment);
    const uint32_t taken = segments_within(offsets, most, fold->block_rows - rows,
                                           task->end_coordinate - at->coordinate);
    if (taken == 0) break;
    for (uint32_t i = 0; i < taken; i++) ends[count + i] = rows + offsets[i + 1] - offsets[0];
    pass_segments(fold, at, taken, (uint32_t)(offsets[taken] - offsets[0]));
    count += taken;
    rows = ends[count - 1];
  }
  return count;
}

// Folds and finishes a block of whole segments. Returns the coordinates that they took.
static uint32_t fold_window(sd_fold *fold, task_state *task) {
  uint32_t bounds[1 + MAX_WINDOW + 3];
  bounds[0] = 0;
  const sd_cursor start = task->at;
  const sd_runs runs = {.bounds = bounds,
                        .count = (fold->request.offsets ? take_segments : take_equal_segments)(
                            fold, task, bounds + 1)};
  const uint32_t longest = fold->request.offsets && fold->fused_rows
                               ? sd_longest_segment((const int32_t *)bounds, runs.count)
                               : bounds[1];
  if (fold->fused_rows && longest <= fold->fused_rows) {
    fuse_block(fold, start, &runs);
  } else {
    sd_reset_states(fold, task->states, 0, runs.count);
    fold_block(fold, task, start.row, &runs);
    finish_segments(fold, task, start.number, runs.count);
  }
  return (uint32_t)(task->at.coordinate - start.coordinate);
}

static void begin_long(const sd_fold *fold, task_state *task, uint64_t skipped, extent extent) {
  task->row = task->at.row + skipped;
  task->rows_left = min64(segment_rows(fold, task->at.segment) - skipped, fold->task_rows);
  task->extent = extent;
  task->stream_rows = fold->streams ? (uint32_t)(task->rows_left / fold->streams) : 0;
  sd_reset_states(fold, task->states, 0, 1);
}

// Folds the next block of a long segment. Returns its rows.
static uint32_t continue_long(sd_fold *fold, task_state *task) {
  const uint32_t streams = task->stream_rows ? fold->streams : 1;
  const uint32_t each =
      part_size(task->rows_left / streams, 0, ceil_div(fold->block_rows, streams));
  const uint32_t rows = each * streams;
  fold_block(fold, task, task->row, &(sd_runs){.bounds = (uint32_t[]){0, rows}, .count = 1});
  task->row += each;
  task->rows_left -= rows;
  if (task->rows_left < streams) {
    // The rows that are left over follow the last stream.
    task->row += (streams - 1) * task->stream_rows;
    task->stream_rows = 0;
  }
  if (task->rows_left) return rows;
  if (task->extent == WHOLE) {
    finish_segments(fold, task, task->at.number, 1);
  } else {
    carry *part = carry_of(fold, task->tile, task->row_task, task->extent);
    *part = (carry){.used = true, .segment = task->at.number};
    sd_take_subtotal(fold, task->states, (sd_cells){.groups = 1, .columns = task->states->width},
                     (sd_fields){part->subtotal, fold->tile});
  }
  next_segment(fold, &task->at);
  return rows;
}

static bool has_parts(const sd_fold *fold) { return fold->end - fold->begin > fold->task_rows; }

static void begin_task(sd_fold *fold, uint32_t number, void *scratch) {
  const uint32_t tile = number % fold->tiles;
  const uint32_t row_task = number / fold->tiles;
  const uint64_t coordinate = row_task * fold->task_rows;
  task_state *task = carve_task(fold, &(sd_arena){scratch, 0}, tile_columns(fold, tile));
  task->at = sd_cursor_at(fold, coordinate);
  task->end_coordinate = min64(coordinate + fold->task_rows, coordinate_count(fold));
  task->row_task = row_task;
  task->tile = tile;
  task->rows_left = task->stream_rows = 0;
  if (has_parts(fold))
    carry_of(fold, tile, row_task, LATER_PART)->used =
        carry_of(fold, tile, row_task, FIRST_PART)->used = false;
  if (task->at.coordinate == coordinate) return;
  const uint64_t skipped =
      ceil_div(coordinate - task->at.coordinate, fold->task_rows) * fold->task_rows;
  if (skipped < segment_rows(fold, task->at.segment)) {
    begin_long(fold, task, skipped, LATER_PART);
  } else {
    next_segment(fold, &task->at);
  }
}

static bool fold_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_fold *fold = (sd_fold *)job;
  task_state *task = scratch;
  if (step == 0) begin_task(fold, number, scratch);
  for (uint32_t done = 0; task->rows_left || task->at.coordinate < task->end_coordinate;) {
    if (done >= step_rows(fold)) return false;
    const uint64_t rows = segment_rows(fold, task->at.segment);
    if (task->rows_left) {
      done += continue_long(fold, task);
    } else if (rows <= fold->block_rows) {
      done += fold_window(fold, task);
    } else {
      begin_long(fold, task, 0, rows > fold->task_rows ? FIRST_PART : WHOLE);
    }
  }
  return true;
}

static bool merge_parts(sd_job *job, uint32_t task, uint32_t tile, void *scratch) {
  sd_fold *fold = (sd_fold *)job;
  const uint32_t columns = tile_columns(fold, tile);
  for (uint32_t row_task = 0; row_task < fold->row_tasks; row_task++) {
    carry *first = carry_of(fold, tile, row_task, FIRST_PART);
    if (!first->used) continue;
    const sd_fields subtotal = {first->subtotal, fold->tile};
    for (uint32_t later = row_task + 1; later < fold->row_tasks; later++) {
      carry *part = carry_of(fold, tile, later, LATER_PART);
      if (!part->used || part->segment != first->segment) break;
      sd_merge_subtotals(fold, subtotal, (sd_fields){part->subtotal, fold->tile}, columns);
    }
    sd_finish_subtotal(fold, subtotal, columns, first->segment * fold->width + tile * fold->tile);
  }
  return tile + 1 == fold->tiles;
}

static void carve_carries(sd_job *job, sd_arena *workspace) {
  sd_fold *fold = (sd_fold *)job;
  fold->workspace =
      sd_carve(workspace, carry_bytes(fold) * 2 * fold->row_tasks * fold->tiles + SPARE_BYTES);
}

void sd_plan_ordered(sd_fold *fold) {
  sd_job *job = &fold->job;
  const uint32_t tile = fold->tile;
  const uint64_t coordinates = coordinate_count(fold);
  const uint64_t most_tasks = max64(1, CARRY_BYTES / (carry_bytes(fold) * 2 * fold->tiles));
  // Each part of a segment ends in a merge, which costs as much as folding dozens of rows.
  const uint32_t least_rows =
      clamp32(coordinates / (fold->streams ? 4 : 8), MIN_TASK_ROWS, 8 * MIN_TASK_ROWS);
  fold->task_rows =
      max32(clamp32(TASK_ELEMENTS / tile, least_rows, MAX_STEP_ROWS), fold->block_rows);
  if (has_parts(fold))
    fold->task_rows = max64(fold->task_rows, (coordinates + most_tasks - 1) / most_tasks);
  fold->row_tasks = ceil_div(coordinates, fold->task_rows);
  // A window's states take an eighth of the room of its block.
  const uint32_t window_cells =
      max32(MAX_WINDOW, fold->needs_values ? fold->block_rows * tile / 8 : 0);
  fold->window = clamp32((uint64_t)fold->kept_outer * fold->request.segments, 1,
                         clamp32(window_cells / tile, 1, MAX_WINDOW));
  sd_arena scratch = {0};
  carve_task(fold, &scratch, tile);
  job->scratch_bytes = scratch.used;
  sd_job_add_phase(job, fold_step, fold->row_tasks * fold->tiles,
                   coordinates * fold->tiles / step_rows(fold));
  if (!has_parts(fold)) return;
  sd_job_add_phase(job, merge_parts, 1, fold->tiles);
  sd_job_set_layout(job, carve_carries);
}
