// Plans `add`: equal ranges of elements, a task each.
#include "layers/add.h"

enum { TASK_ELEMENTS = 32 * ADD_BLOCK };

typedef struct {
  sd_job job;
  sd_add_request request;
  uint32_t task_elements;
} add_job;

static bool add_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const add_job *self = (add_job *)job;
  const sd_add_request *request = &self->request;
  const uint32_t first = task * self->task_elements;
  const uint32_t count = part_size(request->count, first, self->task_elements);
  (request->dtype == SD_FLOAT32 ? sd_add_range_f32 : sd_add_range_f64)(job, request, first, count);
  return true;
}

void sd_plan_add(sd_job *job, const sd_add_request *request) {
  const uint32_t unit = request->period <= ADD_BLOCK ? request->period : 1;
  const uint32_t task_elements = round_up(TASK_ELEMENTS, unit);
  *(add_job *)job = (add_job){.request = *request, .task_elements = task_elements};
  sd_job_add_phase(job, add_step, ceil_div(request->count, task_elements), 0);
}
