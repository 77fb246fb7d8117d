// The shape that sd_gather and sd_softmax share: one row of output for each id, for each `outer`.
#ifndef SD_GATHER_H
#define SD_GATHER_H

#include "core/source.h"

typedef struct {
  sd_job job;
  const sd_source *x;
  uint32_t outer;
  uint32_t table_rows;
  uint32_t width;
  const int32_t *ids;
  uint32_t count;
  char *out;
  sd_dtype dtype;
  sd_softmax_pass pass;
  sd_source table; // of sd_softmax
} sd_gather_job;

// A dense part of the output: whole rows, or some columns of one.
typedef struct {
  uint64_t table_first; // the element of the table at which row 0 has its first column
  const int32_t *ids;
  uint32_t rows;
  uint32_t columns;
  uint32_t out_first;
} sd_gather_block;

enum { GATHER_BLOCK = 4096 };

void sd_softmax_block_f32(sd_gather_job *self, const sd_gather_block *block);
void sd_softmax_block_f64(sd_gather_job *self, const sd_gather_block *block);

#endif
