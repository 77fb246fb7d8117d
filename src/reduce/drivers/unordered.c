// The driver for rows whose segments come in any order: ids, or several separate axes.
//
// Every segment has a state, and rows are read once, in memory order. Where the states are few
// beside the rows, the rows are cut into parts with states of their own, for threads to share.
#include "core/simd.h"
#include "index/ids.h"
#include "reduce/drivers/drivers.h"

enum { MAX_PARTS = 16, PART_ELEMENTS = 1 << 20, PARTS_BYTES = 16 << 20 };

static sd_states *states_of(const sd_fold *fold, uint32_t tile, uint32_t part) {
  return (sd_states *)fold->workspace + (tile * fold->row_tasks + part) * fold->accumulator_count;
}

typedef struct {
  int32_t groups[MAX_BLOCK_ROWS];
  uint32_t bounds[1 + MAX_BLOCK_ROWS];
} run_buffer;

static sd_runs runs_of_axes(const sd_fold *fold, sd_block block, run_buffer *buffer) {
  uint64_t outer = block.first / fold->rows;
  uint32_t count = 0;
  for (uint64_t end = fold->rows - block.first % fold->rows; buffer->bounds[count] < block.count;
       end += fold->rows) {
    buffer->groups[count] = (int32_t)sd_split_outer(fold, outer++).kept;
    buffer->bounds[++count] = (uint32_t)min64(end, block.count);
  }
  return (sd_runs){.bounds = buffer->bounds, .groups = buffer->groups, .count = count};
}

// A bit for each of 16 ids that differs from the next.
INLINE uint32_t changes_in(const int32_t *ids) {
  uint32_t changes = 0;
  UNROLLED_FOR (uint32_t i = 0; i < 16; i += 4)
    changes |= wasm_i32x4_bitmask((v128_t)(load_i32(ids + i) != load_i32(ids + i + 1))) << i;
  return changes;
}

// Whether ids are sorted enough to be folded in runs. It is a guess, which affects only speed and
// rounding.
static bool has_long_runs(const int32_t *ids, uint32_t count) {
  enum { SAMPLE = 64, LONG_RUN = 6 };
  uint32_t changes = 0;
  for (uint32_t i = 0; count > SAMPLE && i < SAMPLE; i += 16)
    changes += (uint32_t)__builtin_popcount(changes_in(ids + i));
  return count > SAMPLE && changes * LONG_RUN <= SAMPLE;
}

NOINLINE sd_runs runs_of_ids(const int32_t *ids, uint32_t count, run_buffer *buffer) {
  uint32_t runs = 0;
  uint32_t i = 0;
  for (; i + 16 < count; i += 16) {
    for (uint32_t changes = changes_in(ids + i); changes; changes &= changes - 1) {
      const uint32_t last = i + (uint32_t)__builtin_ctz(changes);
      buffer->groups[runs] = ids[last];
      buffer->bounds[++runs] = last + 1;
    }
  }
  for (; i < count; i++) {
    buffer->groups[runs] = ids[i];
    buffer->bounds[runs + 1] = i + 1;
    runs += i + 1 == count || ids[i] != ids[i + 1];
  }
  return (sd_runs){.bounds = buffer->bounds, .groups = buffer->groups, .count = runs};
}

// The group of each row, or NULL after a bad id.
static const int32_t *read_groups(sd_fold *fold, sd_block block, int32_t *buffer) {
  const uint32_t segments = fold->request.segments;
  const sd_ids source = {
      .source = fold->request.ids, .limit = segments, .ignored = fold->request.ignored};
  if (fold->outer == 1) return sd_read_ids(&fold->job, &source, block.first, block.count, buffer);
  // Each `outer` has the same ids, and groups of its own.
  const uint32_t period = part_size(fold->rows, 0, block.count);
  uint32_t base = (uint32_t)(block.first / fold->rows) * segments;
  uint32_t done = 0;
  for (uint64_t row = block.first % fold->rows; done < period; row = 0, base += segments) {
    const uint32_t count = part_size(fold->rows, row, period - done);
    const int32_t *ids = sd_read_ids(&fold->job, &source, row, count, buffer + done);
    if (!ids) return NULL;
    for (uint32_t i = 0; i < count; i++) buffer[done++] = ids[i] < 0 ? -1 : ids[i] + (int32_t)base;
  }
  for (; done < block.count; done++)
    buffer[done] = buffer[done - period] < 0 ? -1 : buffer[done - period] + (int32_t)segments;
  return buffer;
}

NOINLINE void fold_block(sd_fold *fold, sd_states *states, sd_block block) {
  sd_feed feed;
  run_buffer buffer;
  ALIGNED int32_t id_buffer[MAX_BLOCK_ROWS + READ_SLACK / sizeof(int32_t)];
  const int32_t *ids = fold->request.ids ? read_groups(fold, block, id_buffer) : NULL;
  if (fold->request.ids && !ids) return;
  const sd_rows rows = sd_read_block(fold, &feed, block);
  sd_runs runs = {0};
  buffer.bounds[0] = 0;
  if (!ids) {
    runs = runs_of_axes(fold, block, &buffer);
    sd_mask_runs(fold, &feed, &runs);
  } else if (fold->masks_rows) {
    sd_drop_masked(&feed, block.count, ids, sizeof(int32_t), id_buffer);
    ids = id_buffer;
  }
  const bool in_runs = !ids || has_long_runs(ids, rows.count);
  for (sd_states *own = states; own < states + fold->accumulator_count; own++) {
    if (!in_runs && own->of->kernel != SD_GENERAL_KERNEL) {
      sd_scatter_rows(fold, own, &rows, ids);
      continue;
    }
    if (!runs.count) runs = runs_of_ids(ids, rows.count, &buffer);
    sd_fold_runs(own, &rows, &runs);
  }
}

// How many groups a step resets or finishes, how many steps that takes, and how many rows a step
// folds.
static uint32_t step_groups(const sd_fold *fold) {
  return max32(1, step_rows(fold) / (2 * fold->row_tasks));
}
static uint32_t group_steps(const sd_fold *fold) {
  return ceil_div(fold->window, step_groups(fold));
}
static uint32_t rows_per_step(const sd_fold *fold) {
  return round_up(step_rows(fold) / 2, fold->block_rows);
}

static bool finishes_apart(const sd_fold *fold) {
  return fold->tiles * fold->row_tasks > 1 || group_steps(fold) > 1;
}

static bool finish_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_fold *fold = (sd_fold *)job;
  const uint32_t tile = task % fold->tiles;
  const uint32_t first = task / fold->tiles * step_groups(fold);
  const sd_cells cells = {.group = first,
                          .groups = part_size(fold->window, first, step_groups(fold)),
                          .columns = tile_columns(fold, tile)};
  sd_finish_states(fold, states_of(fold, tile, 0), fold->row_tasks, cells,
                   first * fold->width + tile * fold->tile);
  return true;
}

// The first steps reset the states; the last of those goes on to the rows.
static bool fold_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_fold *fold = (sd_fold *)job;
  const uint32_t tile = task % fold->tiles;
  const uint32_t part = task / fold->tiles;
  sd_states *states = states_of(fold, tile, part);
  const uint32_t resets = group_steps(fold);
  if (step < resets)
    sd_reset_states(fold, states, step * step_groups(fold),
                    part_size(fold->window, step * step_groups(fold), step_groups(fold)));
  if (step + 1 < resets) return false;
  const uint64_t part_end = min64((part + 1) * fold->task_rows, fold->outer * fold->rows);
  uint64_t row = part * fold->task_rows + (uint64_t)(step + 1 - resets) * rows_per_step(fold);
  const uint64_t end = min64(part_end, row + rows_per_step(fold));
  for (; row < end && !sd_job_failed(job); row += fold->block_rows)
    fold_block(fold, states,
               (sd_block){.first = row,
                          .count = part_size(end, row, fold->block_rows),
                          .column = tile * fold->tile,
                          .columns = states->width});
  return end == part_end && (finishes_apart(fold) || finish_step(job, 0, 0, scratch));
}

static void carve_parts(sd_job *job, sd_arena *workspace) {
  sd_fold *fold = (sd_fold *)job;
  const uint32_t tasks = fold->tiles * fold->row_tasks;
  fold->workspace =
      sd_carve(workspace, (uint64_t)tasks * fold->accumulator_count * sizeof(sd_states));
  // A single field is folded where its result goes.
  const bool in_place =
      tasks == 1 && has_single_output(fold) && fold->accumulators->kernels->traits.fields == 1;
  void *partials = in_place ? fold->outputs->output->out : NULL;
  for (uint32_t task = 0; task < tasks; task++) {
    const uint32_t tile = task / fold->row_tasks;
    const sd_states_size size = {.columns = tile_columns(fold, tile),
                                 .longest = fold->task_rows,
                                 .rows = fold->task_rows,
                                 .partials = partials};
    sd_carve_states(fold, workspace,
                    fold->workspace ? states_of(fold, tile, task % fold->row_tasks) : NULL, size);
  }
}

void sd_plan_unordered(sd_fold *fold) {
  sd_job *job = &fold->job;
  const uint64_t rows = fold->outer * fold->rows;
  fold->window = fold->kept_outer * fold->request.segments;
  // A part pays for its states once it has a summation block of rows for each group. Its totals can
  // take twice the room of those states.
  const uint64_t least_rows =
      max64(PART_ELEMENTS / fold->tile, (uint64_t)SD_SUMMATION_BLOCK * fold->window);
  const uint64_t part_bytes =
      3ULL * sd_subtotal_fields(fold) * fold->real_bytes * fold->width * fold->window;
  // A stream is read by one thread.
  fold->row_tasks = clamp32(min64(rows / least_rows, PARTS_BYTES / part_bytes), 1,
                            fold->request.values->stream ? 1 : MAX_PARTS);
  fold->task_rows = (rows + fold->row_tasks - 1) / fold->row_tasks;
  const uint32_t tasks = fold->tiles * fold->row_tasks;
  sd_job_add_phase(job, fold_step, tasks,
                   tasks * (group_steps(fold) + fold->task_rows / rows_per_step(fold)));
  if (finishes_apart(fold)) sd_job_add_phase(job, finish_step, fold->tiles * group_steps(fold), 0);
  sd_job_set_layout(job, carve_parts);
}
