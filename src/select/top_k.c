// Quickselect, and a quicksort that ends in a bucket sort.
#include "select/top_k.h"

#include "core/simd.h"

enum { MAX_INSERTION_HITS = 3, MAX_RANKED_HITS = 64, MAX_BUCKET_HITS = 4096 };

INLINE void swap_hits(sd_hit *a, sd_hit *b) {
  const sd_hit held = *a;
  *a = *b;
  *b = held;
}

static void insertion_sort(sd_hit *hits, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    if (!sd_precedes(hits[i], hits[i - 1])) continue;
    const sd_hit hit = hits[i];
    uint32_t at = i;
    for (; at > 0 && sd_precedes(hit, hits[at - 1]); at--) hits[at] = hits[at - 1];
    hits[at] = hit;
  }
}

// Puts each hit after as many others as have a lesser key, with no branch on the data. The keys are
// compared as float32. Returns false if some are then equal, and so may be left out of order.
static bool rank_sort(sd_hit *hits, uint32_t count) {
  vec copies[MAX_RANKED_HITS];
  ALIGNED int32_t rough[MAX_RANKED_HITS + 4];
  ALIGNED uint32_t ranks[MAX_RANKED_HITS];
  for (uint32_t i = 0; i < count; i++) {
    copies[i] = load(hits + i);
    // A float32's bits, made to order as integers. Adding 0 turns -0 into 0.
    const int32_t bits = ((i32x4)demote_low(splat(hits[i].key + 0.0)))[0];
    rough[i] = bits ^ (bits >> 31 & INT32_MAX);
  }
  store_i32(rough + count, (i32x4)wasm_i32x4_splat(INT32_MAX));
  for (uint32_t i = 0; i < count; i += 4) {
    const i32x4 own = load_i32(rough + i);
    i32x4 rank = {0};
    for (uint32_t j = 0; j < count; j += 4) {
      rank -=
          ((rough[j] < own) + (rough[j + 1] < own)) + ((rough[j + 2] < own) + (rough[j + 3] < own));
    }
    store_i32(ranks + i, rank);
  }
  uint8_t taken[MAX_RANKED_HITS];
  UNROLLED_FOR (uint32_t i = 0; i < MAX_RANKED_HITS; i += 16) store(taken + i, splat(0));
  uint32_t ties = 0;
  for (uint32_t i = 0; i < count; i++) {
    ties |= taken[ranks[i]];
    store(hits + ranks[i] + taken[ranks[i]]++, copies[i]);
  }
  return ties == 0;
}

// Spreads the hits over twice as many buckets, evenly by key, or by index if all keys are equal.
// That leaves little for insertion sort to do. Returns false, and moves nothing, if the buckets
// would be crowded.
NOINLINE bool bucket_sort(sd_hit *hits, uint32_t count) {
  sd_hit sorted[MAX_BUCKET_HITS];
  uint16_t bucket_of[MAX_BUCKET_HITS];
  uint16_t starts[2 * MAX_BUCKET_HITS];
  // Lane 0 has the range of the keys, and lane 1 that of the indices.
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
  uint32_t collisions = 0;
  for (uint32_t i = 0; i < count; i++) {
    const double place = ((tied ? hits[i].index : hits[i].key) - origin) * scale;
    // Adding 2^52 rounds it, and leaves the whole number in the low bits.
    bucket_of[i] = (uint16_t)((ivec)splat(place + 0x1p52))[0];
    collisions += starts[bucket_of[i]]++;
  }
  if (collisions > 8 * count) return false;
  for (uint32_t i = 0, total = 0; i < 2 * count; i++) {
    total += starts[i];
    starts[i] = (uint16_t)(total - starts[i]);
  }
  for (uint32_t i = 0; i < count; i++) sorted[starts[bucket_of[i]]++] = hits[i];
  copy_bytes(hits, sorted, count * sizeof(sd_hit));
  return true;
}

// Partitions around a pseudo-random pivot, so that no natural order of input is slow. Returns
// where the pivot comes to lie.
static uint32_t partition(sd_hit *hits, uint32_t count, uint32_t *random) {
  *random = *random * 1664525 + 1013904223;
  swap_hits(&hits[(uint64_t)*random * count >> 32], &hits[count - 1]);
  const sd_hit pivot = hits[count - 1];
  uint32_t before = 0;
  for (uint32_t i = 0; i + 1 < count; i++) {
    const bool goes_before = sd_precedes(hits[i], pivot);
    swap_hits(&hits[i], &hits[before]);
    before += goes_before;
  }
  swap_hits(&hits[before], &hits[count - 1]);
  return before;
}

sd_hit sd_select_hits(sd_hit *hits, uint32_t count, uint32_t k) {
  uint32_t first = 0;
  uint32_t end = count;
  for (uint32_t random = count; end - first > 1;) {
    const uint32_t pivot = first + partition(hits + first, end - first, &random);
    if (pivot == k - 1) break;
    if (pivot < k) {
      first = pivot + 1;
    } else {
      end = pivot;
    }
  }
  return hits[k - 1];
}

void sd_sort_hits(sd_hit *hits, uint32_t count) {
  for (uint32_t random = count; count > MAX_RANKED_HITS;) {
    if (count <= MAX_BUCKET_HITS && bucket_sort(hits, count)) break;
    const uint32_t before = partition(hits, count, &random);
    const uint32_t after = count - before - 1;
    // Recursing into the shorter part keeps the stack shallow.
    if (before < after) {
      sd_sort_hits(hits, before);
      hits += before + 1;
    } else {
      sd_sort_hits(hits + before + 1, after);
    }
    count = max32(before, after);
  }
  if (count > MAX_INSERTION_HITS && count <= MAX_RANKED_HITS && rank_sort(hits, count)) return;
  insertion_sort(hits, count);
}
