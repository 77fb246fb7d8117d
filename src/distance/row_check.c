// The job that checks that rows lie in a metric's domain.
#include "distance/kernels/kernels.h"

typedef struct {
  sd_job job;
  sd_metric metric;
  const sd_source *rows;
  uint32_t count;
  uint32_t task_rows;
} check_job;

static bool check_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const check_job *self = (check_job *)job;
  const sd_metric *metric = &self->metric;
  const uint32_t first = task * self->task_rows;
  const char *rows =
      (const char *)sd_in_place(self->rows, metric->dtype) + first * metric->row_bytes;
  const sd_domain_fault found =
      metric->kernels->check_rows(metric, rows, part_size(self->count, first, self->task_rows));
  if (found.fault) {
    sd_job_fail(job, found.fault, self->rows, first * metric->width + found.position,
                value_at(metric->dtype, rows, found.position));
  }
  return true;
}

void sd_plan_row_check(sd_job *job, const sd_metric_space *space, const sd_source *rows,
                       uint32_t count) {
  const uint32_t task_rows = max32(1, STEP_WORK / 8 / (space->width + 8));
  *(check_job *)job = (check_job){
      .metric = sd_metric_of(space),
      .rows = rows,
      .count = count,
      .task_rows = task_rows,
  };
  sd_job_add_phase(job, check_step, ceil_div(count, task_rows), 0);
}
