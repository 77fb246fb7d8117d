// The driver for rows whose segments come in any order: ids, or several separate axes.
//
// Every segment has a slot, and rows are read once, in memory order. Where the slots are few beside
// the rows, the rows are cut into parts with slots of their own, for threads to share. The number
// of parts depends on the shape alone.
#include "core/simd.h"
#include "reduce/fold.h"

enum { MAX_PARTS = 16, PART_ELEMENTS = 1 << 20, PARTS_BYTES = 16 << 20 };

// Slots up to this size come from the shared cache fast enough without being touched first.
// SHARED_CACHE_BYTES in js/verbs/fold.js is the same size.
enum { SCATTERED_BYTES = 12 << 20 };

static uint64_t slot_bytes(const sd_fold_job *fold) {
  return (uint64_t)sd_summary_planes(fold) * fold->tile * dtype_bytes(fold->arithmetic);
}

// What folding a row touches of its slot.
static uint64_t partial_bytes(const sd_fold_job *fold) {
  uint64_t planes = 0;
  for (uint32_t i = 0; i < fold->accumulator_count; i++)
    planes += plane_count(fold->accumulators[i].family);
  return planes * fold->tile * dtype_bytes(fold->arithmetic) + sizeof(uint32_t);
}

static sd_slots *slots_of(const sd_fold_job *fold, uint32_t tile, uint32_t part) {
  return (sd_slots *)fold->state + (tile * fold->row_tasks + part) * fold->accumulator_count;
}

typedef struct {
  int32_t slots[MAX_BLOCK_ROWS];
  uint32_t bounds[1 + MAX_BLOCK_ROWS];
} run_buffer;

static sd_runs runs_of_axes(const sd_fold_job *fold, sd_block block, run_buffer *buffer) {
  sd_odometer at;
  sd_odometer_set(fold, &at, block.first / fold->rows);
  uint32_t count = 0;
  for (uint64_t end = fold->rows - block.first % fold->rows;; end += fold->rows) {
    buffer->slots[count] = (int32_t)at.kept;
    buffer->bounds[++count] = (uint32_t)min64(end, block.count);
    if (end >= block.count) return (sd_runs){buffer->bounds, buffer->slots, count};
    sd_odometer_advance(fold, &at);
  }
}

// A guess from a sample, which affects only speed and rounding.
static bool has_long_runs(const int32_t *ids, uint32_t count) {
  enum { SAMPLE = 64, LONG_RUN = 6 };
  if (count <= SAMPLE) return false;
  uint32_t changes = 0;
  for (uint32_t i = 0; i < SAMPLE; i += 4) {
    changes += (uint32_t)__builtin_popcount(
        wasm_i32x4_bitmask((v128_t)(load_i32(ids + i) != load_i32(ids + i + 1))));
  }
  return changes * LONG_RUN <= SAMPLE;
}

NOINLINE sd_runs runs_of_ids(const int32_t *ids, uint32_t count, run_buffer *buffer) {
  uint32_t runs = 0;
  uint32_t i = 0;
  for (; i + 16 < count; i += 16) {
    uint32_t changes = 0;
    UNROLLED_FOR (uint32_t j = 0; j < 16; j += 4) {
      changes |= wasm_i32x4_bitmask((v128_t)(load_i32(ids + i + j) != load_i32(ids + i + j + 1)))
                 << j;
    }
    for (; changes; changes &= changes - 1) {
      const uint32_t last = i + (uint32_t)__builtin_ctz(changes);
      buffer->slots[runs] = ids[last];
      buffer->bounds[++runs] = last + 1;
    }
  }
  for (; i < count; i++) {
    buffer->slots[runs] = ids[i];
    buffer->bounds[runs + 1] = i + 1;
    runs += i + 1 == count || ids[i] != ids[i + 1];
  }
  return (sd_runs){buffer->bounds, buffer->slots, runs};
}

// The slot of each row, or NULL after a bad id.
static const int32_t *read_slots(sd_fold_job *fold, sd_block block, int32_t *buffer) {
  if (fold->outer == 1)
    return sd_read_ids(&fold->job, &fold->ids, block.first, block.count, buffer);
  const uint32_t period = part_size(fold->rows, 0, block.count);
  uint32_t base = (uint32_t)(block.first / fold->rows) * fold->segments;
  uint64_t row = block.first % fold->rows;
  uint32_t done = 0;
  for (; done < period; row = 0, base += fold->segments) {
    const uint32_t n = part_size(fold->rows, row, period - done);
    const int32_t *ids = sd_read_ids(&fold->job, &fold->ids, row, n, buffer + done);
    if (!ids) return NULL;
    for (uint32_t i = 0; i < n; i++) buffer[done++] = ids[i] < 0 ? -1 : ids[i] + (int32_t)base;
  }
  for (; done < block.count; done++) {
    const int32_t earlier = buffer[done - period];
    buffer[done] = earlier < 0 ? -1 : earlier + (int32_t)fold->segments;
  }
  return buffer;
}

static void fold_block(sd_fold_job *fold, sd_slots *slots, sd_block block) {
  sd_feed feed;
  run_buffer buffer;
  ALIGNED int32_t id_buffer[MAX_BLOCK_ROWS + READ_SLACK / sizeof(int32_t)];
  const int32_t *ids = NULL;
  sd_runs runs = {0};
  buffer.bounds[0] = 0;
  if (fold->ids.source) {
    ids = read_slots(fold, block, id_buffer);
    if (!ids) return;
    if (has_long_runs(ids, block.count)) runs = runs_of_ids(ids, block.count, &buffer);
  } else {
    runs = runs_of_axes(fold, block, &buffer);
  }
  const uint64_t state_bytes = fold->window * partial_bytes(fold);
  // The wait for slots beyond a core's own cache gives the CPU time to fetch the next rows.
  block.in_sequence = runs.count ? folds_in_sequence(fold, &runs, false)
                                 : is_light(fold->accumulators->family) && state_bytes > NEAR_BYTES;
  const sd_rows rows = sd_feed_rows(fold, &feed, block);
  const bool cold = state_bytes > SCATTERED_BYTES;
  for (uint32_t i = 0; i < fold->accumulator_count; i = next_folded(fold, i)) {
    if (runs.count) {
      fold->kernels->fold_runs(&slots[i], &rows, &runs);
    } else {
      fold->kernels->scatter(&slots[i], &rows, ids, block.count, cold);
    }
  }
}

// How many slots a step resets or finishes, and how many rows it folds.
static uint32_t step_slots(const sd_fold_job *fold) {
  return max32(1, step_rows(fold) / (2 * fold->row_tasks));
}

static uint32_t slot_steps(const sd_fold_job *fold) {
  return ceil_div(fold->window, step_slots(fold));
}

static uint32_t rows_per_step(const sd_fold_job *fold) {
  return round_up(step_rows(fold) / 2, fold->block_rows);
}

static bool finish_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_fold_job *fold = (sd_fold_job *)job;
  const uint32_t tile = task % fold->tiles;
  const uint32_t first = task / fold->tiles * step_slots(fold);
  sd_finish_slots(fold, slots_of(fold, tile, 0), fold->row_tasks, first,
                  part_size(fold->window, first, step_slots(fold)), 0, tile * fold->tile);
  return true;
}

// The first steps reset the slots; the last of those goes on to the rows.
static bool fold_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_fold_job *fold = (sd_fold_job *)job;
  const uint32_t tile = task % fold->tiles;
  const uint32_t part = task / fold->tiles;
  sd_slots *slots = slots_of(fold, tile, part);
  const uint32_t resets = slot_steps(fold);
  for (uint32_t i = 0; step < resets && i < fold->accumulator_count; i++) {
    const uint32_t first = step * step_slots(fold);
    fold->kernels->reset(&slots[i], first, part_size(fold->window, first, step_slots(fold)));
  }
  if (step + 1 < resets) return false;
  const uint64_t part_end = min64((part + 1) * fold->task_rows, fold->outer * fold->rows);
  uint64_t row = part * fold->task_rows + (uint64_t)(step + 1 - resets) * rows_per_step(fold);
  const uint64_t end = min64(part_end, row + rows_per_step(fold));
  for (; row < end && !sd_job_failed(job); row += fold->block_rows) {
    fold_block(
        fold, slots,
        (sd_block){row, part_size(end, row, fold->block_rows), tile * fold->tile, slots->width});
  }
  if (end < part_end) return false;
  return job->phase_count > 1 || finish_step(job, 0, 0, scratch);
}

static void carve_parts(sd_job *job, sd_arena *workspace) {
  sd_fold_job *fold = (sd_fold_job *)job;
  const uint32_t tasks = fold->tiles * fold->row_tasks;
  fold->state = sd_carve(workspace, (uint64_t)tasks * fold->accumulator_count * sizeof(sd_slots));
  // A lone sum or extreme is folded where its result goes.
  const bool in_place = tasks == 1 && has_lone_plane(fold);
  for (uint32_t task = 0; task < tasks; task++) {
    const uint32_t tile = task / fold->row_tasks;
    sd_carve_slots(fold, workspace,
                   fold->state ? slots_of(fold, tile, task % fold->row_tasks) : NULL,
                   tile_columns(fold, tile), fold->task_rows, fold->task_rows,
                   in_place ? fold->outputs->out : NULL);
  }
}

void sd_plan_unordered(sd_fold_job *fold) {
  sd_job *job = &fold->job;
  const uint64_t rows = fold->outer * fold->rows;
  fold->window = fold->kept_outer * fold->segments;
  // A part has a piece of rows for each slot. UNCUT_ROWS in js/verbs/fold.js relies on that.
  const uint64_t least_rows = max64(PART_ELEMENTS / fold->tile, (uint64_t)PIECE * fold->window);
  const uint64_t affordable = PARTS_BYTES / (3 * slot_bytes(fold) * fold->window * fold->tiles);
  // A stream is read by one thread.
  fold->row_tasks =
      clamp32(min64(rows / least_rows, affordable), 1, fold->values->stream ? 1 : MAX_PARTS);
  fold->task_rows = (rows + fold->row_tasks - 1) / fold->row_tasks;
  const uint32_t tasks = fold->tiles * fold->row_tasks;
  const uint32_t finishes = fold->tiles * slot_steps(fold);
  const uint64_t steps = slot_steps(fold) + fold->task_rows / rows_per_step(fold);
  sd_job_add_phase(job, fold_step, tasks, tasks * steps);
  if (tasks > 1 || finishes > 1) sd_job_add_phase(job, finish_step, finishes, 0);
  sd_job_set_layout(job, carve_parts);
}
