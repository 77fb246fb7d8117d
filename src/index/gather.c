#include "index/gather.h"

enum { STEP = 1 << 17 };

static bool gather_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_gather_job *self = (sd_gather_job *)job;
  const uint32_t width = self->width;
  uint32_t at = task * STEP;
  const uint32_t end = at + part_size((uint64_t)self->outer * self->count * width, at, STEP);
  while (at < end) {
    const uint32_t column = at % width;
    const uint32_t row = at / width % self->count;
    const uint32_t outer = at / width / self->count;
    const uint32_t most = min32(end - at, GATHER_BLOCK);
    const bool whole_rows = column == 0 && width <= most;
    const sd_gather_block block = {
        .table_first = (uint64_t)outer * self->table_rows * width + column,
        .ids = self->ids + row,
        .rows = whole_rows ? min32(most / width, self->count - row) : 1,
        .columns = min32(most, width - column),
        .out_first = at,
    };
    if (!self->visit) {
      sd_read_rows(job, self->x, block.table_first, width, block.ids, block.rows, block.columns,
                   self->dtype, self->out + at * dtype_bytes(self->dtype));
    } else {
      self->visit(self, &block);
    }
    at += block.rows * block.columns;
  }
  return true;
}

void sd_gather(sd_job *job, const sd_source *x, uint32_t outer, uint32_t rows, uint32_t width,
               const int32_t *ids, uint32_t count, void *out, sd_dtype dtype) {
  *(sd_gather_job *)job = (sd_gather_job){.x = x,
                                          .outer = outer,
                                          .table_rows = rows,
                                          .width = width,
                                          .ids = ids,
                                          .count = count,
                                          .out = out,
                                          .dtype = dtype};
  sd_job_add_phase(job, gather_step, ceil_div((uint64_t)outer * count * width, STEP), 0);
}
