// Distances between given rows: cdist, pdist, and row against row.
#ifndef SEGDIST_PAIRWISE_H
#define SEGDIST_PAIRWISE_H

#include "segdist/distance.h"

typedef enum {
  SD_FULL,      // out[m][n], for m rows of x and n of y
  SD_SYMMETRIC, // out[n][n], where x is y
  SD_CONDENSED, // out[n (n - 1) / 2], where x is y
  SD_PAIRED,    // out[pairs][heads]
} sd_pairwise_form;

// One side's rows, which have been checked. They come from a source or else from a reader.
typedef struct {
  const sd_source *source;
  const sd_row_reader *reader;
  uint32_t count;
  // For SD_PAIRED: NULL, or the row of each pair, in a source that is in memory as the rows' dtype.
  // Both sides have a list or neither. Without them, pair i takes row i, or a side's only row.
  const int32_t *list;
} sd_pairwise_rows;

typedef struct {
  sd_metric_space space;
  sd_pairwise_form form;
  sd_pairwise_rows x;
  sd_pairwise_rows y;
  uint32_t pairs; // for SD_PAIRED
  uint32_t heads; // with lists, each row is [heads][width]; 0 stands for 1
  void *out;
  // For tests: a kernel to take in place of the planner's choice, if the metric has it.
  sd_distance_kernel forced;
} sd_pairwise_request;

// Returns the kernel that it chose.
sd_distance_kernel SD_API(sd_plan_pairwise)(sd_job *job, const sd_pairwise_request *request);

#endif
