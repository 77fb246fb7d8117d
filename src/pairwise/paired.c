// The driver for SD_PAIRED: row against row, in order or as two lists say.

#include "pairwise/pairwise.h"

typedef struct {
  void *metric_scratch;
  void *x_buffer;
  void *y_buffer;
} paired_scratch;

static paired_scratch carve_scratch(const sd_pairwise_job *self, sd_arena *arena) {
  const sd_metric *metric = &self->metric;
  paired_scratch carved = {.metric_scratch = sd_carve(arena, sd_metric_scratch_bytes(metric))};
  carved.x_buffer = sd_carve(arena, row_buffer_bytes(metric, &self->request.x, self->block_rows));
  carved.y_buffer = sd_carve(arena, row_buffer_bytes(metric, &self->request.y, self->block_rows));
  return carved;
}

// Points at the rows for `count` distances, from `first` on.
static void pick_rows(const sd_pairwise_job *self, const sd_pairwise_rows *rows, uint32_t first,
                      uint32_t count, const void **out) {
  const char *matrix = sd_in_place(rows->source, self->metric.stored);
  const uint32_t row_bytes = self->metric.row_bytes;
  const uint32_t heads = self->request.heads;
  const int32_t *row = rows->list + first / heads;
  for (uint32_t i = 0, head = first % heads; i < count; i++) {
    out[i] = matrix + ((uint32_t)*row * heads + head) * row_bytes;
    if (++head < heads) continue;
    head = 0;
    row++;
  }
}

static void measure_listed(const sd_pairwise_job *self, uint32_t first, uint32_t count,
                           const paired_scratch *scratch) {
  const sd_pairwise_request *request = &self->request;
  const void *x[MAX_PAIRS];
  const void *y[MAX_PAIRS];
  const uint32_t end = (first + count) * request->heads;
  for (uint32_t at = first * request->heads; at < end; at += MAX_PAIRS) {
    const uint32_t pairs = min32(end - at, MAX_PAIRS);
    pick_rows(self, &request->x, at, pairs, x);
    pick_rows(self, &request->y, at, pairs, y);
    sd_pair_distances(&self->metric, x, y, pairs,
                      (char *)request->out + at * dtype_bytes(self->metric.dtype),
                      scratch->metric_scratch);
  }
}

// A side's rows for `count` pairs from `first` on, or its only row.
static const char *read_side(sd_pairwise_job *self, const sd_pairwise_rows *rows, uint32_t first,
                             uint32_t count, void *buffer) {
  const bool is_single = rows->count == 1;
  return read_rows(self, rows, is_single ? 0 : first, is_single ? 1 : count, buffer).matrix;
}

static void measure_in_order(sd_pairwise_job *self, uint32_t first, uint32_t count,
                             const paired_scratch *scratch) {
  const sd_pairwise_request *request = &self->request;
  const char *x = read_side(self, &request->x, first, count, scratch->x_buffer);
  const char *y = read_side(self, &request->y, first, count, scratch->y_buffer);
  sd_dense_pairs pairs = {
      .x_pitch = request->x.count == 1 ? 0 : self->metric.row_bytes,
      .y_pitch = request->y.count == 1 ? 0 : self->metric.row_bytes,
  };
  for (uint32_t done = 0; done < count; done += MAX_PAIRS) {
    pairs.x = x + done * pairs.x_pitch;
    pairs.y = y + done * pairs.y_pitch;
    pairs.count = min32(count - done, MAX_PAIRS);
    sd_dense_distances(&self->metric, &pairs,
                       (char *)request->out + (first + done) * dtype_bytes(self->metric.dtype),
                       scratch->metric_scratch);
  }
}

static bool paired_step(sd_job *job, uint32_t task, uint32_t step, void *memory) {
  sd_pairwise_job *self = (sd_pairwise_job *)job;
  const paired_scratch scratch = carve_scratch(self, &(sd_arena){memory, 0});
  const uint32_t begin = task * self->task_rows;
  const uint32_t end = begin + part_size(self->request.pairs, begin, self->task_rows);
  if (self->request.x.list) {
    measure_listed(self, begin, end - begin, &scratch);
    return true;
  }
  for (uint32_t first = begin; first < end; first += self->block_rows)
    measure_in_order(self, first, part_size(end, first, self->block_rows), &scratch);
  return true;
}

void sd_add_paired_phase(sd_pairwise_job *self) {
  sd_arena scratch = {0};
  carve_scratch(self, &scratch);
  self->job.scratch_bytes = scratch.used;
  sd_job_add_phase(&self->job, paired_step, ceil_div(self->request.pairs, self->task_rows), 0);
}
