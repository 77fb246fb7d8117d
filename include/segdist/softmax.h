// The two passes of a softmax within segments. Each follows a fold, whose results are its table.
#ifndef SEGDIST_SOFTMAX_H
#define SEGDIST_SOFTMAX_H

#include "segdist/core.h"

typedef enum {
  SD_EXPONENTIATE, // e^(x - t), or 0 if t is -infinity
  SD_NORMALISE,    // x / t, or 0 if t is 0
} sd_softmax_pass;

typedef struct {
  sd_softmax_pass pass;
  const sd_source *x; // [outer][count][width]
  const int32_t *ids; // [count]
  const void *table;  // [outer][segments][width]
  uint32_t outer, count, segments, width;
  void *out; // may be where x is
  sd_dtype dtype;
} sd_softmax_request;

// out[o][i] = the pass of x[o][i] and t = table[o][ids[i]], or t = 0 for id -1.
void SD_API(sd_softmax)(sd_job *job, const sd_softmax_request *request);

#endif
