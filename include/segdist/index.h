// Ids: checking them, sorting rows by them, and gathering rows.
#ifndef SEGDIST_INDEX_H
#define SEGDIST_INDEX_H

#include "segdist/core.h"

typedef struct {
  const sd_source *ids;
  double count;
  uint32_t limit;
  double ignored; // NaN: none
  bool ascending; // whether no id may be below the one before
  int32_t shift;
  int32_t *out; // unless NULL, out[i] = id + shift, or -1 if the id is ignored
} sd_index_request;

// Checks that each id is whole and below the limit, or else is the ignored one.
// Outcome: the largest id that is not ignored, plus 1.
void SD_API(sd_index)(sd_job *job, const sd_index_request *request);

typedef struct {
  const int32_t *ids; // [count], each below `size`, or -1 to leave its row out
  uint32_t count;
  uint32_t size;
  int32_t *offsets; // [size + 1]
  int32_t *order;   // [count]; NULL if only the offsets are wanted
  // Unless NULL, sorted_payload[j] = payload[order[j]]. If only that is wanted, it may lie at
  // `order`.
  const int32_t *payload;
  int32_t *sorted_payload;
} sd_group_request;

// Sorts rows by id, stably, into CSR form.
void SD_API(sd_group)(sd_job *job, const sd_group_request *request);

// The converse of offsets[size + 1]: out[j] = s for each j of segment s.
void SD_API(
    sd_expand)(sd_job *job, const int32_t *offsets, uint32_t size, uint32_t count, int32_t *out);

typedef struct {
  const sd_source *x; // [outer][rows][width]
  uint32_t outer;
  uint32_t rows;
  uint32_t width;
  const int32_t *ids; // [count], checked
  uint32_t count;
  void *out; // [outer][count][width]
  sd_dtype dtype;
} sd_gather_request;

// out[o][i] = x[o][ids[i]], or zeros for id -1.
void SD_API(sd_gather)(sd_job *job, const sd_gather_request *request);

uint32_t SD_API(sd_longest_segment)(const int32_t *offsets, uint32_t segments);

#endif
