// Reading Arrow's bitmaps.
#ifndef SD_BITMAP_H
#define SD_BITMAP_H

#include "core/base.h"
#include "segdist/arrow.h"

INLINE bool flag_at(sd_bitmap bitmap, uint32_t i) {
  return bitmap.bits[(bitmap.first + i) / 8] >> (bitmap.first + i) % 8 & 1;
}

INLINE bool is_valid(sd_bitmap validity, uint32_t i) {
  return !validity.bits || flag_at(validity, i);
}

// One load gives this many flags, wherever in its byte the first lies.
enum { FLAGS_PER_WORD = 56 };

// Bit j is set if value `first + j` is null, for up to FLAGS_PER_WORD values below `count`.
INLINE uint64_t nulls_from(sd_bitmap validity, uint32_t first, uint32_t count) {
  uint64_t word;
  __builtin_memcpy(&word, validity.bits + (validity.first + first) / 8, sizeof word);
  const uint64_t wanted = (1ULL << part_size(count, first, FLAGS_PER_WORD)) - 1;
  return ~word >> (validity.first + first) % 8 & wanted;
}

#endif
