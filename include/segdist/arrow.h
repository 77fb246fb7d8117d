// Apache Arrow's columnar format, read as dense numbers with NaN for null.
//
// The host copies in one block of a chunk at a time, as it is stored. Decoding is not a job: it is
// the way in which the host answers sd_host_read, or stages a column.
#ifndef SEGDIST_ARROW_H
#define SEGDIST_ARROW_H

#include "segdist/core.h"

// Flag i is bit `first + i` of `bits`, lowest bit first. SD_BITMAP_SLACK bytes follow the last
// flag. A validity bitmap whose `bits` is NULL says that nothing is null.
typedef struct {
  const uint8_t *bits;
  uint32_t first;
} sd_bitmap;
enum { SD_BITMAP_SLACK = 8 };

typedef enum {
  SD_ARROW_NUMBERS,
  SD_ARROW_BOOLEANS,
  SD_ARROW_TIMES,
  SD_ARROW_CODES, // of a dictionary
} sd_arrow_encoding;

typedef struct {
  sd_arrow_encoding encoding;
  uint32_t count;
  // The stored values, or else the booleans.
  const void *values;
  sd_dtype dtype;
  sd_bitmap booleans;
  sd_bitmap validity;
  // Within a FixedSizeList, value i belongs to list (list_skipped + i) / list_size.
  sd_bitmap list_validity;
  uint32_t list_size;
  uint32_t list_skipped;
  // Times become milliseconds.
  double units_per_second;
  // Decoded already, to the dtype of the result.
  const void *dictionary;
  uint32_t dictionary_length;
  // Whether a 64-bit integer beyond 2^53 may be rounded.
  bool rounds;
} sd_arrow_block;

// Decodes a block to `out`, as `as`: a float type, or else the values' own if none is null.
// Returns `count`, or the position of the first code that the dictionary lacks, or of the first
// integer that would be rounded. What lies under a null is never an error.
uint32_t SD_API(sd_decode_arrow)(const sd_arrow_block *block, void *out, sd_dtype as);

#endif
