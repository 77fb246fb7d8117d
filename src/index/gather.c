#include "index/gather.h"

enum { TASK_ELEMENTS = 1 << 17 };

static bool gather_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_gather_job *self = (sd_gather_job *)job;
  const sd_gather_request *request = &self->request;
  const uint32_t width = request->width;
  const uint64_t total = (uint64_t)request->outer * request->count * width;
  uint32_t at = task * TASK_ELEMENTS;
  const uint32_t end = at + part_size(total, at, TASK_ELEMENTS);
  while (at < end) {
    const uint32_t column = at % width;
    const uint32_t row = at / width % request->count;
    const uint32_t outer = at / width / request->count;
    const uint32_t most = min32(end - at, GATHER_BLOCK);
    const bool whole_rows = column == 0 && width <= most;
    const sd_row_list block = {
        .first = (uint64_t)outer * request->rows * width + column,
        .pitch = width,
        .rows = request->ids + row,
        .count = whole_rows ? min32(most / width, request->count - row) : 1,
        .columns = min32(most, width - column),
    };
    if (self->visit) {
      self->visit(self, &block, at);
    } else {
      char *out = (char *)request->out + at * dtype_bytes(request->dtype);
      sd_read_rows(job, request->x, &block, request->dtype, out);
    }
    at += block.count * block.columns;
  }
  return true;
}

void sd_gather(sd_job *job, const sd_gather_request *request) {
  *(sd_gather_job *)job = (sd_gather_job){.request = *request};
  const uint64_t total = (uint64_t)request->outer * request->count * request->width;
  sd_job_add_phase(job, gather_step, ceil_div(total, TASK_ELEMENTS), 0);
}
