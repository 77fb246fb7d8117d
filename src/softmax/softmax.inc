// The passes of a softmax that follow its two folds, for one dtype.
#include "core/vmath.h"
#include "softmax/softmax.h"

INLINE void apply_pass(sd_softmax_pass pass, const real *x, const real *table, uint32_t count,
                       real *out) {
  for (uint32_t i = 0; i < count; i += LANES) {
    const uint32_t lanes = min32(LANES, count - i);
    const vec value = load_lanes(x + i, lanes);
    const vec own = load_lanes(table + i, lanes);
    const vec result = pass == SD_EXPONENTIATE ? only(own != constant(-INFINITY), vexp(value - own))
                                               : only(own != 0, value / own);
    store_lanes(out + i, result, lanes);
  }
}

void TYPED(sd_softmax_block)(sd_gather_job *self, const sd_row_list *block, uint32_t first) {
  ALIGNED real buffer[GATHER_BLOCK + READ_SLACK / sizeof(real)];
  ALIGNED real table[GATHER_BLOCK];
  const sd_softmax_job *softmax = (sd_softmax_job *)self;
  sd_job *job = &self->job;
  const uint32_t count = block->count * block->columns;
  const real *x = sd_read(job, self->request.x, first, count, self->request.dtype, buffer);
  sd_read_rows(job, &softmax->table, block, self->request.dtype, table);
  real *out = (real *)self->request.out + first;
  if (softmax->pass == SD_EXPONENTIATE) {
    apply_pass(SD_EXPONENTIATE, x, table, count, out);
  } else {
    apply_pass(SD_NORMALISE, x, table, count, out);
  }
}
