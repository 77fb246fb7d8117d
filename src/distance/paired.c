// Row i against row i.
#include "distance/measure.h"

typedef struct {
  sd_measure_job measure;
  uint32_t count;
  char *out;
  uint32_t block_rows;
  uint32_t task_rows;
} paired_job;

typedef struct {
  void *duos;
  void *blocks[2];
} paired_scratch;

static paired_scratch carve_scratch(const paired_job *self, sd_arena *scratch) {
  const sd_measure_job *job = &self->measure;
  const uint64_t block = (uint64_t)self->block_rows * job->row_bytes + READ_SLACK;
  paired_scratch carved = {sd_carve(scratch, sd_duo_bytes(job))};
  carved.blocks[X_SIDE] = sd_carve(scratch, job->x->stream ? block : 0);
  carved.blocks[Y_SIDE] = sd_carve(scratch, job->y->stream ? block : 0);
  return carved;
}

static sd_row_range read_side(paired_job *self, const sd_source *source, uint32_t rows,
                              uint32_t first, uint32_t count, void *buffer) {
  sd_measure_job *job = &self->measure;
  if (rows == 1) {
    first = 0;
    count = 1;
  }
  const void *matrix = sd_read(&job->job, source, (uint64_t)first * job->width, count * job->width,
                               job->stored, buffer);
  return (sd_row_range){matrix, NULL, 0, count};
}

static bool paired_step(sd_job *base, uint32_t task, uint32_t step, void *memory) {
  paired_job *self = (paired_job *)base;
  const sd_measure_job *job = &self->measure;
  const paired_scratch scratch = carve_scratch(self, &(sd_arena){memory, 0});
  const uint32_t end =
      task * self->task_rows + part_size(self->count, task * self->task_rows, self->task_rows);
  for (uint32_t first = task * self->task_rows; first < end; first += self->block_rows) {
    const uint32_t rows = part_size(end, first, self->block_rows);
    const sd_row_range x = read_side(self, job->x, job->m, first, rows, scratch.blocks[X_SIDE]);
    const sd_row_range y = read_side(self, job->y, job->n, first, rows, scratch.blocks[Y_SIDE]);
    for (uint32_t done = 0; done < rows; done += MAX_PAIRS) {
      const void *xs[MAX_PAIRS + 3];
      const void *ys[MAX_PAIRS + 3];
      const uint32_t count = part_size(rows, done, MAX_PAIRS);
      point_at(job, x, x.count == 1 ? 0 : done, count, x.count == 1, xs);
      point_at(job, y, y.count == 1 ? 0 : done, count, y.count == 1, ys);
      job->kernels->pairs(job, xs, ys, count, self->out + (first + done) * dtype_bytes(job->dtype),
                          scratch.duos);
    }
  }
  return true;
}

void sd_paired(sd_job *base, uint32_t count, void *out) {
  paired_job *self = (paired_job *)base;
  sd_measure_job *job = &self->measure;
  self->count = count;
  self->out = out;
  self->task_rows = round_up(clamp32(STEP_WORK / sd_pair_work(job), 1, INT32_MAX), 4);
  self->block_rows = clamp32(BLOCK_BYTES / 2 / job->row_bytes / 4 * 4, 4, self->task_rows);
  sd_arena scratch = {0};
  carve_scratch(self, &scratch);
  base->scratch_bytes = scratch.used;
  sd_plan_preparation(job, false);
  sd_job_add_phase(base, paired_step, ceil_div(count, self->task_rows), 0);
  sd_job_set_layout(base, sd_carve_preparation);
}
