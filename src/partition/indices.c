// Looking things up by a point's index.
#include "partition/partitions.h"

uint32_t sd_position_of(const int32_t *indices, uint32_t n, int32_t index) {
  // Indices ascend from 0 or more, so a point's position is near its index unless many are gone.
  const uint32_t gaps = (uint32_t)indices[n - 1] + 1 - n;
  uint32_t low = (uint32_t)index > gaps ? (uint32_t)index - gaps : 0;
  uint32_t high = min32((uint32_t)index, n - 1);
  while (low < high) {
    const uint32_t middle = low + (high - low) / 2;
    if (indices[middle] < index) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

int32_t sd_label_of(const sd_labelling *points, int32_t index) {
  return points->labels[sd_position_of(points->indices, points->n, index)];
}

void sd_find_lists(sd_partitions *partitions, const sd_labelling *points, const int32_t *indices,
                   uint32_t count, int32_t *lists) {
  for (uint32_t i = 0; i < count; i++) {
    const bool unchanged = is_unchanged(&partitions->calibration, (uint32_t)indices[i]);
    lists[i] = unchanged ? sd_label_of(points, indices[i]) + 1 : 0;
  }
}

enum { STEP_NAMES = 1 << 16 };

typedef struct {
  sd_job job;
  const int32_t *names;
  int32_t *values;
  uint32_t count;
} rename_job;

static bool rename_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const rename_job *rename = (rename_job *)job;
  const uint32_t first = task * STEP_NAMES;
  for (uint32_t i = first; i < first + part_size(rename->count, first, STEP_NAMES); i++)
    rename->values[i] = rename->names[rename->values[i]];
  return true;
}

void sd_plan_rename(sd_job *job, const int32_t *names, int32_t *values, uint32_t count) {
  *(rename_job *)job = (rename_job){.names = names, .values = values, .count = count};
  sd_job_add_phase(job, rename_step, ceil_div(count, STEP_NAMES), 0);
}
