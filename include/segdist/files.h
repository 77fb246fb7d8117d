// The checksum of saved files.
//
// It works in one static window, not on the heap, so that data can be saved when memory is full.
// Only the host's thread may use it.
#ifndef SEGDIST_FILES_H
#define SEGDIST_FILES_H

#include "segdist/core.h"

enum { SD_CHECKSUM_WINDOW_BYTES = 1 << 16 };

// The window: a 64-bit hash, then room for SD_CHECKSUM_WINDOW_BYTES of data.
void *SD_API(sd_checksum_window)(void);
// Replaces the hash by the XXH64 of the first `count` bytes of data, seeded with the hash.
void SD_API(sd_checksum_update)(uint32_t count);

#endif
