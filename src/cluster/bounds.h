// Cheap bounds on the squared distances from some points to all the targets: by the int8
// prefilter's codes, or by a float32 matrix product where rows are narrow or the codes too coarse.
#ifndef SD_CLUSTER_BOUNDS_H
#define SD_CLUSTER_BOUNDS_H

#include "cluster/kmeans.h"

enum { MAX_BATCH = 64 };

// Points that are compared together, and the scratch memory for it.
typedef struct {
  uint32_t count;
  uint32_t capacity;
  uint32_t points[MAX_BATCH];
  bool by_codes;
  uint32_t pitch;
  float *lows;              // [count][pitch] lower bounds; INFINITY pads each row to a whole group
  float squares[MAX_BATCH]; // the points' squared distances from the mean, unless `by_codes`
  uint64_t measured, allowed; // float64 distances, over all the batches of a task
  float *centred;
  void *scratch;
} sd_batch;

void sd_carve_prepared_rows(sd_kmeans *km, sd_arena *workspace);
uint64_t sd_batch_bytes(const sd_kmeans *km);
sd_batch *sd_begin_batch(const sd_kmeans *km, void *scratch);

// Encodes a point for all the rounds. Returns its squared distance from the mean.
double sd_prepare_point(const sd_kmeans *km, const sd_batch *batch, uint32_t i);
// Adds the phase that makes these rows the targets.
void sd_add_target_phase(sd_job *job, const char *rows, uint32_t count);

// The work of comparing one point with the targets.
uint64_t sd_bounds_work(const sd_kmeans *km);
// Fills batch->lows.
void sd_find_lower_bounds(const sd_kmeans *km, sd_batch *batch);
// The upper bound that goes with a lower one.
float sd_upper_bound(const sd_kmeans *km, const sd_batch *batch, uint32_t row, uint32_t target);
// Gives up the codes if the batch's bounds left so many pairs to measure that floats would be
// faster.
void sd_review_codes(sd_kmeans *km, sd_batch *batch, uint32_t measured);

#endif
