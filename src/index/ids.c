#include "index/ids.h"

#include "core/simd.h"

INLINE uint32_t max_lane(u32x4 a) { return max32(max32(a[0], a[1]), max32(a[2], a[3])); }

// The largest id + bias, as unsigned. So a negative id is huge, but with a bias of 1, -1 is least.
NOINLINE uint32_t highest(const int32_t *ids, uint32_t count, uint32_t bias) {
  u32x4 a = {0};
  u32x4 b = {0};
  uint32_t i = 0;
  for (; i + 16 <= count; i += 16) {
    const int32_t *p = ids + i;
    a = max_u32(a, max_u32((u32x4)load_i32(p) + bias, (u32x4)load_i32(p + 4) + bias));
    b = max_u32(b, max_u32((u32x4)load_i32(p + 8) + bias, (u32x4)load_i32(p + 12) + bias));
  }
  uint32_t top = max_lane(max_u32(a, b));
  for (; i < count; i++) top = max32(top, (uint32_t)ids[i] + bias);
  return top;
}

// Converts ids to int32. Returns `count`, or the position of the first bad one.
NOINLINE uint32_t check_reals(const sd_ids *ids, const double *in, uint32_t count, int32_t *out) {
  const vec limit = splat(ids->limit);
  const vec ignored = splat(ids->ignored);
  // Adding 2^52 rounds to a whole number, and leaves that in the low bits.
  const vec rounder = constant(0x1p52);
  for (uint32_t i = 0; i < count; i += 2) {
    const uint32_t lanes = min32(2, count - i);
    const vec id = lanes == 2 ? load(in + i) : splat(in[i]);
    const vec rounded = id + rounder;
    const ivec skip = id == ignored;
    const uint32_t good = lane_bits(skip | ((id >= 0) & (id < limit) & (rounded - rounder == id)));
    if (RARELY(good != 3)) return i + (good & 1);
    const v128_t words = (v128_t)((ivec)rounded | skip);
    store_words(out + i, wasm_i32x4_shuffle(words, words, 0, 2, 0, 2), lanes);
  }
  return count;
}

const int32_t *sd_read_ids(sd_job *job, const sd_ids *ids, uint64_t first, uint32_t count,
                           int32_t *buffer) {
  const sd_dtype dtype = ids->source->dtype;
  const bool ignores_a_segment = ids->ignored >= 0 && ids->ignored < ids->limit;
  if ((dtype == SD_INT32 || dtype == SD_UINT32) && !ignores_a_segment) {
    const int32_t *stored = sd_read(job, ids->source, first, count, dtype, buffer);
    const uint32_t bias = dtype == SD_INT32 && ids->ignored == -1;
    if (highest(stored, count, bias) < ids->limit + bias) return stored;
  }
  enum { STAGE = 4096 };
  ALIGNED double stage[STAGE + READ_SLACK / sizeof(double)];
  for (uint32_t done = 0; done < count; done += STAGE) {
    const uint32_t n = part_size(count, done, STAGE);
    const double *reals = sd_read(job, ids->source, first + done, n, SD_FLOAT64, stage);
    const uint32_t good = check_reals(ids, reals, n, buffer + done);
    if (good < n) {
      sd_job_fail(job, SD_FAULT_ID, ids->source, first + done + good, reals[good]);
      return NULL;
    }
  }
  return buffer;
}

uint32_t sd_segment_at(const int32_t *offsets, uint32_t size, uint32_t row) {
  uint32_t low = 0;
  for (uint32_t high = size; low + 1 < high;) {
    const uint32_t middle = low + (high - low) / 2;
    *((uint32_t)offsets[middle] <= row ? &low : &high) = middle;
  }
  return low;
}

uint32_t sd_longest_segment(const int32_t *offsets, uint32_t segments) {
  u32x4 longest = {0};
  for (uint32_t s = 0; s < segments; s += 4) {
    const uint32_t lanes = min32(4, segments - s);
    longest = max_u32(longest, (u32x4)load_words(offsets + s + 1, lanes) -
                                   (u32x4)load_words(offsets + s, lanes));
  }
  return max_lane(longest);
}

typedef struct {
  sd_job job;
  sd_index_request request;
  int32_t previous; // the last id of the block before
} index_job;

enum { INDEX_BLOCK = 1 << 14, BLOCKS_PER_STEP = 16 };

static void check_ascending(index_job *self, const int32_t *ids, uint64_t first, uint32_t count) {
  // Skips what is in order, four at a time.
  uint32_t i = 0;
  while (ids[0] >= self->previous && i + 4 < count &&
         !any((ivec)(load_i32(ids + i + 1) < load_i32(ids + i))))
    i += 4;
  int32_t previous = self->previous;
  for (; i < count; previous = ids[i++]) {
    if (ids[i] < previous) {
      sd_job_fail(&self->job, SD_FAULT_ORDER, self->request.ids, first + i, ids[i]);
      return;
    }
  }
  self->previous = previous;
}

static void store_shifted(const int32_t *ids, uint32_t count, int32_t shift, int32_t *out) {
  for (uint32_t i = 0; i < count; i += 4) {
    const uint32_t lanes = min32(4, count - i);
    const i32x4 id = (i32x4)load_words(ids + i, lanes);
    store_words(out + i, (v128_t)(id + (shift & (id >= 0))), lanes);
  }
}

static bool index_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  index_job *self = (index_job *)job;
  const sd_index_request *request = &self->request;
  const sd_ids source = {
      .source = request->ids, .limit = request->limit, .ignored = request->ignored};
  const uint64_t count = (uint64_t)request->count;
  ALIGNED int32_t buffer[INDEX_BLOCK + READ_SLACK / sizeof(int32_t)];
  uint64_t first = (uint64_t)step * BLOCKS_PER_STEP * INDEX_BLOCK;
  for (int block = 0; block < BLOCKS_PER_STEP && first < count; block++) {
    const uint32_t n = part_size(count, first, INDEX_BLOCK);
    const int32_t *ids = sd_read_ids(job, &source, first, n, buffer);
    if (!ids) return true;
    job->outcome = max64(job->outcome, highest(ids, n, 1));
    if (request->ascending) check_ascending(self, ids, first, n);
    if (request->out) store_shifted(ids, n, request->shift, request->out + first);
    first += n;
  }
  return first >= count;
}

void sd_index(sd_job *job, const sd_index_request *request) {
  *(index_job *)job = (index_job){.request = *request};
  const uint32_t steps = ceil_div((uint64_t)request->count, BLOCKS_PER_STEP * INDEX_BLOCK);
  sd_job_add_phase(job, index_step, 1, steps);
}
