// Broadcasts weights or flags to the values that share them, or multiplies the values by them.
#include "core/simd.h"
#include "reduce/kernels/kernels.h"

INLINE void broadcast_vector(vec factor, ivec keeps_zero, const real *x, real *out, uint32_t at,
                             uint32_t lanes) {
  if (x) factor = only(opaque(factor != 0) | keeps_zero, factor * load_lanes(x + at, lanes));
  store_lanes(out + at, factor, lanes);
}

INLINE void broadcast(sd_broadcasting task, bool multiplies) {
  const ivec keeps_zero = mask_of(!task.zero_leaves_out);
  const uint32_t repeat = clamp32(task.repeat, 1, task.columns);
  const uint32_t first_run = part_size(task.repeat, task.skip, task.columns);
  for (uint32_t row = 0; row < task.rows; row++) {
    const real *factors = (const real *)task.factors + row * task.heads;
    const real *x = multiplies ? task.x[row] : NULL;
    real *out = (real *)task.out + row * task.columns;
    __builtin_assume(!multiplies || x);
    uint32_t i = 0;
    for (; repeat == 1 && i + LANES <= task.columns; i += LANES, factors += LANES)
      broadcast_vector(load(factors), keeps_zero, x, out, i, LANES);
    for (uint32_t end = i + first_run; i < task.columns;
         i = end, end = min32(i + repeat, task.columns)) {
      const vec factor = splat(*factors++);
      for (; i + LANES <= end; i += LANES) broadcast_vector(factor, keeps_zero, x, out, i, LANES);
      if (i < end) broadcast_vector(factor, keeps_zero, x, out, i, end - i);
    }
  }
}

void TYPED(sd_broadcast)(const sd_broadcasting *task) {
  task->x ? broadcast(*task, true) : broadcast(*task, false);
}
