// The hook through which another module computes a fold's values or weights, a block at a time.
#ifndef SD_PRODUCER_H
#define SD_PRODUCER_H

#include "core/job.h"
#include "segdist/reduce.h"

// Some columns of the entries from `first` to `first + count` of the request's order.
typedef struct {
  uint32_t first;
  uint32_t count;
  uint32_t column;
  uint32_t columns;
} sd_entries;

// Writes [count][columns] numbers of `dtype`, float32 or float64, densely. It is called on any
// thread, maybe again for the same entries, and may use 200 kB of stack.
typedef void sd_produce_fn(const sd_producer *self, sd_job *job, const sd_entries *entries,
                           sd_dtype dtype, void *out);

// The start of the producer's own struct, which must outlast the job. Either function may be NULL.
struct sd_producer {
  // Stands in for the request's `values`. Weights, the mask and skip_nan apply to what it gives.
  sd_produce_fn *values;
  // Stands in for `weights.source`. It is asked for float64, and its columns are a row's width /
  // weights.repeat weights.
  sd_produce_fn *weights;
};

#endif
