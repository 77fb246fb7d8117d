// The driver for SD_PAIRED: row against row, in order or as two lists say.
#include "core/simd.h"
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

// One side of a block of pairs.
typedef struct {
  const char *matrix;
  const int32_t *list;
  uint32_t pitch; // in bytes; 0 if one row is in every pair
} block_side;

static block_side read_side(sd_pairwise_job *self, const sd_pairwise_rows *rows, uint32_t first,
                            uint32_t count, void *buffer) {
  const uint32_t row_bytes = self->metric.row_bytes;
  if (rows->list) {
    return (block_side){.matrix = sd_in_place(rows->source, self->metric.stored),
                        .list = rows->list + first,
                        .pitch = row_bytes};
  }
  if (rows->count == 1) return (block_side){.matrix = read_rows(self, rows, 0, 1, buffer).matrix};
  return (block_side){.matrix = read_rows(self, rows, first, count, buffer).matrix,
                      .pitch = row_bytes};
}

// Points at the rows for `count` of a block's distances, from `first` on. `out` has room for 3
// more.
static void point_at(block_side side, uint32_t heads, uint32_t first, uint32_t count,
                     const void **out) {
  if (!side.list) {
    space_pointers(out, side.matrix + first * side.pitch, side.pitch, count);
    return;
  }
  const int32_t *row = side.list + first / heads;
  for (uint32_t i = 0, head = first % heads; i < count; i++) {
    out[i] = side.matrix + ((uint32_t)*row * heads + head) * side.pitch;
    if (++head < heads) continue;
    head = 0;
    row++;
  }
}

static bool paired_step(sd_job *job, uint32_t task, uint32_t step, void *memory) {
  sd_pairwise_job *self = (sd_pairwise_job *)job;
  const sd_pairwise_request *request = &self->request;
  const paired_scratch scratch = carve_scratch(self, &(sd_arena){memory, 0});
  const uint32_t begin = task * self->task_rows;
  const uint32_t end = begin + part_size(request->pairs, begin, self->task_rows);
  const uint32_t size = dtype_bytes(self->metric.dtype);
  for (uint32_t first = begin; first < end; first += self->block_rows) {
    const uint32_t pairs = part_size(end, first, self->block_rows);
    const block_side x = read_side(self, &request->x, first, pairs, scratch.x_buffer);
    const block_side y = read_side(self, &request->y, first, pairs, scratch.y_buffer);
    char *out = (char *)request->out + first * request->heads * size;
    for (uint32_t done = 0; done < pairs * request->heads; done += MAX_PAIRS) {
      const void *xs[MAX_PAIRS + 3];
      const void *ys[MAX_PAIRS + 3];
      const uint32_t count = min32(pairs * request->heads - done, MAX_PAIRS);
      point_at(x, request->heads, done, count, xs);
      point_at(y, request->heads, done, count, ys);
      sd_pair_distances(&self->metric, xs, ys, count, out + done * size, scratch.metric_scratch);
    }
  }
  return true;
}

void sd_add_paired_phase(sd_pairwise_job *self) {
  sd_arena scratch = {0};
  carve_scratch(self, &scratch);
  self->job.scratch_bytes = scratch.used;
  sd_job_add_phase(&self->job, paired_step, ceil_div(self->request.pairs, self->task_rows), 0);
}
