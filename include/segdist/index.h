// Ids: checking them, sorting rows by them, and gathering rows.
#ifndef SEGDIST_INDEX_H
#define SEGDIST_INDEX_H

#include "segdist/core.h"

// Checks that each id is whole and below `limit`, or equals `ignored` (NaN: none). Unless `out` is
// NULL, out[i] = id + shift, or -1 if ignored. With `ascending`, no id may be below the one before.
// Outcome: the largest id that is not ignored, plus 1.
void SD_API(sd_index)(sd_job *job, const sd_source *ids, double count, double limit, double ignored,
              bool ascending, int32_t shift, int32_t *out);

// Sorts rows by id (-1: left out), stably. offsets[size + 1] and order[count] are the CSR form.
// Unless NULL, sorted_payload[j] = payload[order[j]]; it may lie at `order`, if only it is wanted.
// With `order` NULL, gives the offsets alone.
void SD_API(
    sd_group)(sd_job *job, const int32_t *ids, uint32_t count, uint32_t size, int32_t *offsets,
              int32_t *order, const int32_t *payload, int32_t *sorted_payload);

// The converse of offsets[size + 1]: out[j] = s for each j of segment s.
void SD_API(
    sd_expand)(sd_job *job, const int32_t *offsets, uint32_t size, uint32_t count, int32_t *out);

// out[o][i] = x[o][ids[i]], or zeros for id -1, with x as [outer][rows][width] and checked ids.
void SD_API(
    sd_gather)(sd_job *job, const sd_source *x, uint32_t outer, uint32_t rows, uint32_t width,
               const int32_t *ids, uint32_t count, void *out, sd_dtype dtype);

uint32_t SD_API(sd_longest_segment)(const int32_t *offsets, uint32_t segments);

#endif
