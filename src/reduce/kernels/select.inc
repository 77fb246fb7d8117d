// The kernels of quantiles: insertion into a sorting network, and incremental quickselect.
#include "core/simd.h"

enum { SORTED_RANGE = 8, MAX_PIVOTS = 32, PARTITION_ROWS = 1 << 15 };

// Inserts x among sorted[0...count], lane by lane and without branches.
INLINE void insert_sorted(vec *sorted, uint32_t count, vec x) {
  for (uint32_t i = 0; i < count; i++) {
    const vec here = sorted[i];
    sorted[i] = vmin(here, x);
    x = vmax(here, x);
  }
  sorted[count] = x;
}

// No value before `end` is greater than `least`, which is the least of those from there on.
typedef struct {
  uint32_t end;
  real least;
} boundary;

// A search for ranks in ascending order, which can pause. It keeps the boundaries that partitions
// have made, so that a later rank begins in the range that is left for it.
typedef struct {
  uint32_t low;
  boundary high;
  uint32_t scanned; // within a partition, which is under way unless this is `high.end`
  uint32_t lesser;
  bool takes_equal;
  real pivot;
  uint32_t depth;
  boundary outer[MAX_PIVOTS];
} selection;

INLINE void begin_selection(selection *s, uint32_t count) {
  s->low = s->depth = s->takes_equal = 0;
  s->high = (boundary){count, INFINITY};
  s->scanned = count;
}

// Lomuto's partition, without branches.
INLINE uint32_t partition(real *values, const selection *s, uint32_t end, bool takes_equal) {
  const real pivot = s->pivot;
  uint32_t lesser = s->lesser;
  for (uint32_t i = s->scanned; i < end; i++) {
    const real x = values[i];
    values[i] = values[lesser];
    values[lesser] = x;
    lesser += takes_equal ? x <= pivot : x < pivot;
  }
  return lesser;
}

// From a sample, a value of about the rank sought. It lies a little towards the middle, so that the
// rank falls in the smaller part.
static real choose_pivot(const real *values, const selection *s, uint32_t rank) {
  vec sorted[15];
  const uint32_t size = s->high.end - s->low;
  const uint32_t samples = size > 512 ? 15 : 3;
  uint32_t random = s->low + s->high.end;
  for (uint32_t i = 0; i < samples; i++) {
    random = random * 1664525 + 1013904223;
    insert_sorted(sorted, i, splat(values[s->low + (uint32_t)((uint64_t)random * size >> 32)]));
  }
  const uint32_t near = (uint32_t)((uint64_t)(rank - s->low) * samples / size);
  return sorted[samples == 3 ? 1 : (near < 7 ? near + 1 : near - (near > 7))][0];
}

// Finds the values of `rank` and of the rank after it, unless `budget` is spent first.
NOINLINE bool select_pair(real *values, selection *s, uint32_t rank, int32_t *budget,
                          real pair[2]) {
  for (; rank >= s->high.end; s->takes_equal = false) {
    s->low = s->high.end;
    s->high = s->outer[--s->depth];
    s->scanned = s->high.end;
  }
  while (*budget > 0) {
    if (rank < s->low) {
      // It lies among the equals of the last pivot.
      pair[0] = s->pivot;
      pair[1] = rank + 1 < s->low ? s->pivot : s->high.least;
      for (uint32_t i = s->low; rank + 1 == s->low && i < s->high.end; i++)
        pair[1] = values[i] < pair[1] ? values[i] : pair[1];
      return true;
    }
    if (s->scanned == s->high.end) {
      const uint32_t size = s->high.end - s->low;
      if (size <= SORTED_RANGE) {
        vec sorted[SORTED_RANGE + 1];
        for (uint32_t i = 0; i < size; i++) insert_sorted(sorted, i, splat(values[s->low + i]));
        sorted[size] = splat(s->high.least);
        pair[0] = sorted[rank - s->low][0];
        pair[1] = sorted[rank - s->low + 1][0];
        return true;
      }
      if (!s->takes_equal) s->pivot = choose_pivot(values, s, rank);
      s->scanned = s->lesser = s->low;
    }
    const uint32_t end = s->scanned + part_size(s->high.end, s->scanned, PARTITION_ROWS);
    s->lesser = s->takes_equal ? partition(values, s, end, true) : partition(values, s, end, false);
    *budget -= (int32_t)(end - s->scanned);
    s->scanned = end;
    if (end < s->high.end) continue;
    const bool narrows = rank < s->lesser && !s->takes_equal;
    // A pivot that is the least value cuts nothing off, so the next pass takes its equals.
    s->takes_equal = s->lesser == s->low;
    if (narrows) {
      // A boundary that is forgotten only leaves a later rank a wider range.
      if (s->depth < MAX_PIVOTS) s->outer[s->depth++] = s->high;
      s->high = (boundary){s->lesser, s->pivot};
      s->scanned = s->lesser;
    } else {
      s->low = s->lesser;
    }
  }
  return false;
}
