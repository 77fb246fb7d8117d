// Every value is decoded, null or not, and the nulls are then overwritten.
#include "arrow/bitmap.h"
#include "core/convert.h"
#include "core/simd.h"
#include "core/source.h"

static void decode_booleans(const sd_arrow_block *block, void *out, sd_dtype as) {
  const sd_bitmap flags = block->booleans;
  for (uint32_t i = 0; i < block->count; i++) {
    if (as == SD_UINT8) {
      ((uint8_t *)out)[i] = flag_at(flags, i);
    } else {
      ((double *)out)[i] = flag_at(flags, i);
    }
  }
}

static void decode_times(const sd_arrow_block *block, double *out) {
  const int64_t units = (int64_t)(block->units_per_second / 1000);
  if (units > 1) {
    // Nanoseconds pass 2^53, so the whole milliseconds are split off first, and stay exact.
    const int64_t *times = block->values;
    for (uint32_t i = 0; i < block->count; i++) {
      const int64_t whole = times[i] / units;
      out[i] = (double)whole + (double)(times[i] - whole * units) / (double)units;
    }
    return;
  }
  sd_convert_block(block->values, block->dtype, block->count, out, SD_FLOAT64);
  const double milliseconds = __builtin_rint(1000 / block->units_per_second);
  for (uint32_t i = 0; i < block->count; i++) out[i] *= milliseconds;
}

static bool is_present(const sd_arrow_block *block, uint32_t i) {
  return is_valid(block->validity, i) &&
         is_valid(block->list_validity, (block->list_skipped + i) / block->list_size);
}

static uint32_t decode_numbers(const sd_arrow_block *block, void *out, sd_dtype as) {
  uint32_t i = sd_convert_block(block->values, block->dtype, block->count, out, as);
  if (block->rounds) return block->count;
  const uint64_t *integers = block->values;
  while (i < block->count && !(is_big_integer(integers[i], block->dtype) && is_present(block, i)))
    i++;
  return i;
}

static uint32_t decode_codes(const sd_arrow_block *block, char *out, sd_dtype as) {
  enum { STAGE = 512 };
  ALIGNED double codes[STAGE];
  const uint32_t size = dtype_bytes(as);
  const char *dictionary = block->dictionary;
  for (uint32_t i = 0; i < block->count; i++) {
    if (i % STAGE == 0) {
      sd_convert_block((const char *)block->values + i * dtype_bytes(block->dtype), block->dtype,
                       part_size(block->count, i, STAGE), codes, SD_FLOAT64);
    }
    const double code = codes[i % STAGE];
    if (code >= 0 && code < block->dictionary_length) {
      copy_bytes(out + i * size, dictionary + (uint32_t)code * size, size);
    } else if (is_present(block, i)) {
      return i;
    }
  }
  return block->count;
}

INLINE void set_nan(void *out, sd_dtype as, uint32_t i) {
  if (as == SD_FLOAT32) {
    ((float *)out)[i] = NAN;
  } else {
    ((double *)out)[i] = NAN;
  }
}

static void mark_nulls(sd_bitmap validity, uint32_t count, void *out, sd_dtype as) {
  for (uint32_t first = 0; first < count; first += FLAGS_PER_WORD) {
    for (uint64_t nulls = nulls_from(validity, first, count); nulls; nulls &= nulls - 1)
      set_nan(out, as, first + __builtin_ctzll(nulls));
  }
}

static void mark_null_lists(const sd_arrow_block *block, void *out, sd_dtype as) {
  for (uint32_t list = 0, i = 0; i < block->count; list++) {
    const uint32_t end = min32(block->count, (list + 1) * block->list_size - block->list_skipped);
    if (flag_at(block->list_validity, list)) i = end;
    while (i < end) set_nan(out, as, i++);
  }
}

uint32_t sd_decode_arrow(const sd_arrow_block *block, void *out, sd_dtype as) {
  uint32_t good = block->count;
  switch (block->encoding) {
  case SD_ARROW_NUMBERS: good = decode_numbers(block, out, as); break;
  case SD_ARROW_BOOLEANS: decode_booleans(block, out, as); break;
  case SD_ARROW_TIMES: decode_times(block, out); break;
  case SD_ARROW_CODES: good = decode_codes(block, out, as); break;
  }
  if (block->validity.bits) mark_nulls(block->validity, block->count, out, as);
  if (block->list_validity.bits) mark_null_lists(block, out, as);
  return good;
}
