// The driver for segments that follow each other: an axis, CSR offsets, or a prepared order.
//
// A task folds the segments whose places lie in its range, a window of them at a time, so that its
// state stays in the cache. A segment longer than a task's range is cut into parts of that length;
// the task in which a part starts leaves a summary of it, and a second phase merges those.
#include "core/simd.h"
#include "reduce/fold.h"

// UNCUT_ROWS in js/verbs/fold.js relies on MIN_TASK_ROWS.
enum { WINDOW_CELLS = 4096, TASK_ELEMENTS = 1 << 20, MIN_TASK_ROWS = 256, CARRY_BYTES = 8 << 20 };

// A task has at most a later part of one segment, then the first part of another.
typedef enum { LATER_PART, FIRST_PART, WHOLE } extent;

typedef struct {
  bool used;
  uint32_t segment;
  double summary[];
} carry;

typedef struct {
  sd_cursor at;
  uint64_t end_place;
  uint32_t row_task;
  uint32_t tile;
  // What is left of a segment or part that takes several blocks.
  uint64_t row;
  uint64_t rows_left;
  sd_strands strands; // while there are any, `row` is in the first
  extent extent;
  sd_slots slots[MAX_ACCUMULATORS];
} task_state;

static uint64_t carry_bytes(const sd_fold_job *fold) {
  return sizeof(carry) + (uint64_t)sd_summary_planes(fold) * fold->tile * sizeof(double);
}

static carry *carry_of(const sd_fold_job *fold, uint32_t tile, uint32_t row_task, extent part) {
  const uint32_t number = (tile * fold->row_tasks + row_task) * 2 + part;
  return (carry *)((char *)fold->state + number * (size_t)carry_bytes(fold));
}

static task_state *carve_task(const sd_fold_job *fold, sd_arena *scratch, uint32_t columns) {
  task_state *task = sd_carve(scratch, sizeof(task_state));
  const uint64_t longest = fold->end - fold->begin;
  sd_carve_slots(fold, scratch, task ? task->slots : NULL, columns, longest,
                 max32(fold->block_rows, LONG_PIECE), NULL);
  return task;
}

static void reset_slots(const sd_fold_job *fold, task_state *task, uint32_t count) {
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    fold->kernels->reset(&task->slots[i], 0, count);
  }
}

static sd_rows feed_runs(sd_fold_job *fold, const task_state *task, sd_feed *feed, uint64_t first,
                         const sd_runs *runs, bool whole_runs) {
  return sd_feed_rows(fold, feed,
                      (sd_block){first, runs->bounds[runs->count], task->tile * fold->tile,
                                 task->slots->width, whole_runs,
                                 folds_in_sequence(fold, runs, whole_runs), task->strands});
}

NOINLINE void fold_block(sd_fold_job *fold, task_state *task, uint64_t first, const sd_runs *runs) {
  sd_feed feed;
  const sd_rows rows = feed_runs(fold, task, &feed, first, runs, false);
  for (uint32_t i = 0; i < fold->accumulator_count; i = next_folded(fold, i)) {
    fold->kernels->fold_runs(&task->slots[i], &rows, runs);
  }
}

// Each function with a feed stands alone, so that only one is ever on the stack.
NOINLINE void fold_whole_block(sd_fold_job *fold, const task_state *task, sd_cursor start,
                               const sd_runs *runs) {
  sd_feed feed;
  const sd_rows rows = feed_runs(fold, task, &feed, start.row, runs, true);
  (fold->arithmetic == SD_FLOAT32 ? sd_fold_whole_runs_f32 : sd_fold_whole_runs_f64)(
      fold, &rows, runs, start.number * fold->width);
}

static bool is_lone_and_light(const sd_fold_job *fold) {
  return has_lone_plane(fold) && is_light(fold->accumulators->family);
}

// Folds and finishes whole segments, of which the first is at `start`.
static void reduce_block(sd_fold_job *fold, task_state *task, sd_cursor start,
                         const sd_runs *runs) {
  // Long runs of narrow rows need several chains.
  const uint32_t longest =
      fold->width < WIDE ? PIECE : piece_rows(fold->accumulators->family, fold->arithmetic);
  if (is_lone_and_light(fold) && fold->width * dtype_bytes(fold->arithmetic) >= 16 &&
      sd_longest_segment((const int32_t *)runs->bounds, runs->count) <= longest) {
    fold_whole_block(fold, task, start, runs);
    return;
  }
  reset_slots(fold, task, runs->count);
  fold_block(fold, task, start.row, runs);
  sd_finish_slots(fold, task->slots, 1, 0, runs->count, start.number, task->tile * fold->tile);
}

// How many of the next `most` segments fit in `rows`, and start within `places`.
static uint32_t segments_within(const int32_t *offsets, uint32_t most, uint32_t rows,
                                uint64_t places) {
  uint32_t low = 0;
  for (uint32_t high = most; low < high;) {
    const uint32_t count = high - (high - low) / 2;
    if ((uint32_t)(offsets[count] - offsets[0]) <= rows &&
        (uint32_t)(offsets[count - 1] - offsets[0]) + count <= places) {
      low = count;
    } else {
      high = count - 1;
    }
  }
  return low;
}

static bool has_even_runs(const sd_fold_job *fold) {
  if (fold->width != 1 || fold->end == 0 || !has_lone_output(fold)) return false;
  if (fold->accumulators->family == MOMENTS) return fold->end <= EVEN_SPREAD_ROWS;
  // From main memory, the CPU does not follow longer ones side by side.
  const uint32_t most = fold->values->stream ? EVEN_ROWS : 128 / dtype_bytes(fold->arithmetic);
  return is_light(fold->accumulators->family) && fold->end <= most;
}

// Folds and finishes `count` runs of one column and of one length, of which the first is at
// `start`.
NOINLINE void fold_even_block(sd_fold_job *fold, sd_cursor start, uint32_t count) {
  sd_feed feed;
  const sd_rows rows =
      sd_feed_rows(fold, &feed, (sd_block){start.row, count * (uint32_t)fold->end, 0, 1});
  (fold->arithmetic == SD_FLOAT32 ? sd_fold_even_runs_f32
                                  : sd_fold_even_runs_f64)(fold, rows.values, count, start.number);
}

// Folds and finishes as many whole segments as fit one block. Returns the places that they took.
static uint32_t fold_window(sd_fold_job *fold, task_state *task) {
  uint32_t bounds[1 + WINDOW_CELLS + 3];
  uint32_t *ends = bounds + 1;
  bounds[0] = 0;
  const sd_cursor start = task->at;
  sd_cursor at = start;
  uint32_t count = 0;
  uint32_t rows = 0;
  if (!fold->offsets) {
    const uint32_t each = (uint32_t)fold->end;
    count = min32(fold->window, fold->block_rows / max32(each, 1));
    count = min32(count, ceil_div(task->end_place - at.place, each + 1));
    rows = count * each;
    at = (sd_cursor){at.number + count, 0, at.row + rows, at.place + rows + count};
    if (has_even_runs(fold)) {
      task->at = at;
      fold_even_block(fold, start, count);
      return rows + count;
    }
    for (uint32_t i = 0; i < count; i += 4)
      store_i32(ends + i, (i32x4)(((u32x4){1, 2, 3, 4} + i) * each));
  } else {
    // Offsets that leave rows out make a gap between one `outer` and the next.
    while (at.place < task->end_place && at.row == start.row + rows) {
      const int32_t *offsets = fold->offsets + at.segment;
      const uint32_t most = min32(fold->window - count, fold->segments - at.segment);
      const uint32_t taken =
          segments_within(offsets, most, fold->block_rows - rows, task->end_place - at.place);
      if (taken == 0) break;
      for (uint32_t i = 0; i < taken; i += 4) {
        const i32x4 next = (i32x4)load_words(offsets + i + 1, min32(4, taken - i));
        store_i32(ends + count + i, next + ((int32_t)rows - offsets[0]));
      }
      const uint32_t length = (uint32_t)(offsets[taken] - offsets[0]);
      pass_segments(fold, &at, taken, length);
      count += taken;
      rows += length;
    }
  }
  task->at = at;
  reduce_block(fold, task, start, &(sd_runs){bounds, NULL, count});
  return rows + count;
}

// Whether blocks need nothing but their values, in memory order.
static bool reads_plainly(const sd_fold_job *fold) {
  return !fold->order && !fold->weights && !adjusts_values(fold) && !fold->needs_positions;
}

static sd_strands strands_of(const sd_fold_job *fold, const task_state *task) {
  const uint32_t count = strand_count(task->slots->folded_as);
  const bool pays = count && task->rows_left >= count && task->slots->width >= WIDE &&
                    reads_plainly(fold) && lies_in_main_memory(fold);
  return pays ? (sd_strands){count, (uint32_t)task->rows_left / count} : (sd_strands){0};
}

static void begin_long(const sd_fold_job *fold, task_state *task, uint64_t skipped, extent extent) {
  task->row = task->at.row + skipped;
  task->rows_left = min64(segment_rows(fold, task->at.segment) - skipped, fold->task_rows);
  task->extent = extent;
  task->strands = strands_of(fold, task);
  reset_slots(fold, task, 1);
}

static uint32_t continue_long(sd_fold_job *fold, task_state *task) {
  const uint32_t strands = max32(task->strands.count, 1);
  const uint32_t each =
      part_size(task->rows_left / strands, 0, ceil_div(fold->block_rows, strands));
  const uint32_t rows = each * strands;
  fold_block(fold, task, task->row, &(sd_runs){(uint32_t[]){0, rows}, NULL, 1});
  task->row += each;
  task->rows_left -= rows;
  if (task->rows_left < strands) {
    // The rows that are left over follow the last strand.
    task->row += (strands - 1) * task->strands.rows;
    task->strands = (sd_strands){0};
  }
  if (task->rows_left) return rows;
  if (task->extent == WHOLE) {
    sd_finish_slots(fold, task->slots, 1, 0, 1, task->at.number, task->tile * fold->tile);
  } else {
    carry *part = carry_of(fold, task->tile, task->row_task, task->extent);
    *part = (carry){true, task->at.number};
    sd_summarise(fold, task->slots, (sd_cells){0, 1, 0, task->slots->width},
                 (sd_totals){part->summary, fold->tile});
  }
  next_segment(fold, &task->at);
  return rows;
}

static bool has_parts(const sd_fold_job *fold) { return fold->end - fold->begin > fold->task_rows; }

static void begin_task(sd_fold_job *fold, uint32_t number, void *scratch) {
  const uint32_t tile = number % fold->tiles;
  task_state *task = carve_task(fold, &(sd_arena){scratch, 0}, tile_columns(fold, tile));
  task->tile = tile;
  task->row_task = number / fold->tiles;
  task->rows_left = 0;
  task->strands = (sd_strands){0};
  const uint64_t place = task->row_task * fold->task_rows;
  task->end_place = min64(place + fold->task_rows, place_count(fold));
  task->at = sd_cursor_at(fold, place);
  if (has_parts(fold)) {
    carry_of(fold, tile, task->row_task, LATER_PART)->used = false;
    carry_of(fold, tile, task->row_task, FIRST_PART)->used = false;
  }
  if (task->at.place == place) return;
  const uint64_t rows = segment_rows(fold, task->at.segment);
  const uint64_t skipped = ceil_div(place - task->at.place, fold->task_rows) * fold->task_rows;
  if (skipped < rows) {
    begin_long(fold, task, skipped, LATER_PART);
  } else {
    next_segment(fold, &task->at);
  }
}

static bool fold_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_fold_job *fold = (sd_fold_job *)job;
  task_state *task = scratch;
  if (step == 0) begin_task(fold, number, scratch);
  for (uint32_t done = 0; task->rows_left || task->at.place < task->end_place;) {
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
  sd_fold_job *fold = (sd_fold_job *)job;
  const uint32_t columns = tile_columns(fold, tile);
  for (uint32_t row_task = 0; row_task < fold->row_tasks; row_task++) {
    carry *first = carry_of(fold, tile, row_task, FIRST_PART);
    if (!first->used) continue;
    const sd_totals summary = {first->summary, fold->tile};
    for (uint32_t later = row_task + 1; later < fold->row_tasks; later++) {
      carry *part = carry_of(fold, tile, later, LATER_PART);
      if (!part->used || part->segment != first->segment) break;
      sd_merge_summaries(fold, summary, (sd_totals){part->summary, fold->tile}, columns);
    }
    sd_finish_summary(fold, summary, columns, first->segment * fold->width + tile * fold->tile);
  }
  return tile + 1 == fold->tiles;
}

static void carve_carries(sd_job *job, sd_arena *workspace) {
  sd_fold_job *fold = (sd_fold_job *)job;
  fold->state = sd_carve(workspace, carry_bytes(fold) * 2 * fold->row_tasks * fold->tiles);
}

void sd_plan_ordered(sd_fold_job *fold) {
  sd_job *job = &fold->job;
  const uint64_t places = place_count(fold);
  uint32_t window_cells = WINDOW_CELLS;
  uint32_t shares = 8;
  // After each pause between blocks, the CPU takes a microsecond to fetch ahead at full speed
  // again.
  if (fold->accumulator_count == 1 && strand_count(fold->accumulators->family) &&
      fold->tiles == 1 && reads_plainly(fold)) {
    const uint32_t blocks = lies_in_main_memory(fold) ? 4 : 1;
    const uint32_t row_bytes = fold->width * dtype_bytes(fold->arithmetic);
    fold->block_rows =
        min32(blocks * BLOCK_BYTES / row_bytes, row_bytes < 16 ? MAX_STEP_ROWS : MAX_POINTERS);
    window_cells *= blocks;
    shares = 4; // more threads would only wait for memory
  }
  const uint64_t most_tasks = max64(1, CARRY_BYTES / (carry_bytes(fold) * 2 * fold->tiles));
  // Each part of a segment ends in merging, which costs as much as folding dozens of rows.
  const uint32_t least_rows = clamp32(places / shares, MIN_TASK_ROWS, 8 * MIN_TASK_ROWS);
  fold->task_rows = clamp32(TASK_ELEMENTS / fold->tile, least_rows, MAX_STEP_ROWS);
  if (has_parts(fold))
    fold->task_rows = max64(fold->task_rows, (places + most_tasks - 1) / most_tasks);
  // A stream is read by one thread.
  if (fold->values->stream) fold->task_rows = max64(places, 1);
  fold->row_tasks = ceil_div(places, fold->task_rows);
  fold->window = clamp32((uint64_t)fold->kept_outer * fold->segments, 1,
                         min32(WINDOW_CELLS, window_cells / fold->tile));
  sd_arena scratch = {0};
  carve_task(fold, &scratch, fold->tile);
  job->scratch_bytes = scratch.used;
  sd_job_add_phase(job, fold_step, fold->row_tasks * fold->tiles,
                   places * fold->tiles / step_rows(fold));
  if (has_parts(fold)) {
    sd_job_add_phase(job, merge_parts, 1, fold->tiles);
    sd_job_set_layout(job, carve_carries);
  }
}
