// Arrow's three layouts of strings. Their offsets come from a file, so each is checked.
#include "arrow/bitmap.h"
#include "segdist/keys.h"

// A row of Utf8View. A string of up to 12 bytes lies in the view itself, from `prefix` on.
typedef struct {
  uint32_t length;
  char prefix[4];
  uint32_t buffer;
  uint32_t offset;
} string_view;

enum { INLINE_BYTES = 12 };

INLINE uint64_t offset_at(const sd_string_block *block, uint32_t i) {
  if (block->layout == SD_OFFSETS_32) return (uint64_t)((const int32_t *)block->entries)[i];
  return ((const uint64_t *)block->entries)[i];
}

// Says whether the string lies within its buffer.
INLINE bool locate(const sd_string_block *block, uint32_t i, sd_string *out) {
  uint32_t buffer = 0;
  uint64_t offset;
  uint64_t length;
  if (block->layout == SD_STRING_VIEWS) {
    const string_view *view = (const string_view *)block->entries + i;
    *out = (sd_string){view->prefix, view->length};
    if (view->length <= INLINE_BYTES) return true;
    buffer = view->buffer;
    offset = view->offset;
    length = view->length;
  } else {
    offset = offset_at(block, i) - offset_at(block, 0);
    length = offset_at(block, i + 1) - offset_at(block, i);
  }
  if (buffer >= block->buffer_count) return false;
  const sd_string within = block->buffers[buffer];
  if (offset > within.length || length > within.length - offset) return false;
  *out = (sd_string){within.bytes + offset, (uint32_t)length};
  return true;
}

double sd_locate_strings(const sd_string_block *block, sd_string *out) {
  const sd_string_block rows = *block;
  uint64_t total = 0;
  for (uint32_t i = 0; i < rows.count; i++) {
    if (!is_valid(rows.validity, i)) continue;
    if (!locate(&rows, i, &out[i])) return -1;
    total += out[i].length;
  }
  return (double)total;
}
