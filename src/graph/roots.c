// Takes the roots of the degrees, once for each node and not twice for each edge.
#include "core/job.h"
#include "segdist/graph.h"

enum { TASK_DEGREES = 1 << 16 };

typedef struct {
  sd_job job;
  double *degrees;
  uint32_t count;
} roots_job;

static bool roots_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const roots_job *self = (roots_job *)job;
  double *degrees = self->degrees + task * TASK_DEGREES;
  const uint32_t count = part_size(self->count, task * TASK_DEGREES, TASK_DEGREES);
  for (uint32_t i = 0; i < count; i++) degrees[i] = __builtin_sqrt(degrees[i]);
  return true;
}

void sd_plan_degree_roots(sd_job *job, double *degrees, uint32_t count) {
  *(roots_job *)job = (roots_job){.degrees = degrees, .count = count};
  sd_job_add_phase(job, roots_step, ceil_div(count, TASK_DEGREES), 0);
}
