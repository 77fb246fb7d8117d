// Reading a source: resident or streamed, in one piece or several, as any arithmetic type.
#ifndef SD_SOURCE_H
#define SD_SOURCE_H

#include "core/job.h"

// The first piece of a source. The pieces form a list with jump pointers (Myers' skew-binary
// random-access list), so the one that holds an element is found in logarithmic time.
struct sd_source {
  const char *data;
  uint32_t stream;
  sd_dtype dtype;
  const sd_source *next;
  uint64_t length;
  uint64_t total_length; // with all the later pieces
  const sd_source *jump; // a later piece; the last one points to itself
  uint32_t later_pieces;
};

enum { READ_SLACK = 64 }; // see sd_read

INLINE uint32_t dtype_bytes(sd_dtype dtype) {
  static const uint8_t bytes[] = {4, 8, 4, 1, 2, 1, 2, 4, 8, 8, 2};
  return bytes[dtype];
}

// The elements, if they can be used where they lie; else NULL.
INLINE const void *sd_in_place(const sd_source *source, sd_dtype as) {
  return !source->stream && !source->next && source->dtype == as ? source->data : NULL;
}

// Gives `count` elements from `first` on, where they lie or else in `buffer`, which holds them
// plus READ_SLACK bytes. `as` is float32, float64 or the source's own dtype.
const void *sd_read(sd_job *job, const sd_source *source, uint64_t first, uint32_t count,
                    sd_dtype as, void *buffer);
// The same, but always to `out` itself, which needs no slack.
void sd_read_into(sd_job *job, const sd_source *source, uint64_t first, uint32_t count, sd_dtype as,
                  void *out);

// The same columns of some rows: row i is the `columns` elements at `first + rows[i] * pitch`, or
// zeros if rows[i] is -1. No row spans two pieces.
typedef struct {
  uint64_t first;
  uint32_t pitch;
  const int32_t *rows;
  uint32_t count;
  uint32_t columns;
} sd_row_list;

// Writes them to out[count][columns].
void sd_read_rows(sd_job *job, const sd_source *source, const sd_row_list *list, sd_dtype as,
                  void *out);

#endif
