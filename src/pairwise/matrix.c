// The driver for matrices of distances. A task takes some rows of x, packs them once, and runs them
// past blocks of y that stay in the cache.
#define SD_BITS 32
#include "core/simd.h"
#include "pairwise/pairwise.h"

// So many distances are computed at a time. A triangle's are staged.
enum { STAGED_VALUES = MAX_SKINNY_VALUES };
// A triangle is cut only at multiples of this, where a panel of either dtype starts.
enum { PANEL_MULTIPLE = 8 };

typedef struct {
  uint32_t first_row;
  uint32_t end_column;
  uint32_t next;   // of `x`: the next row to pass the block
  uint32_t column; // where the block starts
  uint32_t direct_turns;
  bool scans_rows;
  sd_row_range x;     // all the task's rows
  sd_row_range y;     // the block
  const char *panels; // the block, packed
  void *metric_scratch;
  void *x_buffer;
  void *y_buffer;
  char *strips;
  char *panel_buffer;
} matrix_task;

// Some rows against some columns, and where their distances go.
typedef struct {
  sd_row_range x;
  sd_row_range y;
  uint32_t row; // the place of the first distance in the whole matrix
  uint32_t column;
  char *out;
  uint32_t pitch;
} patch;

static matrix_task *carve_task(const sd_pairwise_job *self, sd_arena *arena) {
  const sd_metric *metric = &self->metric;
  matrix_task *task = sd_carve(arena, sizeof(matrix_task));
  matrix_task carved = {.metric_scratch = sd_carve(arena, sd_metric_scratch_bytes(metric))};
  carved.x_buffer = sd_carve(arena, row_buffer_bytes(metric, &self->request.x, self->task_rows));
  carved.y_buffer = sd_carve(arena, row_buffer_bytes(metric, &self->request.y, self->block_rows));
  if (packs_both_sides(self->kernel))
    carved.strips = sd_carve(arena, panels_bytes(metric, X_SIDE, self->task_rows));
  if (!is_pair_kernel(self->kernel) && !self->shares_panels)
    carved.panel_buffer = sd_carve(arena, panels_bytes(metric, Y_SIDE, self->block_rows));
  if (task) *task = carved;
  return task;
}

// ---- Distances that a tile did not trust ----

// The first position from `i` on that holds NaN, or `count`.
static uint32_t next_nan(sd_dtype dtype, const char *values, uint32_t i, uint32_t count) {
  const uint32_t size = dtype_bytes(dtype);
  for (const uint32_t lanes = 16 / size; i + lanes <= count; i += lanes) {
    const v128_t some = wasm_v128_load(values + i * size);
    if (any(dtype == SD_FLOAT32 ? wasm_f32x4_ne(some, some) : wasm_f64x2_ne(some, some))) break;
  }
  while (i < count && !isnan(value_at(dtype, values, i))) i++;
  return i;
}

// Measures them by the pair kernel. Returns how many there were.
static uint32_t repair(const sd_metric *metric, const patch *part, void *scratch) {
  const void *xs[MAX_PAIRS];
  const void *ys[MAX_PAIRS];
  uint32_t columns[MAX_PAIRS];
  ALIGNED double distances[MAX_PAIRS];
  uint32_t repaired = 0;
  for (uint32_t r = 0; r < part->x.count; r++) {
    char *row = part->out + r * part->pitch * dtype_bytes(metric->dtype);
    for (uint32_t j = 0; j < part->y.count;) {
      uint32_t count = 0;
      while (count < MAX_PAIRS &&
             (j = next_nan(metric->dtype, row, j, part->y.count)) < part->y.count) {
        xs[count] = row_at(metric, part->x, r);
        ys[count] = row_at(metric, part->y, j);
        columns[count++] = j++;
      }
      if (count) sd_pair_distances(metric, xs, ys, count, distances, scratch);
      for (uint32_t i = 0; i < count; i++)
        set_value(metric->dtype, row, columns[i], value_at(metric->dtype, distances, i));
      repaired += count;
    }
  }
  return repaired;
}

// ---- Triangles ----

INLINE void transpose_four(const float *in, uint32_t in_pitch, float *out, uint32_t out_pitch) {
  vec rows[4];
  UNROLLED_FOR (uint32_t i = 0; i < 4; i++) rows[i] = load(in + i * in_pitch);
  transpose(rows);
  UNROLLED_FOR (uint32_t i = 0; i < 4; i++) store(out + i * out_pitch, rows[i]);
}

// Copies the staged distances that are above the diagonal to their places below it.
INLINE void mirror(uint32_t size, patch staged, uint32_t n, char *out) {
  for (uint32_t j = 0; j < staged.y.count; j++) {
    const uint32_t column = staged.column + j;
    const uint32_t rows = column > staged.row ? min32(staged.x.count, column - staged.row) : 0;
    const char *from = staged.out + j * size;
    char *to = out + (column * n + staged.row) * size;
    if (size == 4 && rows == 4 && j + 4 <= staged.y.count && staged.x.count == 4) {
      transpose_four((const float *)from, staged.pitch, (float *)to, n);
      j += 3;
      continue;
    }
    for (uint32_t r = 0; r < rows; r++)
      store_words(to + r * size, load_words(from + r * staged.pitch * size, size / 4), size / 4);
  }
}

static void write_triangle(const sd_pairwise_job *self, const patch *staged) {
  const uint32_t size = dtype_bytes(self->metric.dtype);
  const uint32_t n = self->request.y.count;
  const uint32_t end = staged->column + staged->y.count;
  const bool condensed = self->request.form == SD_CONDENSED;
  char *out = self->request.out;
  for (uint32_t r = 0; r < staged->x.count; r++) {
    const uint64_t row = staged->row + r;
    const uint32_t from = max32(staged->column, (uint32_t)row + condensed);
    if (from >= end) break;
    const uint64_t at = row * n + from - (condensed ? (row + 1) * (row + 2) / 2 : 0);
    copy_bytes(out + at * size, staged->out + (r * staged->pitch + from - staged->column) * size,
               (end - from) * size);
  }
  if (condensed) return;
  if (size == 4) {
    mirror(4, *staged, n, out);
  } else {
    mirror(8, *staged, n, out);
  }
}

// ---- Tasks ----

static uint32_t rows_at_once(const sd_pairwise_job *self, uint32_t columns) {
  if (packs_both_sides(self->kernel)) return STRIP_ROWS;
  const uint32_t rows =
      clamp32(STEP_WORK / (columns * self->work_per_pair), 1, STAGED_VALUES / columns);
  return is_pair_kernel(self->kernel) ? rows : max32(STRIP_ROWS, rows / STRIP_ROWS * STRIP_ROWS);
}

// Returns whether it left NaN for distances that it does not trust.
static bool run_kernel(const sd_pairwise_job *self, matrix_task *task, const patch *part) {
  const sd_metric *metric = &self->metric;
  if (is_pair_kernel(self->kernel)) {
    sd_pair_grid(metric, part->x, part->y, part->out, part->pitch, task->metric_scratch);
    return false;
  }
  if (self->kernel == SD_SKINNY_TILES) {
    const sd_skinny_tile tile = {
        .x = row_at(metric, part->x, 0),
        .rows = part->x.count,
        .panels = task->panels,
        .columns = part->y.count,
        .out = part->out,
        .pitch = part->pitch,
    };
    return sd_skinny_distances(metric, &tile, &task->scans_rows);
  }
  const sd_tile tile = {
      .strip = task->strips + panels_bytes(metric, X_SIDE, part->x.first),
      .rows = part->x.count,
      .panels = task->panels + panels_bytes(metric, Y_SIDE, part->y.first),
      .columns = part->y.count,
      .out = part->out,
      .pitch = part->pitch,
  };
  return sd_tile_distances(metric, &tile, &task->direct_turns);
}

// Runs the task's next few rows past its block. Returns the work done.
static uint64_t measure_rows(const sd_pairwise_job *self, matrix_task *task) {
  ALIGNED double staged[STAGED_VALUES];
  const sd_metric *metric = &self->metric;
  const bool is_triangle = self->request.form != SD_FULL;
  patch part = {.x = task->x, .y = task->y, .column = task->column};
  part.row = task->first_row + task->next;
  if (is_triangle && part.row >= part.column + part.y.count) {
    task->next = task->x.count; // the rest lie below the diagonal
    return 0;
  }
  part.x.first = task->next;
  part.x.count = min32(task->x.count - task->next, rows_at_once(self, part.y.count));
  task->next += part.x.count;
  if (is_triangle) {
    part.y.first = (max32(part.row, part.column) - part.column) / PANEL_MULTIPLE * PANEL_MULTIPLE;
    part.y.count -= part.y.first;
    part.column += part.y.first;
    part.out = (char *)staged;
    part.pitch = part.y.count;
  } else {
    part.pitch = self->request.y.count;
    part.out = (char *)self->request.out +
               (part.row * part.pitch + part.column) * dtype_bytes(metric->dtype);
  }
  uint64_t work = part.x.count * part.y.count * self->work_per_pair;
  if (run_kernel(self, task, &part))
    work += repair(metric, &part, task->metric_scratch) * sd_pair_work(metric);
  if (is_triangle) write_triangle(self, &part);
  return work;
}

static void begin_task(sd_pairwise_job *self, uint32_t number, void *scratch) {
  const sd_pairwise_request *request = &self->request;
  matrix_task *task = carve_task(self, &(sd_arena){scratch, 0});
  task->first_row = number / self->column_tasks * self->task_rows;
  task->column = number % self->column_tasks * self->task_columns;
  task->end_column = task->column + part_size(request->y.count, task->column, self->task_columns);
  if (request->form != SD_FULL)
    task->column = max32(task->column, task->first_row / PANEL_MULTIPLE * PANEL_MULTIPLE);
  if (task->column >= task->end_column) return;
  const uint32_t rows = part_size(request->x.count, task->first_row, self->task_rows);
  task->x = read_rows(self, &request->x, task->first_row, rows, task->x_buffer);
  if (task->strips) sd_pack(&self->metric, X_SIDE, task->x, task->strips, task->metric_scratch);
}

// Some rows of y that have been packed already, or NULL.
static const char *ready_panels(const sd_pairwise_job *self, uint32_t first, uint32_t count) {
  const sd_pairwise_rows *y = &self->request.y;
  if (self->shares_panels) return self->panels + panels_bytes(&self->metric, Y_SIDE, first);
  return packs_both_sides(self->kernel) && keeps_panels(y)
             ? y->reader->panels(y->reader, first, count)
             : NULL;
}

// Returns the work done.
static uint64_t begin_block(sd_pairwise_job *self, matrix_task *task) {
  const sd_metric *metric = &self->metric;
  const uint32_t most = is_pair_kernel(self->kernel)
                            ? clamp32(STEP_WORK / self->work_per_pair, 1, self->block_rows)
                            : self->block_rows;
  const uint32_t count = part_size(task->end_column, task->column, most);
  task->y = read_rows(self, &self->request.y, task->column, count, task->y_buffer);
  if (is_pair_kernel(self->kernel)) return 0;
  task->panels = ready_panels(self, task->column, count);
  if (task->panels) return 0;
  task->panels = task->panel_buffer;
  if (self->kernel == SD_SKINNY_TILES) {
    sd_gemm_pack(metric->dtype, task->y.matrix, count, metric->depth, task->panel_buffer);
    return (uint64_t)count * metric->row_bytes;
  }
  sd_pack(metric, Y_SIDE, task->y, task->panel_buffer, task->metric_scratch);
  return count * sd_pack_work(metric);
}

static bool matrix_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_pairwise_job *self = (sd_pairwise_job *)job;
  matrix_task *task = scratch;
  if (step == 0) begin_task(self, number, scratch);
  for (uint64_t work = 0; task->column < task->end_column;) {
    if (work >= STEP_WORK) return false;
    if (task->next == 0) work += begin_block(self, task);
    work += measure_rows(self, task);
    if (task->next == task->x.count) {
      task->next = 0;
      task->column += task->y.count;
    }
  }
  return true;
}

// ---- Packing y once for all tasks ----

static uint32_t rows_per_pack_task(const sd_pairwise_job *self) {
  return round_up(clamp32(STEP_WORK / sd_pack_work(&self->metric), 1, 1 << 16), PANEL_MULTIPLE);
}

static bool pack_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_pairwise_job *self = (sd_pairwise_job *)job;
  const sd_metric *metric = &self->metric;
  const sd_pairwise_rows *y = &self->request.y;
  const matrix_task *task = carve_task(self, &(sd_arena){scratch, 0});
  const uint32_t begin = number * rows_per_pack_task(self);
  const uint32_t end = begin + part_size(y->count, begin, rows_per_pack_task(self));
  for (uint32_t first = begin; first < end; first += self->block_rows) {
    const uint32_t count = part_size(end, first, self->block_rows);
    sd_pack(metric, Y_SIDE, read_rows(self, y, first, count, task->y_buffer),
            self->panels + panels_bytes(metric, Y_SIDE, first), task->metric_scratch);
  }
  return true;
}

static void carve_panels(sd_job *job, sd_arena *workspace) {
  sd_pairwise_job *self = (sd_pairwise_job *)job;
  self->panels = sd_carve(workspace, panels_bytes(&self->metric, Y_SIDE, self->request.y.count));
}

void sd_add_matrix_phases(sd_pairwise_job *self) {
  sd_job *job = &self->job;
  const uint32_t m = self->request.x.count;
  const uint32_t n = self->request.y.count;
  sd_arena scratch = {0};
  carve_task(self, &scratch);
  job->scratch_bytes = scratch.used;
  if (self->shares_panels) {
    sd_job_set_layout(job, carve_panels);
    sd_job_add_phase(job, pack_step, ceil_div(n, rows_per_pack_task(self)), 0);
  }
  const uint64_t pairs = (uint64_t)m * n / (self->request.form == SD_FULL ? 1 : 2);
  sd_job_add_phase(job, matrix_step, ceil_div(m, self->task_rows) * self->column_tasks,
                   pairs * self->work_per_pair / STEP_WORK);
}
