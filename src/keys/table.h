// The table behind factorize. Keys within one range of integers are looked up directly, and all
// others in a hash table with linear probing.
#ifndef SD_KEY_TABLE_H
#define SD_KEY_TABLE_H

#include "core/base.h"
#include "segdist/keys.h"

// A key in normal form: two keys are equal just if these are, long strings aside. A whole number
// is SD_KEY_INT64 if it fits, or else SD_KEY_UINT64 if it fits that.
typedef struct {
  uint64_t word;
  uint32_t kind;
} sd_key;

// A string that fits a word, with its length in the top byte. A longer one stays SD_KEY_STRING.
enum { KEY_SHORT_STRING = SD_KEY_NULL + 1, SHORT_STRING_BYTES = 7 };

enum { NO_ID = -1 };

typedef struct {
  uint32_t hash;
  int32_t id;
} sd_slot;

struct sd_key_table {
  uint32_t size;
  int32_t null_id;
  uint64_t *words; // by id
  uint8_t *kinds;
  char *text; // the long strings. The word of each is its offset here and its length
  uint32_t text_bytes;

  // direct[word - direct_first] is the id of a key of kind `direct_kind`. The first key that is
  // not null places the range.
  int32_t *direct;
  uint32_t direct_size;
  uint32_t direct_kind;
  uint64_t direct_first;

  sd_slot *slots;
  uint32_t slot_count;
  uint64_t multipliers[2];
};

// A kind that no key has.
enum { NOT_PLACED = UINT8_MAX };

// The entry of the direct table that stands for a key, or NULL.
INLINE int32_t *direct_entry(const sd_key_table *table, sd_key key) {
  const uint64_t offset = key.word - table->direct_first;
  return key.kind == table->direct_kind && offset < table->direct_size ? table->direct + offset
                                                                       : NULL;
}

// Slots are in order of hash, whatever their number, so a table grows in one sequential pass.
INLINE uint32_t home_slot(const sd_key_table *table, uint32_t hash) {
  return (uint32_t)((uint64_t)hash * table->slot_count >> 32);
}

INLINE uint32_t next_slot(const sd_key_table *table, uint32_t slot) {
  return slot + 1 < table->slot_count ? slot + 1 : 0;
}

#endif
