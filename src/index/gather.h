// The walk of a gather: one row of output for each id, for each `outer`.
#ifndef SD_GATHER_H
#define SD_GATHER_H

#include "core/source.h"
#include "segdist/index.h"

enum { GATHER_BLOCK = 4096 };

typedef struct sd_gather_job {
  sd_job job;
  sd_gather_request request;
  // Unless NULL, takes the place of the plain copy. It is given at most GATHER_BLOCK elements of x,
  // whole rows or some columns of one, which belong in `out` from element `first` on.
  void (*visit)(struct sd_gather_job *self, const sd_row_list *block, uint32_t first);
} sd_gather_job;

#endif
