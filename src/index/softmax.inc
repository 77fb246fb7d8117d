// The second pass of a softmax, for one dtype.
#include "core/vmath.h"
#include "index/gather.h"

void TYPED(sd_softmax_block)(sd_gather_job *self, const sd_gather_block *block) {
  ALIGNED real buffer[GATHER_BLOCK + READ_SLACK / sizeof(real)];
  ALIGNED real shift[GATHER_BLOCK];
  ALIGNED real scale[GATHER_BLOCK];
  sd_job *job = &self->job;
  const uint32_t count = block->rows * block->columns;
  const real *x = sd_read(job, self->x, block->out_first, count, self->dtype, buffer);
  sd_read_rows(job, &self->shift, block->table_first, self->width, block->ids, block->rows,
               block->columns, self->dtype, shift);
  sd_read_rows(job, &self->scale, block->table_first, self->width, block->ids, block->rows,
               block->columns, self->dtype, scale);
  real *out = (real *)self->out + block->out_first;
  for (uint32_t i = 0; i < count; i += LANES) {
    const uint32_t lanes = min32(LANES, count - i);
    const vec factor = load_lanes(scale + i, lanes);
    const vec power = vexp(load_lanes(x + i, lanes) - load_lanes(shift + i, lanes));
    store_lanes(out + i, only(factor != 0, power * factor), lanes);
  }
}
