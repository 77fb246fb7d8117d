// Putting a query's hits in order.
#include "search/search.h"

enum { DEALT_HITS = 4096 };

INLINE bool precedes(sd_hit a, sd_hit b) {
  return (a.key < b.key) | ((a.key == b.key) & (a.index < b.index));
}

INLINE void swap_hits(sd_hit *a, sd_hit *b) {
  const sd_hit held = *a;
  *a = *b;
  *b = held;
}

static void sort_by_insertion(sd_hit *hits, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    if (!precedes(hits[i], hits[i - 1])) continue;
    const sd_hit hit = hits[i];
    uint32_t at = i;
    for (; at > 0 && precedes(hit, hits[at - 1]); at--) hits[at] = hits[at - 1];
    hits[at] = hit;
  }
}

// Deals hits into twice as many buckets, evenly by key, or by index if all keys are equal. Most are
// then in their places. Returns false, and leaves them, if the buckets would be crowded.
NOINLINE bool deal(sd_hit *hits, uint32_t count) {
  sd_hit dealt[DEALT_HITS];
  uint16_t bucket_of[DEALT_HITS];
  uint16_t starts[2 * DEALT_HITS];
  // Of the keys, and of the indices.
  vec least = splat(INFINITY);
  vec most = splat(-INFINITY);
  for (uint32_t i = 0; i < count; i++) {
    const vec both = {hits[i].key, hits[i].index};
    least = vmin(least, both);
    most = vmax(most, both);
  }
  const bool tied = least[0] == most[0];
  const double origin = least[tied];
  const double scale = (2 * count - 1) / (most[tied] - origin);
  if (!(scale > 0 && scale < INFINITY)) return false;
  zero_bytes(starts, 2 * count * sizeof(uint16_t));
  uint32_t crowding = 0;
  for (uint32_t i = 0; i < count; i++) {
    const double place = ((tied ? hits[i].index : hits[i].key) - origin) * scale;
    bucket_of[i] = (uint16_t)((ivec)splat(place + 0x1p52))[0];
    crowding += starts[bucket_of[i]]++;
  }
  if (crowding > 8 * count) return false;
  for (uint32_t i = 0, total = 0; i < 2 * count; i++) {
    total += starts[i];
    starts[i] = (uint16_t)(total - starts[i]);
  }
  for (uint32_t i = 0; i < count; i++) dealt[starts[bucket_of[i]]++] = hits[i];
  copy_bytes(hits, dealt, count * sizeof(sd_hit));
  return true;
}

// Returns where the pivot comes to lie, between the hits that precede it and the others.
static uint32_t partition(sd_hit *hits, uint32_t count, uint32_t chosen) {
  swap_hits(&hits[chosen], &hits[count - 1]);
  const sd_hit pivot = hits[count - 1];
  uint32_t before = 0;
  for (uint32_t i = 0; i + 1 < count; i++) {
    const bool goes_before = precedes(hits[i], pivot);
    swap_hits(&hits[i], &hits[before]);
    before += goes_before;
  }
  swap_hits(&hits[before], &hits[count - 1]);
  return before;
}

// Quicksort, down to parts that can be dealt. No two hits are equal, and the pivots are scattered,
// so no order of input is slow.
static void sort(sd_hit *hits, uint32_t count) {
  for (uint32_t random = count; count > 12 && !(count <= DEALT_HITS && deal(hits, count));) {
    random = random * 1664525 + 1013904223;
    const uint32_t before = partition(hits, count, (uint32_t)((uint64_t)random * count >> 32));
    const uint32_t after = count - before - 1;
    if (before < after) {
      sort(hits, before);
      hits += before + 1;
    } else {
      sort(hits + before + 1, after);
    }
    count = max32(before, after);
  }
  sort_by_insertion(hits, count);
}

void sd_sort_hits(const sd_search_job *search, uint32_t query, sd_hit *hits, uint32_t count) {
  sort(hits, count);
  for (uint32_t i = count; search->self == SD_SELF_FIRST && i-- > 1;) {
    if (hits[i].index == (int32_t)query && hits[i - 1].key == hits[i].key)
      swap_hits(&hits[i - 1], &hits[i]);
  }
}
