// Finding each key's id.
#include "arrow/bitmap.h"
#include "core/convert.h"
#include "core/simd.h"
#include "core/source.h"
#include "keys/table.h"

// Keys are normalised and hashed this many at a time, so that their cache misses overlap.
enum { BATCH = 64 };

// ---- Normal form ----

INLINE uint64_t word_at(const void *bytes) {
  uint64_t word;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word;
}

// Up to 7 bytes.
INLINE uint64_t first_bytes(const char *bytes, uint32_t count) {
  return word_at(bytes) & ((1ULL << 8 * count) - 1);
}

INLINE sd_string string_of(uint64_t word) {
  sd_string string;
  __builtin_memcpy(&string, &word, sizeof string);
  return string;
}

INLINE sd_key normalise(const void *value, uint32_t kind) {
  const uint64_t word = word_at(value);
  if (kind == SD_KEY_INT64 || kind == SD_KEY_UINT64)
    return (sd_key){word, word >> 63 ? kind : SD_KEY_INT64};
  if (kind == SD_KEY_STRING) {
    const sd_string string = string_of(word);
    if (string.length > SHORT_STRING_BYTES) return (sd_key){word, kind};
    const uint64_t length = (uint64_t)string.length << 8 * SHORT_STRING_BYTES;
    return (sd_key){first_bytes(string.bytes, string.length) | length, KEY_SHORT_STRING};
  }
  const double x = *(const double *)value;
  if (x >= -0x1p63 && x < 0x1p63 && trunc(x) == x)
    return (sd_key){(uint64_t)(int64_t)x, kind == SD_KEY_FLOAT64 ? SD_KEY_INT64 : kind};
  if (x >= 0x1p63 && x < 0x1p64) return (sd_key){(uint64_t)x, SD_KEY_UINT64};
  return isnan(x) ? (sd_key){0, SD_KEY_NULL} : (sd_key){word, kind};
}

static void read_batch(const sd_key_block *block, uint32_t first, uint32_t count, sd_key *keys) {
  ALIGNED double widened[BATCH];
  const uint32_t size = block->kinds || block->strings ? SD_KEY_BYTES : dtype_bytes(block->dtype);
  const char *values = (const char *)block->values + first * size;
  if (size < SD_KEY_BYTES) {
    sd_convert_block(values, block->dtype, count, widened, SD_FLOAT64);
    values = (const char *)widened;
  }
  uint32_t kind = block->strings ? SD_KEY_STRING : SD_KEY_FLOAT64;
  if (block->dtype == SD_INT64) kind = SD_KEY_INT64;
  if (block->dtype == SD_UINT64) kind = SD_KEY_UINT64;
  const uint8_t *kinds = block->kinds;
  const sd_bitmap validity = block->validity;
  for (uint32_t i = 0; i < count; i++) {
    keys[i] = is_valid(validity, first + i)
                  ? normalise(values + i * SD_KEY_BYTES, kinds ? kinds[first + i] : kind)
                  : (sd_key){0, SD_KEY_NULL};
  }
}

// ---- Hashing ----

// Multiply, xorshift, multiply, by secret odd numbers. Which inputs agree in the high bits of this
// cannot be known without them.
INLINE uint64_t mix(const sd_key_table *table, uint64_t x) {
  x *= table->multipliers[0];
  return (x ^ x >> 32) * table->multipliers[1];
}

INLINE uint32_t hash_of(const sd_key_table *table, sd_key key) {
  if (key.kind != SD_KEY_STRING) return (uint32_t)(mix(table, key.word) >> 32);
  const sd_string string = string_of(key.word);
  uint64_t hash = mix(table, string.length);
  for (uint32_t i = 0; i + 8 < string.length; i += 8)
    hash = mix(table, hash ^ word_at(string.bytes + i));
  return (uint32_t)(mix(table, hash ^ word_at(string.bytes + string.length - 8)) >> 32);
}

INLINE bool has_key(const sd_key_table *table, int32_t id, sd_key key) {
  if (table->kinds[id] != key.kind) return false;
  if (key.kind != SD_KEY_STRING) return table->words[id] == key.word;
  const sd_string string = string_of(key.word);
  if (table->words[id] >> 32 != string.length) return false;
  const char *known = table->text + (uint32_t)table->words[id];
  for (uint32_t i = 0; i + 8 < string.length; i += 8) {
    if (word_at(known + i) != word_at(string.bytes + i)) return false;
  }
  return word_at(known + string.length - 8) == word_at(string.bytes + string.length - 8);
}

// Where a key's id is, or is to go.
INLINE int32_t *hashed_entry(const sd_key_table *table, sd_key key, uint32_t hash) {
  for (uint32_t i = home_slot(table, hash);; i = next_slot(table, i)) {
    sd_slot *slot = &table->slots[i];
    if (slot->id == NO_ID) slot->hash = hash;
    if (slot->hash == hash && (slot->id == NO_ID || has_key(table, slot->id, key)))
      return &slot->id;
  }
}

// ---- Numbering ----

static int32_t append(sd_key_table *table, sd_key key) {
  if (key.kind == SD_KEY_STRING) {
    const sd_string string = string_of(key.word);
    copy_bytes(table->text + table->text_bytes, string.bytes, string.length);
    key.word = (uint64_t)string.length << 32 | table->text_bytes;
    table->text_bytes += string.length;
  }
  if (key.kind == SD_KEY_NULL) table->null_id = (int32_t)table->size;
  table->words[table->size] = key.word;
  table->kinds[table->size] = (uint8_t)key.kind;
  return (int32_t)table->size++;
}

// Puts the direct range at 0 if that covers the key, or else around it.
static void place_range(sd_key_table *table, sd_key key) {
  if (key.kind != SD_KEY_INT64 && key.kind != SD_KEY_DATE && key.kind != SD_KEY_SERIAL) return;
  table->direct_kind = key.kind;
  table->direct_first = key.word < table->direct_size ? 0 : key.word - table->direct_size / 2;
}

// Numbers any keys, and gives the end of `new_rows`.
NOINLINE uint32_t *number_batch(sd_key_table *table, const sd_key_block *block, uint32_t first,
                                int32_t *ids, uint32_t *new_rows) {
  sd_key keys[BATCH];
  uint32_t hashes[BATCH];
  const uint32_t count = part_size(block->count, first, BATCH);
  read_batch(block, first, count, keys);
  for (uint32_t i = 0; i < count && table->direct_kind == NOT_PLACED; i++)
    place_range(table, keys[i]);
  // A copy, which the compiler knows that the loops below do not change.
  const sd_key_table fixed = *table;
  int32_t *entries[BATCH];
  for (uint32_t i = 0; i < count; i++) {
    entries[i] = direct_entry(&fixed, keys[i]);
    if (entries[i]) continue;
    hashes[i] = hash_of(&fixed, keys[i]);
    prefetch_line(&fixed.slots[home_slot(&fixed, hashes[i])]);
  }
  for (uint32_t i = 0; i < count; i++) {
    int32_t *id = entries[i] ? entries[i] : hashed_entry(&fixed, keys[i], hashes[i]);
    if (*id == NO_ID) {
      *id = append(table, keys[i]);
      *new_rows++ = first + i;
    }
    ids[first + i] = *id;
  }
  return new_rows;
}

// Says whether a value is an integer that is quick to read.
INLINE bool read_integer(const void *values, sd_dtype dtype, uint32_t i, int64_t *out) {
  switch (dtype) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not characters.
  case SD_INT8: *out = ((const int8_t *)values)[i]; return true;
  case SD_UINT8: *out = ((const uint8_t *)values)[i]; return true;
  case SD_INT16: *out = ((const int16_t *)values)[i]; return true;
  case SD_UINT16: *out = ((const uint16_t *)values)[i]; return true;
  case SD_INT32: *out = ((const int32_t *)values)[i]; return true;
  case SD_UINT32: *out = ((const uint32_t *)values)[i]; return true;
  case SD_INT64: *out = ((const int64_t *)values)[i]; return true;
  default: break;
  }
  // Adding 1.5 × 2^52 rounds to a whole number, and leaves that in the low bits.
  const double x = ((const double *)values)[i];
  const double shifted = x + 0x1.8p52;
  *out = (int32_t)word_at(&shifted);
  return (int32_t)*out == x;
}

INLINE uint32_t look_up_as(sd_dtype dtype, const sd_key_table *table, const void *values,
                           uint32_t i, uint32_t end, int32_t *ids) {
  const int32_t *direct = table->direct;
  const uint64_t first = table->direct_first;
  const uint64_t size = table->direct_size;
  for (int64_t key; i < end && read_integer(values, dtype, i, &key); i++) {
    const uint64_t offset = (uint64_t)key - first;
    if (offset >= size || direct[offset] == NO_ID) break;
    ids[i] = direct[offset];
  }
  return i;
}

// Numbers the rows from `i` to `end` for as long as the direct table knows them, and gives the
// next.
NOINLINE uint32_t look_up_run(const sd_key_table *table, const sd_key_block *block, uint32_t i,
                              uint32_t end, int32_t *ids) {
  switch (block->dtype) {
  case SD_INT8: return look_up_as(SD_INT8, table, block->values, i, end, ids);
  case SD_UINT8: return look_up_as(SD_UINT8, table, block->values, i, end, ids);
  case SD_INT16: return look_up_as(SD_INT16, table, block->values, i, end, ids);
  case SD_UINT16: return look_up_as(SD_UINT16, table, block->values, i, end, ids);
  case SD_INT32: return look_up_as(SD_INT32, table, block->values, i, end, ids);
  case SD_UINT32: return look_up_as(SD_UINT32, table, block->values, i, end, ids);
  case SD_INT64: return look_up_as(SD_INT64, table, block->values, i, end, ids);
  case SD_FLOAT64: return look_up_as(SD_FLOAT64, table, block->values, i, end, ids);
  default: return i;
  }
}

static uint32_t next_null(sd_bitmap validity, uint32_t i, uint32_t count) {
  for (; validity.bits && i < count; i += FLAGS_PER_WORD) {
    const uint64_t nulls = nulls_from(validity, i, count);
    if (nulls) return i + __builtin_ctzll(nulls);
  }
  return count;
}

// The common case: known integers, and nulls between them. Gives the first row that is neither.
static uint32_t look_up_integers(const sd_key_table *table, const sd_key_block *block, uint32_t i,
                                 int32_t *ids) {
  if (block->kinds || block->strings || table->direct_kind != SD_KEY_INT64) return i;
  for (;;) {
    const uint32_t end = next_null(block->validity, i, block->count);
    i = look_up_run(table, block, i, end, ids);
    if (i < end || i == block->count || table->null_id == NO_ID) return i;
    ids[i++] = table->null_id;
  }
}

uint32_t sd_number_keys(sd_key_table *table, const sd_key_block *block, int32_t *ids,
                        uint32_t *new_rows) {
  const uint32_t known = table->size;
  for (uint32_t i = 0; i < block->count; i += BATCH) {
    i = look_up_integers(table, block, i, ids);
    if (i < block->count) new_rows = number_batch(table, block, i, ids, new_rows);
  }
  return table->size - known;
}
