// The loops with which the feed prepares a block, in one dtype.
#include "core/simd.h"
#include "reduce/kernels/kernels.h"

INLINE void spread_vector(const sd_spreading *task, bool multiplies, vec factor, uint32_t at,
                          uint32_t lanes) {
  const ivec counts = opaque(factor != 0) | mask_of(!task->zero_leaves_out);
  store_lanes((real *)task->out + at,
              multiplies ? only(counts, factor * load_lanes((const real *)task->x + at, lanes))
                         : factor,
              lanes);
}

INLINE void spread(sd_spreading task, bool multiplies) {
  const real *factors = task.factors;
  uint32_t i = 0;
  for (; task.repeat == 1 && i + LANES <= task.count; i += LANES, factors += LANES)
    spread_vector(&task, multiplies, load(factors), i, LANES);
  for (; i < task.count; task.skip = 0) {
    const vec factor = splat(*factors++);
    const uint32_t end = i + part_size(task.repeat, task.skip, task.count - i);
    for (; i + LANES <= end; i += LANES) spread_vector(&task, multiplies, factor, i, LANES);
    if (i < end) spread_vector(&task, multiplies, factor, i, end - i);
    i = end;
  }
}

void TYPED(sd_spread)(const sd_spreading *task) { task->x ? spread(*task, true) : spread(*task, false); }

void TYPED(sd_pair_nans)(const void *x, uint32_t count, void *out) {
  for (uint32_t i = 0; i < count; i += LANES) {
    const uint32_t lanes = min32(LANES, count - i);
    const vec value = load_lanes((const real *)x + i, lanes);
    store_lanes((real *)out + i, nan_where(is_nan(other_parts(value)), value), lanes);
  }
}
