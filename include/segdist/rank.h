// The k largest or smallest values along an axis, or within groups of rows.
#ifndef SEGDIST_RANK_H
#define SEGDIST_RANK_H

#include "segdist/core.h"

typedef struct {
  const sd_source *x; // [outer][rows][width]
  uint32_t outer;
  uint32_t rows;
  uint32_t width;
  const sd_source *ids; // one for each row, checked on the way as in sd_index; NULL for one group
  uint32_t groups;
  double ignored;
  uint32_t k;
  bool smallest;
  sd_dtype dtype;   // of `values`: float32 or float64
  void *values;     // [outer][groups][k][width], not empty
  int32_t *indices; // shaped as `values`
} sd_top_k_request;

// Gives the values in order, with their rows. The first of equals comes first, and NaN is left out.
// NaN and -1 fill the places that are left.
void SD_API(sd_plan_top_k)(sd_job *job, const sd_top_k_request *request);

#endif
