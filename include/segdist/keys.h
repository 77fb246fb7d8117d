// Numbering distinct keys in order of first appearance.
//
// The host feeds a table one block of keys at a time, and between blocks moves it to a larger one.
// None of this is a job, as factorize is synchronous and most keys are read from JS.
#ifndef SEGDIST_KEYS_H
#define SEGDIST_KEYS_H

#include "segdist/arrow.h"

// A key is 8 bytes and a kind. The first three kinds are numbers, and equal by value. Any other
// kind is equal only to itself.
typedef enum {
  SD_KEY_FLOAT64, // NaN is null
  SD_KEY_INT64,
  SD_KEY_UINT64,
  SD_KEY_DATE,   // a whole float64; NaN is null
  SD_KEY_SERIAL, // a whole float64 that the host has given to some value of its own
  SD_KEY_STRING, // an sd_string
  SD_KEY_NULL,
} sd_key_kind;

// Strings are read a word at a time, so SD_STRING_SLACK readable bytes follow each.
typedef struct {
  const char *bytes;
  uint32_t length;
} sd_string;
enum { SD_KEY_BYTES = 8, SD_STRING_SLACK = 8 };

typedef struct sd_key_table sd_key_table;

typedef struct {
  uint32_t capacity;    // in keys
  double text_capacity; // the bytes of all distinct strings
  uint32_t rows;        // about how many keys it will be given in all, repeats included
  uint32_t secret[4];   // random, so that no one can choose keys that collide
} sd_key_table_request;

double SD_API(sd_key_table_bytes)(const sd_key_table_request *request);
// Makes a table with the keys and the secret of `smaller`, or an empty one if that is NULL.
void SD_API(sd_key_table_init)(sd_key_table *table, const sd_key_table_request *request,
                       sd_key_table *smaller);
// How much of its text capacity is used.
uint32_t SD_API(sd_key_table_text)(sd_key_table *table);

typedef struct {
  uint32_t count;
  const void *values;
  // What the values are: keys of these kinds, unless NULL; or else strings; or else numbers.
  const uint8_t *kinds;
  bool strings;
  sd_dtype dtype;
  sd_bitmap validity;
} sd_key_block;

// ids[i] = the id of key i. A new key takes the next id, and its i is appended to `new_rows`.
// Returns how many are new. The table must have room for all of the block.
uint32_t SD_API(sd_number_keys)(sd_key_table *table, const sd_key_block *block, int32_t *ids,
                        uint32_t *new_rows);

typedef enum { SD_OFFSETS_32, SD_OFFSETS_64, SD_STRING_VIEWS } sd_string_layout;

// Some rows of an Arrow column of strings.
typedef struct {
  sd_string_layout layout;
  uint32_t count;
  const void *entries; // offsets[count + 1], or views[count]
  sd_bitmap validity;
  // With offsets, one buffer, which begins at the first of them.
  const sd_string *buffers;
  uint32_t buffer_count;
} sd_string_block;

// Finds each row's string. Returns their total length, or -1 if any lies outside its buffer.
double SD_API(sd_locate_strings)(const sd_string_block *block, sd_string *out);

// out[i] = left[i] * right_size + right[i]: a key for each pair of ids.
void SD_API(
    sd_pair_ids)(const int32_t *left, const int32_t *right, uint32_t right_size, uint32_t count,
                 int64_t *out);

// ids[i] = map[ids[i]].
void SD_API(sd_map_ids)(int32_t *ids, uint32_t count, const int32_t *map);

#endif
