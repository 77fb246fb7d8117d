// Top-k selection: finding the k least of some keyed entries, and sorting them.
#ifndef SD_TOP_K_H
#define SD_TOP_K_H

#include "core/base.h"

// Hits are ordered by key, then by index. No key is NaN, and no two hits are equal in both.
typedef struct {
  double key;
  int32_t index;
  float high; // free for the caller's use
} sd_hit;

INLINE bool sd_precedes(sd_hit a, sd_hit b) {
  return (a.key < b.key) | ((a.key == b.key) & (a.index < b.index));
}

// Moves the first k hits to the front, in any order, and returns the last of them. Takes linear
// time. k is from 1 to `count`.
sd_hit sd_select_hits(sd_hit *hits, uint32_t count, uint32_t k);

void sd_sort_hits(sd_hit *hits, uint32_t count);

#endif
