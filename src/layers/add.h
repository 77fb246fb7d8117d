// What add.c needs for each dtype.
#ifndef SD_ADD_H
#define SD_ADD_H

#include "core/source.h"
#include "segdist/layers.h"

// Elements are added and activated this many at a time, which stay in the first-level cache.
enum { ADD_BLOCK = 2048 };

// Writes `count` results from `first` on. A period of at most ADD_BLOCK divides both.
void sd_add_range_f32(sd_job *job, const sd_add_request *request, uint32_t first, uint32_t count);
void sd_add_range_f64(sd_job *job, const sd_add_request *request, uint32_t first, uint32_t count);

#endif
