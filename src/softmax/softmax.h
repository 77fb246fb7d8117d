// A pass of a softmax walks its values as a gather walks its output.
#ifndef SD_SOFTMAX_H
#define SD_SOFTMAX_H

#include "index/gather.h"
#include "segdist/softmax.h"

typedef struct {
  sd_gather_job gather;
  sd_softmax_pass pass;
  sd_source table;
} sd_softmax_job;

void sd_softmax_block_f32(sd_gather_job *self, const sd_row_list *block, uint32_t first);
void sd_softmax_block_f64(sd_gather_job *self, const sd_row_list *block, uint32_t first);

#endif
