// The walk of a gather: one row of output for each id, for each `outer`.
#ifndef SD_GATHER_H
#define SD_GATHER_H

#include "core/source.h"
#include "segdist/index.h"

// A dense part of the output: whole rows, or some columns of one.
typedef struct {
  uint64_t table_first; // the element of the table at which row 0 has its first column
  const int32_t *ids;
  uint32_t rows;
  uint32_t columns;
  uint32_t out_first;
} sd_gather_block;

enum { GATHER_BLOCK = 4096 };

typedef struct sd_gather_job {
  sd_job job;
  const sd_source *x;
  uint32_t outer;
  uint32_t table_rows;
  uint32_t width;
  const int32_t *ids;
  uint32_t count;
  char *out;
  sd_dtype dtype;
  // Unless NULL, writes each block in place of the plain copy.
  void (*visit)(struct sd_gather_job *self, const sd_gather_block *block);
} sd_gather_job;

#endif
