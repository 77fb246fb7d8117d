// Choosing some of the points.
#ifndef SEGDIST_SAMPLING_H
#define SEGDIST_SAMPLING_H

#include "segdist/core.h"
#include "segdist/distance.h"

// The rows must have passed the metric's check.
typedef struct {
  sd_metric_space space;
  const sd_source *rows; // [row_count][width], resident
  uint32_t row_count;
  const int32_t *indices; // by which the picks name the rows, ascending; NULL for the row numbers

  // The rows of each cloud, ascending, and where each cloud starts among them. NULL for one cloud.
  const int32_t *order;
  const int32_t *offsets;
  uint32_t clouds;

  uint32_t start; // where among its cloud's rows the first pick is
  uint32_t count; // of picks from each cloud; at least 1
  int32_t *picks; // out: [clouds][count], with -1 where a cloud has run out
} sd_farthest_request;

// Farthest-point sampling. Outcome: how many pairs the pair kernel scored.
void SD_API(sd_plan_farthest)(sd_job *job, const sd_farthest_request *request);

#endif
