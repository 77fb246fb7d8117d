// Making and growing a table.
#include "keys/table.h"

#include "core/job.h"
#include "core/simd.h"

// However few keys there are, the direct table may have an entry for each row, up to this many.
enum { SPARSE_DIRECT_SIZE = NEAR_BYTES / sizeof(int32_t) };

static sd_key_table lay_out(const sd_key_table_request *request, sd_arena *arena) {
  const uint32_t capacity = request->capacity;
  sd_key_table table = {
      .slot_count = capacity + capacity / 2 + 1, .direct_kind = NOT_PLACED, .null_id = NO_ID};
  table.direct_size = max32(table.slot_count, min32(request->rows, SPARSE_DIRECT_SIZE));
  sd_carve(arena, sizeof table);
  table.words = sd_carve(arena, (uint64_t)capacity * sizeof(uint64_t));
  table.kinds = sd_carve(arena, capacity);
  table.text = sd_carve(arena, (uint64_t)request->text_capacity + SD_STRING_SLACK);
  table.direct = sd_carve(arena, (uint64_t)table.direct_size * sizeof(int32_t));
  table.slots = sd_carve(arena, (uint64_t)table.slot_count * sizeof(sd_slot));
  return table;
}

double sd_key_table_bytes(const sd_key_table_request *request) {
  sd_arena measure = {0};
  lay_out(request, &measure);
  return (double)measure.used;
}

static void copy_keys(sd_key_table *table, const sd_key_table *smaller) {
  table->size = smaller->size;
  table->null_id = smaller->null_id;
  table->text_bytes = smaller->text_bytes;
  table->multipliers[0] = smaller->multipliers[0];
  table->multipliers[1] = smaller->multipliers[1];
  copy_bytes(table->words, smaller->words, table->size * sizeof(uint64_t));
  copy_bytes(table->kinds, smaller->kinds, table->size);
  copy_bytes(table->text, smaller->text, table->text_bytes);

  // The new range contains the old, so no key has to move into the hash table. One that moves out
  // of it leaves a slot that is never looked at.
  const uint32_t below =
      smaller->direct_first ? (table->direct_size - smaller->direct_size) / 2 : 0;
  table->direct_kind = smaller->direct_kind;
  table->direct_first = smaller->direct_first - below;
  for (uint32_t id = 0; id < table->size; id++) {
    int32_t *entry = direct_entry(table, (sd_key){table->words[id], table->kinds[id]});
    if (entry) *entry = (int32_t)id;
  }
  for (uint32_t i = 0; i < smaller->slot_count; i++) {
    if (smaller->slots[i].id == NO_ID) continue;
    uint32_t slot = home_slot(table, smaller->slots[i].hash);
    while (table->slots[slot].id != NO_ID) slot = next_slot(table, slot);
    table->slots[slot] = smaller->slots[i];
  }
}

void sd_key_table_init(sd_key_table *table, const sd_key_table_request *request,
                       sd_key_table *smaller) {
  *table = lay_out(request, &(sd_arena){.base = (char *)table});
  const vec no_ids = (vec)wasm_i32x4_splat(NO_ID);
  fill_bytes(table->direct, no_ids, table->direct_size * sizeof(int32_t));
  fill_bytes(table->slots, no_ids, table->slot_count * sizeof(sd_slot));
  if (smaller) {
    copy_keys(table, smaller);
    return;
  }
  for (int i = 0; i < 2; i++)
    table->multipliers[i] = (uint64_t)request->secret[i] << 32 | request->secret[i + 2] | 1;
}

uint32_t sd_key_table_text(sd_key_table *table) { return table->text_bytes; }
