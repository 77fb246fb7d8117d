// Reading a selection of a set's rows.
#include "store/blocks.h"

typedef struct {
  sd_row_reader base;
  sd_metric metric;
  sd_points points;
  const int32_t *slots;
} set_reader;

_Static_assert(sizeof(set_reader) <= SD_READER_BYTES, "the host allocates SD_READER_BYTES");

// How many of these slots, from the first on, follow each other in one block.
static uint32_t run_length(const int32_t *slots, uint32_t count) {
  const uint32_t most = min32(count, SD_MAX_BLOCK_ROWS - position_of((uint32_t)slots[0]));
  uint32_t length = 1;
  while (length < most && slots[length] == slots[0] + (int32_t)length) length++;
  return length;
}

static void copy_rows(const set_reader *self, uint32_t first, uint32_t count, char *out) {
  for (uint32_t i = 0, length; i < count; i += length) {
    const uint32_t slot = (uint32_t)self->slots[first + i];
    length = run_length(self->slots + first + i, count - i);
    sd_decode_rows(&self->metric, &self->points.format, block_of(&self->points, slot),
                   (sd_span){.first = position_of(slot), .count = length},
                   out + (size_t)i * self->metric.row_bytes);
  }
}

static const void *read_rows(const sd_row_reader *reader, uint32_t first, uint32_t count,
                             void *buffer) {
  const set_reader *self = (const set_reader *)reader;
  const sd_points *points = &self->points;
  if (count && !is_compact(&self->metric, points) &&
      run_length(self->slots + first, count) == count) {
    const uint32_t slot = (uint32_t)self->slots[first];
    return block_row(&self->metric, &points->format, block_of(points, slot), position_of(slot));
  }
  copy_rows(self, first, count, buffer);
  return buffer;
}

static const void *read_panels(const sd_row_reader *reader, uint32_t first, uint32_t count) {
  const set_reader *self = (const set_reader *)reader;
  const uint32_t slot = (uint32_t)self->slots[first];
  const bool starts_panel = position_of(slot) % panel_rows(&self->metric, Y_SIDE) == 0;
  if (!starts_panel || run_length(self->slots + first, count) < count) return NULL;
  return block_prepared(&self->metric, &self->points.format, block_of(&self->points, slot)) +
         panels_bytes(&self->metric, Y_SIDE, position_of(slot));
}

void sd_init_reader(void *reader, const sd_selection *selection) {
  const bool has_panels = selection->points.format.prepared == SD_PREPARED_PANELS;
  *(set_reader *)reader = (set_reader){.base = {read_rows, has_panels ? read_panels : NULL},
                                       .metric = sd_metric_of(&selection->space),
                                       .points = selection->points,
                                       .slots = selection->slots};
}

typedef struct {
  sd_job job;
  set_reader reader;
  uint32_t count;
  uint32_t task_rows;
  char *out;
} gather_job;

_Static_assert(sizeof(gather_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

static bool gather_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const gather_job *self = (gather_job *)job;
  const uint32_t first = task * self->task_rows;
  copy_rows(&self->reader, first, part_size(self->count, first, self->task_rows),
            self->out + (size_t)first * self->reader.metric.row_bytes);
  return true;
}

void sd_plan_gather(sd_job *job, const sd_selection *selection, void *out) {
  enum { TASK_BYTES = 1 << 20, ROW_OVERHEAD_BYTES = 128 };
  gather_job *self = (gather_job *)job;
  sd_job_init(job, sizeof(gather_job));
  sd_init_reader(&self->reader, selection);
  self->count = selection->count;
  self->task_rows = max32(1, TASK_BYTES / (self->reader.metric.row_bytes + ROW_OVERHEAD_BYTES));
  self->out = out;
  sd_job_add_phase(job, gather_step, ceil_div(self->count, self->task_rows), 0);
}
