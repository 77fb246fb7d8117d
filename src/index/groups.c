// From ids to CSR by counting sort, and back.
#include "core/simd.h"
#include "index/ids.h"

// How many rows a step counts or places, and how many entries it writes in sequence.
enum { STEP = 1 << 16, FILL_STEP = 1 << 18 };

typedef struct {
  sd_job job;
  sd_group_request request;
  int32_t total; // of the counts so far
} group_job;

INLINE sd_group_request request_of(const sd_job *job) { return ((const group_job *)job)->request; }

static bool clear_counts(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_group_request request = request_of(job);
  const uint32_t first = task * FILL_STEP;
  zero_bytes(request.offsets + first,
             part_size(request.size + 1, first, FILL_STEP) * sizeof(int32_t));
  return true;
}

static bool count_ids(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_group_request request = request_of(job);
  const int32_t *ids = request.ids + step * STEP;
  const uint32_t count = part_size(request.count, step * STEP, STEP);
  int32_t *counts = request.offsets;
  for (uint32_t i = 0; i < count; i++) {
    if (ids[i] >= 0) counts[ids[i]]++;
  }
  return step * STEP + count == request.count;
}

// A prefix sum. If rows are to be placed it gives each segment's end, as place_rows works backwards
// and leaves its start.
static bool accumulate_counts(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  group_job *self = (group_job *)job;
  const sd_group_request request = request_of(job);
  int32_t *counts = request.offsets + step * FILL_STEP;
  const uint32_t count = part_size(request.size + 1, step * FILL_STEP, FILL_STEP);
  const bool ends = request.order != NULL;
  int32_t total = self->total;
  for (uint32_t i = 0; i < count; i++) {
    const int32_t rows = counts[i];
    counts[i] = ends ? total + rows : total;
    total += rows;
  }
  self->total = total;
  return step * FILL_STEP + count > request.size;
}

static bool place_rows(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_group_request request = request_of(job);
  const uint32_t end = request.count - step * STEP;
  const uint32_t begin = end - min32(end, STEP);
  for (uint32_t row = end; row-- > begin;) {
    if (request.ids[row] < 0) continue;
    const int32_t at = --request.offsets[request.ids[row]];
    request.order[at] = (int32_t)row;
    if (request.payload) request.sorted_payload[at] = request.payload[row];
  }
  return begin == 0;
}

void sd_group(sd_job *job, const sd_group_request *request) {
  *(group_job *)job = (group_job){.request = *request};
  const uint32_t count = request->count;
  const uint32_t size = request->size;
  sd_job_add_phase(job, clear_counts, ceil_div(size + 1ULL, FILL_STEP), 0);
  sd_job_add_phase(job, count_ids, 1, ceil_div(count, STEP));
  sd_job_add_phase(job, accumulate_counts, 1, ceil_div(size + 1ULL, FILL_STEP));
  if (request->order) sd_job_add_phase(job, place_rows, 1, ceil_div(count, STEP));
}

typedef struct {
  sd_job job;
  const int32_t *offsets;
  uint32_t size;
  uint32_t count;
  int32_t *out;
} expand_job;

static bool expand_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const expand_job *self = (expand_job *)job;
  uint32_t row = task * FILL_STEP;
  const uint32_t end = row + part_size(self->count, row, FILL_STEP);
  for (uint32_t s = sd_segment_at(self->offsets, self->size, row); row < end; s++) {
    const uint32_t stop = min32(end, (uint32_t)self->offsets[s + 1]);
    fill_bytes(self->out + row, (vec)wasm_u32x4_splat(s), (stop - row) * sizeof(int32_t));
    row = stop;
  }
  return true;
}

void sd_expand(sd_job *job, const int32_t *offsets, uint32_t size, uint32_t count, int32_t *out) {
  *(expand_job *)job = (expand_job){.offsets = offsets, .size = size, .count = count, .out = out};
  sd_job_add_phase(job, expand_step, ceil_div(count, FILL_STEP), 0);
}
