// Reading ids of any dtype as checked int32.
#ifndef SD_IDS_H
#define SD_IDS_H

#include "core/source.h"
#include "segdist/index.h"

typedef struct {
  const sd_source *source;
  uint32_t limit;
  double ignored; // NaN: none
} sd_ids;

// Gives ids below the limit, and -1 for ignored ones, where they lie or else in `buffer`, which
// holds them plus READ_SLACK bytes. A bad id fails the job and gives NULL.
const int32_t *sd_read_ids(sd_job *job, const sd_ids *ids, uint64_t first, uint32_t count,
                           int32_t *buffer);

// The last segment that starts at or before `row`, of offsets[size + 1].
uint32_t sd_segment_at(const int32_t *offsets, uint32_t size, uint32_t row);

#endif
