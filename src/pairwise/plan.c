// The planner: from a request to a kernel, a driver, and the sizes of its blocks and tasks.
#include "core/tuning.h"
#include "pairwise/pairwise.h"

enum {
  // Skinny tiles are for at most so many rows on one side. Short rows allow more, as finding and
  // testing their stats is a larger part of the work.
  MAX_SKINNY = 32,
  MAX_SKINNY_IF_SHORT = 128,
  MAX_SHORT_WIDTH = 24,
  LEAST_TASK_ROWS = 64,
  TASK_STEPS = 4, // about how many a task of the matrix driver has
};

static bool has_kernel(const sd_pairwise_job *self, sd_distance_kernel kernel) {
  const sd_metric *metric = &self->metric;
  const sd_pairwise_form form = self->request.form;
  const bool has_tiles = form != SD_PAIRED && sd_has_tiles(metric);
  switch (kernel) {
  case SD_EXPANDED_TILES: return has_tiles && metric->traits->expanded_term;
  case SD_DIRECT_TILES: return has_tiles;
  case SD_SKINNY_TILES: return form == SD_FULL && sd_has_skinny_tiles(metric);
  // The kernels for bits and for the sphere are in float64 already.
  case SD_REFERENCE_PAIRS:
    return metric->pair_kernel != SD_BIT_PAIRS && metric->pair_kernel != SD_SPHERE_PAIRS;
  default: return kernel == metric->pair_kernel;
  }
}

static bool skinny_tiles_pay(const sd_metric *metric, uint32_t m, uint32_t n) {
  const uint32_t fewer = min32(m, n);
  const uint32_t most = metric->width <= MAX_SHORT_WIDTH ? MAX_SKINNY_IF_SHORT : MAX_SKINNY;
  return fewer >= STRIP_ROWS && fewer <= most;
}

static sd_distance_kernel choose_kernel(const sd_pairwise_job *self) {
  const sd_metric *metric = &self->metric;
  const uint32_t m = self->request.x.count;
  const uint32_t n = self->request.y.count;
  if (has_kernel(self, self->request.forced)) return self->request.forced;
  if (has_kernel(self, SD_SKINNY_TILES) && skinny_tiles_pay(metric, m, n)) return SD_SKINNY_TILES;
  if (self->request.form != SD_PAIRED && sd_tiles_pay(metric, m, n, keeps_panels(&self->request.y)))
    return metric->tile_kernel;
  return metric->pair_kernel;
}

static void plan_paired(sd_pairwise_job *self) {
  const uint64_t work = self->work_per_pair * self->request.heads;
  self->task_rows = round_up(clamp32(STEP_WORK / work, 1, INT32_MAX), 4);
  // A block of each side.
  self->block_rows = clamp32(BLOCK_BYTES / 2 / self->metric.row_bytes / 4 * 4, 4, self->task_rows);
  sd_add_paired_phase(self);
}

static uint32_t rows_per_task(const sd_pairwise_job *self) {
  const sd_metric *metric = &self->metric;
  const uint32_t m = max32(self->request.x.count, 1);
  const uint32_t n = max32(self->request.y.count, 1);
  const bool packs = packs_both_sides(self->kernel);
  uint64_t rows = LEAST_TASK_ROWS;
  // The more rows pass a block of y, the less it counts that the block comes from main memory.
  if (packs && (uint64_t)n * metric->row_bytes > NEAR_BYTES)
    rows = clamp32(3 * BLOCK_BYTES / metric->row_bytes, LEAST_TASK_ROWS, 4 * LEAST_TASK_ROWS);
  // Against few columns a task takes more still, but no more than it can pack in a step or two.
  rows = max64(rows, STEP_WORK / (self->work_per_pair * n));
  if (packs) rows = min64(rows, 2 * STEP_WORK / sd_pack_work(metric));
  const uint32_t tasks = ceil_div(m, clamp32(rows, 1, m));
  return round_up(ceil_div(m, tasks), STRIP_ROWS);
}

static void plan_matrix(sd_pairwise_job *self) {
  const sd_metric *metric = &self->metric;
  const uint32_t m = self->request.x.count;
  const uint32_t n = self->request.y.count;
  const uint64_t each = self->work_per_pair;
  const bool packs = packs_both_sides(self->kernel);
  self->block_rows = min32(sd_block_columns(metric), round_up(max32(n, 1), 16));
  self->task_rows = rows_per_task(self);
  // Each task packs its own rows of x, which must be a small part of its work.
  const uint64_t least_columns = packs ? 64 * sd_pack_work(metric) / each : 1;
  const uint64_t columns = TASK_STEPS * STEP_WORK / (each * clamp32(m, 1, self->task_rows));
  self->task_columns =
      round_up(clamp32(max64(columns, least_columns), 1, INT32_MAX), self->block_rows);
  self->column_tasks = ceil_div(n, self->task_columns);
  // A reader's rows may be compressed, and far larger once they are packed.
  const bool has_room = !self->request.y.reader || panels_bytes(metric, Y_SIDE, n) <= CACHED_BYTES;
  self->shares_panels = packs && m > self->task_rows && has_room;
  sd_add_matrix_phases(self);
}

sd_distance_kernel sd_plan_pairwise(sd_job *job, const sd_pairwise_request *request) {
  sd_pairwise_job *self = (sd_pairwise_job *)job;
  sd_job_init(job, sizeof(sd_pairwise_job));
  self->request = *request;
  self->request.heads = max32(request->heads, 1);
  self->metric = sd_metric_of(&request->space);
  const sd_distance_kernel kernel = self->kernel = choose_kernel(self);
  if (packs_both_sides(kernel)) self->metric.tile_kernel = kernel;
  if (is_pair_kernel(kernel)) self->metric.pair_kernel = kernel;
  self->work_per_pair = (is_pair_kernel(kernel) ? sd_pair_work : sd_tile_work)(&self->metric);
  // A matrix of one column is a list of pairs.
  if (request->form == SD_FULL && request->y.count == 1 && is_pair_kernel(kernel)) {
    self->request.form = SD_PAIRED;
    self->request.pairs = request->x.count;
  }
  if (self->request.form == SD_PAIRED) {
    plan_paired(self);
  } else {
    plan_matrix(self);
  }
  return kernel;
}
