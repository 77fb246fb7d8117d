// Writing new rows in a set's storage: float64, float32, float16, or int8 with a scale.
#define SD_BITS 32
#include "store/blocks.h"

enum { CHUNK_VALUES = 4096 };

typedef struct {
  sd_job job;
  sd_new_rows rows;
  sd_metric metric;
  const sd_source *source;
  bool exact;
} fill_job;

_Static_assert(sizeof(fill_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

// Some values of the source, as floats. They are followed by room for 8 more.
typedef struct {
  float *values;
  uint64_t first;
  uint32_t count;
} chunk;

static void fail_at(fill_job *self, uint32_t fault, uint64_t position) {
  double value;
  sd_read_into(&self->job, self->source, position, 1, SD_FLOAT64, &value);
  sd_job_fail(&self->job, fault, self->source, position, value);
}

// Values that float32 cannot hold are rounded to odd, so that rounding them again to a shorter
// format gives what rounding them once would.
static void read_floats(fill_job *self, chunk out, double *wide) {
  const sd_dtype dtype = self->source->dtype;
  if (dtype == SD_FLOAT32 || dtype_bytes(dtype) <= 2) {
    sd_read_into(&self->job, self->source, out.first, out.count, SD_FLOAT32, out.values);
    return;
  }
  sd_read_into(&self->job, self->source, out.first, out.count, SD_FLOAT64, wide);
  for (uint32_t i = 0; i < out.count; i++) {
    const float nearest = (float)wide[i];
    const uint32_t rounded = (nearest < wide[i]) | (nearest > wide[i]);
    if (RARELY(rounded & (self->exact | isinf(nearest)))) {
      fail_at(self, self->exact ? SD_FAULT_ROUNDED : SD_FAULT_NOT_STORABLE, out.first + i);
      return;
    }
    out.values[i] = nearest;
    uint32_t *bits = (uint32_t *)&out.values[i];
    *bits = (*bits - (fabsf(nearest) > fabs(wide[i]))) | rounded;
  }
}

// Rounds to nearest, ties to even. A finite value that is too large gives -1.
INLINE i32x4 to_float16(vec x) {
  const u32x4 size = (u32x4)vabs(x);
  // Adding a half leaves a subnormal's digits in the low bits.
  const ivec subnormal = (ivec)(vabs(x) + constant(0.5)) - (ivec)constant(0.5);
  const u32x4 odd = size << 18 >> 31;
  const ivec normal = (ivec)(size - (u32x4)constant_bits(0x37fff001) + odd) >> 13;
  const ivec infinity = constant_bits(0x7c00);
  const ivec special = infinity | (ivec)((u32x4)is_nan(x) >> 31 << 9);
  const vec finite =
      pick(vabs(x) < constant(0x1p-14), (vec)subnormal, (vec)(normal | opaque(normal >= infinity)));
  return (ivec)pick(is_finite(x), finite, (vec)special) | (ivec)((u32x4)x >> 31 << 15);
}

static void store_float16(fill_job *self, chunk in, uint16_t *out) {
  uint16_t *halves = (uint16_t *)in.values;
  zero_bytes(in.values + in.count, LANES * sizeof(float));
  for (uint32_t i = 0; i < in.count; i += LANES) {
    const i32x4 half = to_float16(load(in.values + i));
    if (RARELY(any(half < 0))) {
      fail_at(self, SD_FAULT_NOT_STORABLE, in.first + i + (uint32_t)__builtin_ctz(lane_bits(half)));
      return;
    }
    store_words(halves + i, wasm_u16x8_narrow_i32x4(half, half), 2);
  }
  copy_bytes(out, halves, in.count * sizeof(uint16_t));
}

// Adding and subtracting this rounds a small value to a whole number.
#define ROUNDER 0x1.8p23

// A row of whole numbers that fit keeps them. Any other has its largest value at 127. The scale has
// only 16 digits, so its products with the bytes are exact. NaN if the row is not finite.
static float int8_scale(const float *row, uint32_t width) {
  vec peaks = splat(0);
  ivec needs_scale = mask_of(false);
  ivec finite = mask_of(true);
  for (uint32_t i = 0; i < width; i += LANES) {
    const vec x = only(first_lanes((int32_t)min32(width - i, LANES)), load(row + i));
    peaks = vmax(peaks, vabs(x));
    finite &= is_finite(x);
    needs_scale |= (x + constant(ROUNDER) - constant(ROUNDER) != x) | (vabs(x + 0.5F) > 128);
  }
  if (any(~finite)) return NAN;
  if (!any(needs_scale)) return 1;
  peaks = vmax(peaks, swap_halves(peaks));
  const vec scale = vmax(vmax(peaks, swap_words(peaks)) / INT8_MAX, splat(0x1p-126F));
  return ((vec)((ivec)scale & ~0xff))[0];
}

static void store_int8(fill_job *self, chunk in, int8_t *out, float *scales) {
  const uint32_t width = self->metric.width;
  for (uint32_t first = 0; first < in.count; first += width) {
    const float *row = in.values + first;
    const float scale = *scales++ = int8_scale(row, width);
    if (isnan(scale)) {
      uint32_t i = 0;
      while (isfinite(row[i])) i++;
      fail_at(self, SD_FAULT_NOT_STORABLE, in.first + first + i);
      return;
    }
    for (uint32_t i = 0; i < width; i += LANES) {
      const v128_t whole = (v128_t)(load(row + i) / scale + constant(ROUNDER));
      const v128_t bytes =
          wasm_i8x16_shuffle(whole, whole, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
      if (i + LANES <= width) {
        store_words(out + first + i, bytes, 1);
      } else {
        copy_bytes(out + first + i, &(v128_t[]){bytes}, width - i);
      }
    }
  }
}

static uint32_t chunk_rows(const fill_job *self) {
  return max32(1, CHUNK_VALUES / self->metric.width);
}

// Whether the source's own conversion to the storage will do.
static bool converts_plainly(const fill_job *self) {
  return self->rows.layout.format.storage == self->metric.stored && !self->exact;
}

static bool fill_run(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  fill_job *self = (fill_job *)job;
  const sd_block_format *format = &self->rows.layout.format;
  const sd_block_run *run = &self->rows.runs[task];
  const uint32_t width = self->metric.width;
  const uint32_t each = chunk_rows(self);
  for (uint32_t row = run->first; row < run->block.count && !sd_job_failed(job); row += each) {
    void *out = block_row(&self->metric, format, &run->block, row);
    const chunk in = {.values = (float *)((double *)scratch + each * width),
                      .first = (uint64_t)(run->source_row + row - run->first) * width,
                      .count = part_size(run->block.count, row, each) * width};
    if (converts_plainly(self)) {
      sd_read_into(job, self->source, in.first, in.count, format->storage, out);
      continue;
    }
    read_floats(self, in, scratch);
    if (sd_job_failed(job)) break;
    switch (format->storage) {
    case SD_FLOAT16: store_float16(self, in, out); break;
    case SD_INT8: store_int8(self, in, out, block_scales(&run->block) + row); break;
    default: copy_bytes(out, in.values, in.count * sizeof(float));
    }
  }
  return true;
}

void sd_plan_fill(sd_job *job, const sd_new_rows *rows, const sd_source *source, bool exact) {
  fill_job *self = (fill_job *)job;
  sd_job_init(job, sizeof(fill_job));
  self->rows = *rows;
  self->metric = sd_metric_of(&rows->layout.space);
  self->source = source;
  self->exact = exact;
  const uint64_t values = (uint64_t)chunk_rows(self) * self->metric.width;
  if (!converts_plainly(self))
    job->scratch_bytes = values * sizeof(double) + (values + 8) * sizeof(float);
  sd_job_add_phase(job, fill_run, rows->run_count, 0);
}
