// The job of topK. A task has some slices of `outer` and a tile of their columns. For each slice it
// clears its cells, filters the rows into them and writes their results, pausing anywhere.
#include "core/simd.h"
#include "index/ids.h"
#include "rank/filter.h"
#include "segdist/rank.h"

enum {
  STEP_WORK = 1 << 18,
  BLOCK_VALUES = 1 << 13, // are read at a time
  MAX_TILE = 1 << 11,
  CLEAR_CELLS = 1 << 14,
  SORT_HITS = 1 << 12, // of one cell are sorted at a time
};

typedef struct {
  sd_job job;
  sd_top_k_request request;
  sd_ids ids;
  uint32_t tile;
  uint32_t tiles;
  uint32_t task_slices;
  uint32_t capacity;
  uint32_t row_work; // beside that of its values
} top_k_job;
_Static_assert(sizeof(top_k_job) <= SD_JOB_BYTES, "the job fits");

// A task's scratch. The cells' arrays follow it.
typedef struct {
  sd_rank_cells cells;
  uint32_t cell_count;
  uint32_t column;
  uint32_t slice;
  uint32_t end_slice;
  // How far the present slice has come.
  struct {
    uint32_t cleared;
    uint32_t filtered;
    uint32_t written;
    uint32_t rank; // within the cell that is being written
  } done;
  // Rows that have been read but not filtered. They may run on into later slices.
  const char *block;
  uint32_t block_rows;
  ALIGNED char value_buffer[BLOCK_VALUES * sizeof(double) + READ_SLACK];
  ALIGNED int32_t id_buffer[BLOCK_VALUES + READ_SLACK / sizeof(int32_t)];
} top_k_task;

static void carve_cells(const top_k_job *self, sd_arena *arena, sd_rank_cells *cells) {
  const uint64_t count = (uint64_t)self->request.groups * self->tile;
  cells->thresholds = sd_carve(arena, count * dtype_bytes(self->request.dtype));
  cells->counts = sd_carve(arena, count * sizeof(uint32_t));
  cells->hits = sd_carve(arena, count * self->capacity * sizeof(sd_hit));
}

static void begin_task(const top_k_job *self, top_k_task *task, uint32_t number) {
  const sd_top_k_request *request = &self->request;
  zero_bytes(task, offsetof(top_k_task, value_buffer));
  task->column = number % self->tiles * self->tile;
  task->slice = number / self->tiles * self->task_slices;
  task->end_slice = task->slice + part_size(request->outer, task->slice, self->task_slices);
  task->cells = (sd_rank_cells){.k = request->k,
                                .columns = part_size(request->width, task->column, self->tile),
                                .capacity = self->capacity,
                                .negate = !request->smallest};
  task->cell_count = request->groups * task->cells.columns;
  carve_cells(self, &(sd_arena){.base = (char *)(task + 1)}, &task->cells);
}

static void clear_cells(const top_k_job *self, top_k_task *task) {
  const uint32_t first = task->done.cleared;
  const uint32_t count = part_size(task->cell_count, first, CLEAR_CELLS);
  const uint32_t bytes = dtype_bytes(self->request.dtype);
  const vec infinity = bytes == sizeof(float) ? (vec)wasm_f32x4_splat(INFINITY) : splat(INFINITY);
  fill_bytes((char *)task->cells.thresholds + first * bytes, infinity, count * bytes);
  zero_bytes(task->cells.counts + first, count * sizeof(uint32_t));
  task->done.cleared += count;
  task->cells.work += count;
}

static void read_block(top_k_job *self, top_k_task *task) {
  const sd_top_k_request *request = &self->request;
  const uint64_t row = (uint64_t)task->slice * request->rows + task->done.filtered;
  const uint64_t end = (uint64_t)task->end_slice * request->rows;
  task->block_rows = self->tiles > 1 ? 1 : part_size(end, row, BLOCK_VALUES / self->tile);
  task->block = sd_read(&self->job, request->x, row * request->width + task->column,
                        task->block_rows * task->cells.columns, request->dtype, task->value_buffer);
}

static void filter_block(top_k_job *self, top_k_task *task) {
  const sd_top_k_request *request = &self->request;
  if (task->block_rows == 0) read_block(self, task);
  sd_rank_rows rows = {.values = task->block,
                       .first = task->done.filtered,
                       .count = part_size(request->rows, task->done.filtered, task->block_rows)};
  if (request->ids) {
    rows.ids = sd_read_ids(&self->job, &self->ids, rows.first, rows.count, task->id_buffer);
  }
  if (sd_job_failed(&self->job)) return;
  (request->dtype == SD_FLOAT32 ? sd_filter_rows_f32 : sd_filter_rows_f64)(&task->cells, &rows);
  const uint32_t values = rows.count * task->cells.columns;
  task->block += values * dtype_bytes(request->dtype);
  task->block_rows -= rows.count;
  task->done.filtered += rows.count;
  task->cells.work += values + rows.count * self->row_work;
}

// Sorts the SORT_HITS hits from `first` on into their final places. Called for each such part in
// turn, it is a quicksort that splits at powers of two, with no stack to keep between steps.
static void sort_part(sd_hit *hits, uint32_t count, uint32_t first) {
  const uint32_t left = count - first;
  uint32_t unsplit = first ? min32(left, first & -first) : left;
  while (unsplit > SORT_HITS) {
    const uint32_t half = 1U << (31 - __builtin_clz(unsplit - 1));
    sd_select_hits(hits + first, unsplit, half);
    unsplit = half;
  }
  sd_sort_hits(hits + first, unsplit);
}

static void write_part(const top_k_job *self, top_k_task *task) {
  const sd_top_k_request *request = &self->request;
  sd_rank_cells *cells = &task->cells;
  const uint32_t cell = task->done.written;
  const uint32_t first = task->done.rank;
  const uint32_t end = first + part_size(request->k, first, SORT_HITS);
  const uint32_t count = min32(cells->counts[cell], request->k);
  sd_hit *hits = cells->hits + cell * cells->capacity;
  if (first == 0 && cells->counts[cell] > count) sd_select_hits(hits, cells->counts[cell], count);
  if (first < count && request->k > MAX_INSERTION_K) sort_part(hits, count, first);

  const uint32_t group = task->slice * request->groups + cell / cells->columns;
  const uint32_t column = task->column + cell % cells->columns;
  const double sign = cells->negate ? -1 : 1;
  for (uint32_t rank = first; rank < end; rank++) {
    const uint32_t at = (group * request->k + rank) * request->width + column;
    const double value = rank < count ? hits[rank].key * sign : NAN;
    request->indices[at] = rank < count ? hits[rank].index : -1;
    if (request->dtype == SD_FLOAT32) {
      ((float *)request->values)[at] = (float)value;
    } else {
      ((double *)request->values)[at] = value;
    }
  }
  task->done.rank = end == request->k ? 0 : end;
  task->done.written += end == request->k;
  cells->work += (end - first + 2) * HIT_WORK;
}

static bool top_k_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  top_k_job *self = (top_k_job *)job;
  top_k_task *task = scratch;
  if (step == 0) begin_task(self, task, number);
  for (task->cells.work = 0; task->cells.work < STEP_WORK && !sd_job_failed(job);) {
    if (task->done.cleared < task->cell_count) {
      clear_cells(self, task);
    } else if (task->done.filtered < self->request.rows) {
      filter_block(self, task);
    } else if (task->done.written < task->cell_count) {
      write_part(self, task);
    } else {
      if (++task->slice == task->end_slice) return true;
      zero_bytes(&task->done, sizeof(task->done));
    }
  }
  return false;
}

void sd_plan_top_k(sd_job *job, const sd_top_k_request *request) {
  top_k_job *self = (top_k_job *)job;
  const uint32_t k = request->k;
  const uint32_t tile = min32(request->width, MAX_TILE);
  const uint64_t cells = (uint64_t)request->groups * tile;
  const uint32_t capacity = min32(k > MAX_INSERTION_K ? 2 * k : k, request->rows + 1);
  // Scattering into cells beyond the cache waits for memory at each row.
  const uint32_t row_work = cells * capacity * sizeof(sd_hit) > NEAR_BYTES ? HIT_WORK : 0;
  // Of n values in random order, about k (1 + log(n / k)) pass a cell's threshold.
  const uint64_t values = (uint64_t)request->rows * tile;
  const uint64_t hits = cells * k * (64 - __builtin_clzll(values / (cells * k) | 1));
  const uint64_t slice_work = values + (uint64_t)request->rows * row_work +
                              ((hits < values ? hits : values) + cells * (k + 2)) * HIT_WORK;
  *self = (top_k_job){
      .request = *request,
      .ids = {.source = request->ids, .limit = request->groups, .ignored = request->ignored},
      .tile = tile,
      .tiles = ceil_div(request->width, tile),
      .task_slices = clamp32(STEP_WORK / slice_work, 1, request->outer),
      .capacity = capacity,
      .row_work = row_work,
  };
  sd_arena arena = {0};
  carve_cells(self, &arena, &(sd_rank_cells){0});
  job->scratch_bytes = sizeof(top_k_task) + arena.used;
  const uint32_t tasks = ceil_div(request->outer, self->task_slices) * self->tiles;
  sd_job_add_phase(job, top_k_step, tasks,
                   (uint64_t)tasks * ceil_div(self->task_slices * slice_work, STEP_WORK));
}
