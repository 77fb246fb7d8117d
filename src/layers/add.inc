// x + scale * y, for one dtype.
#include "core/simd.h"
#include "layers/activation.h"
#include "layers/add.h"

INLINE vec scaled_sum(vec x, vec scale, vec y) {
  const vec product = scale * y;
  if (!RARELY(any(is_infinite(product)))) return x + product;
  // The product alone may overflow, although the sum does not. Halved, it fits.
  const vec half = splat((real)0.5);
  return pick(is_infinite(product), (x * half + scale * half * y) * 2, x + product);
}

NOINLINE void
TYPED(add_block)(const real *x, real scale, const real *y, uint32_t count, real *out) {
  const vec scales = splat(scale);
  uint32_t i = 0;
  for (; i + LANES <= count; i += LANES)
    store(out + i, scaled_sum(load(x + i), scales, load(y + i)));
  for (; i < count; i++) out[i] = scaled_sum(splat(x[i]), scales, splat(y[i]))[0];
}

void TYPED(
    sd_add_range)(sd_job *job, const sd_add_request *request, uint32_t first, uint32_t count) {
  enum { BUFFER = ADD_BLOCK + READ_SLACK / sizeof(real) };
  ALIGNED real x_buffer[BUFFER];
  ALIGNED real y_buffer[BUFFER];
  const uint32_t period = request->period;
  const uint32_t end = first + count;
  // A short y is repeated once to fill a block, which then serves for every block.
  const bool repeats = period <= ADD_BLOCK;
  const uint32_t block = repeats ? min32(ADD_BLOCK / period * period, count) : ADD_BLOCK;
  if (repeats) {
    sd_read_into(job, request->y, 0, period, REAL_DTYPE, y_buffer);
    for (uint32_t filled = period; filled < block; filled *= 2)
      copy_bytes(y_buffer + filled, y_buffer, part_size(block, filled, filled) * sizeof(real));
  }
  for (uint32_t at = first; at < end;) {
    const uint32_t n = part_size(end, at, repeats ? block : part_size(period, at % period, block));
    const real *x = sd_read(job, request->x, at, n, REAL_DTYPE, x_buffer);
    const real *y =
        repeats ? y_buffer : sd_read(job, request->y, at % period, n, REAL_DTYPE, y_buffer);
    real *out = (real *)request->out + at;
    TYPED(add_block)(x, (real)request->scale, y, n, out);
    if (request->activation.kind != SD_NO_ACTIVATION)
      TYPED(sd_activate)(&request->activation, out, n);
    at += n;
  }
}
