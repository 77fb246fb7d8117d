// Copying a strided box. It is halved along its longest axis until a tile of two axes fits the
// first-level cache, which suits any pair of layouts (a cache-oblivious transposition).
#include "core/simd.h"

enum { TILE_ELEMENTS = 2048, SHORTEST_LOOP = 8 };

INLINE void copy_tile_of(uint32_t bytes, const char *from, char *to, sd_axis outer, sd_axis inner) {
  for (uint32_t i = 0; i < outer.length; i++) {
    const char *in = from + (int32_t)i * outer.from_stride;
    char *out = to + i * outer.to_stride;
    for (uint32_t j = 0; j < inner.length; j++)
      __builtin_memcpy(out + j * inner.to_stride, in + (int32_t)j * inner.from_stride, bytes);
  }
}

NOINLINE void copy_tile(uint32_t bytes, const char *from, char *to, sd_axis outer, sd_axis inner) {
  switch (bytes) {
  case 1: copy_tile_of(1, from, to, outer, inner); break;
  case 2: copy_tile_of(2, from, to, outer, inner); break;
  case 4: copy_tile_of(4, from, to, outer, inner); break;
  default: copy_tile_of(8, from, to, outer, inner);
  }
}

static void copy_box(sd_box *box, const char *from, char *to) {
  // The longest axis, the next longest, and how many are longer than 1.
  sd_axis none = {.length = 1};
  sd_axis *longest = &none;
  sd_axis *second = &none;
  uint32_t rank = 0;
  for (sd_axis *axis = box->axes; axis < box->axes + box->rank; axis++) {
    rank += axis->length > 1;
    if (axis->length > second->length) second = axis;
    if (axis->length <= longest->length) continue;
    second = longest;
    longest = axis;
  }
  const uint32_t length = longest->length;
  const bool fits = (uint64_t)length * second->length <= TILE_ELEMENTS;
  if (fits && rank <= 2) {
    // Scattered reads cost less than scattered writes, and a short inner loop more than either.
    const bool across = second->length >= SHORTEST_LOOP && second->to_stride < longest->to_stride;
    copy_tile(box->element_bytes, from, to, across ? *longest : *second,
              across ? *second : *longest);
    return;
  }
  // Once those two make a tile, they stay whole.
  sd_axis *split = longest;
  for (sd_axis *axis = box->axes; fits && split == longest; axis++) {
    if (axis->length > 1 && axis != second) split = axis;
  }
  const uint32_t whole = split->length;
  const uint32_t half = whole / 2;
  split->length = half;
  copy_box(box, from, to);
  split->length = whole - half;
  copy_box(box, from + (int32_t)half * split->from_stride, to + half * split->to_stride);
  split->length = whole;
}

void sd_copy_box(const sd_box *box, const void *from, void *to) {
  sd_box rest = *box;
  copy_box(&rest, from, to);
}
