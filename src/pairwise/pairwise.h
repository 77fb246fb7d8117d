// What the planner and its two drivers share.
#ifndef SD_PAIRWISE_H
#define SD_PAIRWISE_H

#include "distance/pairs.h"
#include "distance/tiles.h"
#include "pairwise/skinny.h"
#include "segdist/pairwise.h"

typedef struct {
  sd_job job;
  sd_pairwise_request request;
  sd_metric metric;

  // The plan.
  sd_distance_kernel kernel;
  uint64_t work_per_pair;
  uint32_t task_rows;  // of x, or pairs
  uint32_t block_rows; // of y, or pairs: so many are read at once, and stay in the cache
  uint32_t task_columns;
  uint32_t column_tasks;
  bool shares_panels; // all of y is packed first, for every task to use
  char *panels;
} sd_pairwise_job;

_Static_assert(sizeof(sd_pairwise_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

// Whether a kernel packs both sides, with their stats.
INLINE bool packs_both_sides(sd_distance_kernel kernel) {
  return kernel == SD_EXPANDED_TILES || kernel == SD_DIRECT_TILES;
}

INLINE bool is_pair_kernel(sd_distance_kernel kernel) {
  return !packs_both_sides(kernel) && kernel != SD_SKINNY_TILES;
}

// The size of the buffer that reading `count` rows needs.
INLINE uint64_t row_buffer_bytes(const sd_metric *metric, const sd_pairwise_rows *rows,
                                 uint32_t count) {
  const bool in_place = rows->source && sd_in_place(rows->source, metric->stored);
  return in_place ? 0 : (uint64_t)count * metric->row_bytes + READ_SLACK;
}

INLINE bool keeps_panels(const sd_pairwise_rows *rows) {
  return rows->reader && rows->reader->panels;
}

INLINE sd_row_range read_rows(sd_pairwise_job *self, const sd_pairwise_rows *rows, uint32_t first,
                              uint32_t count, void *buffer) {
  const sd_metric *metric = &self->metric;
  const void *matrix = rows->reader
                           ? rows->reader->read(rows->reader, first, count, buffer)
                           : sd_read(&self->job, rows->source, (uint64_t)first * metric->width,
                                     count * metric->width, metric->stored, buffer);
  return (sd_row_range){.matrix = matrix, .count = count};
}

// Each adds its driver's phases to a job that has been planned.
void sd_add_matrix_phases(sd_pairwise_job *self);
void sd_add_paired_phase(sd_pairwise_job *self);

#endif
