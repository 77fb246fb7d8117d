// The blocked driver of cdist and pdist. A task takes some rows of x, packs them once, and runs
// them against blocks of y that stay in the cache.
#define SD_BITS 32
#include "core/simd.h"
#include "distance/measure.h"

enum {
  TASK_ROWS = 64,
  STRIPS_BYTES = 3 << 17,
  TASK_STEPS = 4,
  STAGED_VALUES = STRIP_ROWS * MAX_BLOCK_COLUMNS
};

typedef struct {
  sd_measure_job measure;
  sd_matrix_form form;
  char *out;
  bool tiles;
  uint32_t block_columns;
  uint32_t task_rows;
  uint32_t task_columns;
  uint32_t column_tasks;
} matrix_job;

typedef struct {
  uint32_t first_row;
  uint32_t end_row;
  uint32_t end_column;
  uint32_t row; // the next strip, within the block at `column`
  uint32_t column;
  uint32_t direct_turns;
  sd_row_range y;
  void *duos;
  char *strips;
  char *block; // panels packed on the way, or rows of a stream
} matrix_task;

static matrix_task *carve_task(const matrix_job *self, sd_arena *scratch) {
  const sd_measure_job *job = &self->measure;
  matrix_task *task = sd_carve(scratch, sizeof(matrix_task));
  matrix_task carved = {.duos = sd_carve(scratch, sd_duo_bytes(job))};
  if (self->tiles) carved.strips = sd_carve(scratch, panels_bytes(job, X_SIDE, self->task_rows));
  if (job->y->stream) {
    carved.block = sd_carve(scratch, (uint64_t)self->block_columns * job->row_bytes + READ_SLACK);
  } else if (self->tiles && !job->panels && !job->packs_panels) {
    carved.block = sd_carve(scratch, panels_bytes(job, Y_SIDE, self->block_columns));
  }
  if (task) *task = carved;
  return task;
}

// Measures each distance that a tile left as NaN. Returns how many.
static uint32_t repair(const sd_measure_job *job, sd_row_range x, sd_row_range y, char *out,
                       uint32_t pitch, void *duos) {
  const void *xs[SIEVE_ROOM];
  const void *ys[SIEVE_ROOM];
  ALIGNED double distances[SIEVE_ROOM];
  uint32_t repaired = 0;
  for (uint32_t r = 0; r < x.count; r++) {
    char *row = out + r * pitch * dtype_bytes(job->dtype);
    sd_sieve sieve;
    for (sieve.next = 0; sieve.next < y.count; repaired += sieve.count) {
      job->kernels->sift(row, y.count, false, -INFINITY, &sieve);
      for (uint32_t i = 0; i < sieve.count; i++) {
        xs[i] = row_at(job, x, r);
        ys[i] = row_at(job, y, sieve.positions[i]);
      }
      if (sieve.count) job->kernels->pairs(job, xs, ys, sieve.count, distances, duos);
      for (uint32_t i = 0; i < sieve.count; i++)
        set_value(job, row, sieve.positions[i], value_at(job, distances, i));
    }
  }
  return repaired;
}

INLINE void transpose_four(const float *in, uint32_t in_pitch, float *out, uint32_t out_pitch) {
  vec rows[4];
  UNROLLED_FOR (uint32_t i = 0; i < 4; i++) rows[i] = load(in + i * in_pitch);
  transpose(rows);
  UNROLLED_FOR (uint32_t i = 0; i < 4; i++) store(out + i * out_pitch, rows[i]);
}

// Copies the part of staged[row][column] that is above the diagonal to its place below it.
INLINE void mirror(uint32_t size, const char *staged, sd_row_range x, sd_row_range y, uint32_t n,
                   char *out) {
  for (uint32_t j = 0; j < y.count; j++) {
    const uint32_t column = y.first + j;
    if (size == 4 && x.count == 4 && column >= x.first + 4 && j + 4 <= y.count) {
      transpose_four((const float *)staged + j, y.count, (float *)out + column * n + x.first, n);
      j += 3;
      continue;
    }
    const uint32_t rows = column > x.first ? min32(x.count, column - x.first) : 0;
    char *to = out + (column * n + x.first) * size;
    for (uint32_t r = 0; r < rows; r++) {
      store_words(to + r * size, load_words(staged + (r * y.count + j) * size, size / 4), size / 4);
    }
  }
}

static void write_half(const matrix_job *self, const char *staged, sd_row_range x, sd_row_range y) {
  const uint32_t size = dtype_bytes(self->measure.dtype);
  const uint64_t n = self->measure.n;
  const bool condensed = self->form == SD_CONDENSED;
  for (uint32_t r = 0; r < x.count; r++) {
    const uint64_t row = x.first + r;
    const uint32_t from = max32(y.first, (uint32_t)row + condensed);
    if (from >= y.first + y.count) break;
    const uint64_t at = row * n + from - (condensed ? (row + 1) * (row + 2) / 2 : 0);
    copy_bytes(self->out + at * size, staged + (r * y.count + from - y.first) * size,
               (y.first + y.count - from) * size);
  }
  if (condensed) return;
  if (size == 4) {
    mirror(4, staged, x, y, (uint32_t)n, self->out);
  } else {
    mirror(8, staged, x, y, (uint32_t)n, self->out);
  }
}

// Measures some rows from task->row on against the block. Returns how many.
static uint32_t measure_rows(const matrix_job *self, matrix_task *task, bool tiles,
                             uint64_t *work) {
  ALIGNED double staged[STAGED_VALUES];
  const sd_measure_job *job = &self->measure;
  sd_row_range y = task->y;
  const uint32_t most =
      tiles ? STRIP_ROWS
            : clamp32(STEP_WORK / (y.count * sd_pair_work(job)), 1, STAGED_VALUES / y.count);
  const sd_row_range x = {job->x->data, NULL, task->row, part_size(task->end_row, task->row, most)};
  const char *panels =
      job->panels ? job->panels + panels_bytes(job, Y_SIDE, task->column) : task->block;
  char *out = self->out + (x.first * job->n + task->column) * dtype_bytes(job->dtype);
  uint32_t pitch = job->n;
  if (self->form != SD_FULL) {
    if (x.first >= y.first + y.count) return task->end_row - task->row;
    const uint32_t below = x.first > y.first ? (x.first - y.first) / 8 * 8 : 0;
    if (tiles) panels += panels_bytes(job, Y_SIDE, below);
    y.first += below;
    y.count -= below;
    out = (char *)staged;
    pitch = y.count;
  }
  *work += x.count * y.count * (tiles ? sd_tile_work(job) : sd_pair_work(job));
  if (!tiles) {
    sd_pair_grid(job, x, y, out, pitch, task->duos);
  } else {
    const char *strip = task->strips + panels_bytes(job, X_SIDE, x.first - task->first_row);
    if (job->kernels->tile(job, &(sd_tile){strip, x.count, panels, y.count, out, pitch},
                           &task->direct_turns)) {
      *work += repair(job, x, y, out, pitch, task->duos) * sd_pair_work(job);
    }
  }
  if (self->form != SD_FULL) write_half(self, out, x, y);
  return x.count;
}

static void begin_task(const matrix_job *self, uint32_t number, void *scratch) {
  const sd_measure_job *job = &self->measure;
  matrix_task *task = carve_task(self, &(sd_arena){scratch, 0});
  task->row = task->first_row = number / self->column_tasks * self->task_rows;
  task->end_row = task->row + part_size(job->m, task->row, self->task_rows);
  task->column = number % self->column_tasks * self->task_columns;
  task->end_column = task->column + part_size(job->n, task->column, self->task_columns);
  if (self->form != SD_FULL) task->column = max32(task->column, task->row / 8 * 8);
  if (self->tiles && has_tiles(job) && task->column < task->end_column) {
    sd_pack(job, X_SIDE, (sd_row_range){job->x->data, NULL, task->row, task->end_row - task->row},
            task->strips, task->duos);
  }
}

static bool matrix_step(sd_job *base, uint32_t number, uint32_t step, void *scratch) {
  matrix_job *self = (matrix_job *)base;
  sd_measure_job *job = &self->measure;
  matrix_task *task = scratch;
  if (step == 0) begin_task(self, number, scratch);
  const bool tiles = self->tiles && has_tiles(job);
  const uint32_t columns =
      tiles ? self->block_columns : clamp32(STEP_WORK / sd_pair_work(job), 1, self->block_columns);
  for (uint64_t work = 0; task->column < task->end_column;) {
    if (work >= STEP_WORK) return false;
    if (task->row == task->first_row) {
      task->y = sd_fetch_y(job, NULL, task->column,
                           part_size(task->end_column, task->column, columns), task->block);
      if (tiles && !job->panels) {
        sd_pack(job, Y_SIDE, task->y, task->block, task->duos);
        work += task->y.count * sd_pack_work(job);
      }
    }
    task->row += measure_rows(self, task, tiles, &work);
    if (task->row == task->end_row) {
      task->row = task->first_row;
      task->column += task->y.count;
    }
  }
  return true;
}

void sd_matrix(sd_job *base, sd_matrix_form form, void *out) {
  matrix_job *self = (matrix_job *)base;
  sd_measure_job *job = &self->measure;
  self->form = form;
  self->out = out;
  self->tiles = sd_tiles_pay(job, job->m, job->n, true);
  self->block_columns = sd_block_columns(job);
  const uint64_t each = self->tiles ? sd_tile_work(job) : sd_pair_work(job);
  // The more rows meet a block, the less its fetching from afar counts. Against few columns a task
  // takes more still, but no more than it can pack in a step or two.
  const bool fetches = self->tiles && (uint64_t)job->n * job->row_bytes > NEAR_BYTES;
  uint64_t rows =
      fetches ? clamp32(STRIPS_BYTES / job->row_bytes, TASK_ROWS, 4 * TASK_ROWS) : TASK_ROWS;
  rows = max64(rows, STEP_WORK / (each * max32(job->n, 1)));
  if (self->tiles) rows = min64(rows, 2 * STEP_WORK / sd_pack_work(job));
  const uint32_t m = max32(job->m, 1);
  self->task_rows = round_up(ceil_div(m, ceil_div(m, clamp32(rows, 1, m))), STRIP_ROWS);
  const uint64_t least_columns = self->tiles ? 64 * sd_pack_work(job) / each : 1;
  const uint64_t columns = TASK_STEPS * STEP_WORK / (each * clamp32(job->m, 1, self->task_rows));
  self->task_columns =
      round_up(clamp32(max64(columns, least_columns), 1, INT32_MAX), self->block_columns);
  self->column_tasks = ceil_div(job->n, self->task_columns);
  job->packs_panels = self->tiles && !job->panels && job->m > self->task_rows;

  sd_arena scratch = {0};
  carve_task(self, &scratch);
  base->scratch_bytes = scratch.used;
  sd_plan_preparation(job, self->tiles);
  const uint64_t work = (uint64_t)job->m * job->n * each / (form == SD_FULL ? 1 : 2);
  sd_job_add_phase(base, matrix_step, ceil_div(job->m, self->task_rows) * self->column_tasks,
                   work / STEP_WORK);
  sd_job_set_layout(base, sd_carve_preparation);
}
