#include "core/simd.h"

#include "core/relaxed.h"

const int32_t sd_hidden_zero = 0;
_Atomic bool sd_has_relaxed_simd;

// The fewer instructions between two loads, the more of them the CPU has in flight.
INLINE void prefetch_lines(uint32_t lines, size_t last, const char *base, size_t pitch,
                           const int32_t *rows, uint32_t count) {
  for (const int32_t *end = rows + count; rows != end; rows++) {
    const char *row = base + (size_t)(*rows < 0 ? 0 : *rows) * pitch;
    UNROLLED_FOR (uint32_t line = 0; line + 1 < lines; line++) prefetch_line(row + 64 * line);
    prefetch_line(row + last);
  }
}

INLINE void prefetch_four_lines(const char *first) {
  UNROLLED_FOR (uint32_t line = 0; line < 4; line++) prefetch_line(first + 64 * line);
}

void sd_prefetch_rows(const void *base, size_t pitch, size_t row_bytes, const int32_t *rows,
                      uint32_t count) {
  const size_t bytes = min32(row_bytes, 2048);
  // Rows that are not whole lines reach into one more.
  const uint32_t lines = ceil_div(bytes, 64) + (bytes > 16 && pitch % 64 != 0);
#define CASE(n)                                                                                    \
  case n: prefetch_lines(n, bytes - 1, base, pitch, rows, count); break;
  switch (lines) {
    CASE(1)
    CASE(2)
    CASE(3)
    CASE(4)
    CASE(5)
    CASE(6)
    CASE(7)
    CASE(8)
  default:
    for (const int32_t *end = rows + count; rows != end; rows++) {
      const char *row = (const char *)base + (size_t)(*rows < 0 ? 0 : *rows) * pitch;
      for (size_t at = 0; at + 256 < bytes; at += 256) prefetch_four_lines(row + at);
      prefetch_four_lines(row + bytes - 193);
    }
  }
#undef CASE
}

// Several distant streams keep more lines in flight than one does.
enum { STREAMS = 4 };

void sd_prefetch_streams(const void *first, size_t pitch, uint32_t count, size_t bytes) {
  for (uint32_t row = 0; row < count; row += STREAMS) {
    const char *streams[STREAMS];
    UNROLLED_FOR (uint32_t i = 0; i < STREAMS; i++)
      streams[i] = (const char *)first + min32(row + i, count - 1) * pitch;
    for (size_t at = 0; at < bytes; at += 64) {
      UNROLLED_FOR (uint32_t i = 0; i < STREAMS; i++) prefetch_line(streams[i] + at);
    }
  }
}

void sd_prefetch_ahead(const void *array, size_t array_bytes, size_t first, size_t bytes) {
  enum { STREAM_BYTES = 1 << 17, BURST = STREAMS * STREAM_BYTES };
  const size_t start = round_up(first, BURST);
  if (start - first >= bytes || start + (uint64_t)BURST > array_bytes) return;
  sd_prefetch_streams((const char *)array + start, STREAM_BYTES, STREAMS, STREAM_BYTES);
}
