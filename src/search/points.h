// Finding a point's row and index from its slot, whether the points are a matrix or a set.
#ifndef SD_POINTS_H
#define SD_POINTS_H

#include "distance/tiles.h"
#include "search/quantize.h"
#include "segdist/search.h"

// The slots `first` to `first + count`, which in a set lie within one block; or, with a list, those
// entries of it.
typedef struct {
  const int32_t *list;
  uint32_t first;
  uint32_t count;
} sd_span;

INLINE uint32_t slot_at(sd_span span, uint32_t i) {
  return span.list ? (uint32_t)span.list[span.first + i] : span.first + i;
}

// Takes up to `most` slots from the front of a span.
INLINE sd_span take_slots(sd_span *span, uint32_t most) {
  const sd_span taken = {span->list, span->first, min32(span->count, most)};
  span->first += taken.count;
  span->count -= taken.count;
  return taken;
}

// ---- The parts of a block ----

INLINE const sd_block *block_of(const sd_points *points, uint32_t slot) {
  return &points->table.blocks[slot >> SD_SLOT_BITS];
}

INLINE uint32_t position_of(uint32_t slot) { return slot % SD_MAX_BLOCK_ROWS; }

INLINE uint32_t stored_row_bytes(const sd_metric *metric, const sd_block_format *format) {
  return metric->width * dtype_bytes(format->storage);
}

// Each part starts a cache line.
INLINE uint64_t whole_lines(uint64_t bytes) { return (bytes + 63) / 64 * 64; }

INLINE uint64_t rows_offset(const sd_block_format *format, uint32_t capacity) {
  return whole_lines(capacity * (format->storage == SD_INT8 ? 8ULL : 4ULL));
}

INLINE uint64_t prepared_offset(const sd_metric *metric, const sd_block_format *format,
                                uint32_t capacity) {
  return rows_offset(format, capacity) +
         whole_lines((uint64_t)capacity * stored_row_bytes(metric, format));
}

INLINE int32_t *block_indices(const sd_block *block) { return block->at; }
INLINE float *block_scales(const sd_block *block) { return (float *)block->at + block->capacity; }

INLINE char *block_row(const sd_metric *metric, const sd_block_format *format,
                       const sd_block *block, uint32_t position) {
  return (char *)block->at + rows_offset(format, block->capacity) +
         position * stored_row_bytes(metric, format);
}

INLINE char *block_prepared(const sd_metric *metric, const sd_block_format *format,
                            const sd_block *block) {
  return (char *)block->at + prepared_offset(metric, format, block->capacity);
}

// What made the codes in a set's blocks.
INLINE sd_quantizer block_quantizer(const sd_metric *metric, const sd_block_format *format) {
  return (sd_quantizer){.dtype = metric->dtype,
                        .width = metric->width,
                        .geometry = metric->traits->geometry,
                        .centre = format->centre,
                        .int8_points = format->storage == SD_INT8};
}

// How many rows can be quantized or packed in a step: whole groups of codes, and whole panels.
INLINE uint32_t packed_rows_per_step(const sd_metric *metric) {
  return round_up(clamp32(STEP_WORK / sd_pack_work(metric), 1, 1 << 16), CODE_ROWS);
}

// ---- Lists of blocks ----

// Blocks are counted along the table, list after list.
INLINE uint32_t sd_first_block(const sd_points *points, uint32_t list) {
  return points->table.list_starts[list];
}

INLINE uint32_t sd_block_count(const sd_points *points) {
  return points->matrix ? 0 : sd_first_block(points, points->table.lists);
}

INLINE sd_span sd_block_span(const sd_points *points, uint32_t ordinal) {
  const uint32_t number = points->table.list_blocks[ordinal];
  return (sd_span){.first = number << SD_SLOT_BITS, .count = points->table.blocks[number].count};
}

// A walk through some slots, and then through the blocks from `block` up to `end_block`.
typedef struct {
  sd_span rest;
  uint32_t block;
  uint32_t end_block;
} sd_walk;

INLINE sd_walk sd_walk_all(const sd_points *points) {
  return (sd_walk){.rest.count = points->matrix ? points->count : 0,
                   .end_block = sd_block_count(points)};
}

INLINE sd_walk sd_walk_list(const sd_points *points, uint32_t list) {
  return (sd_walk){.block = sd_first_block(points, list),
                   .end_block = sd_first_block(points, list + 1)};
}

INLINE bool sd_walk_is_over(const sd_walk *walk) {
  return walk->rest.count == 0 && walk->block == walk->end_block;
}

// The next slots, at most `most`. The span is empty only at the end.
INLINE sd_span sd_walk_next(const sd_points *points, sd_walk *walk, uint32_t most) {
  if (walk->rest.count == 0 && walk->block < walk->end_block)
    walk->rest = sd_block_span(points, walk->block++);
  return take_slots(&walk->rest, most);
}

// How many slots a walk has still to give.
uint32_t sd_walk_length(const sd_points *points, const sd_walk *walk);

// ---- Points ----

INLINE int32_t sd_index_of(const sd_points *points, uint32_t slot) {
  if (!points->matrix) return block_indices(block_of(points, slot))[position_of(slot)];
  return points->indices ? points->indices[slot] : (int32_t)slot;
}

INLINE bool is_compact(const sd_metric *metric, const sd_points *points) {
  return !points->matrix && points->format.storage != metric->stored;
}

// out = a run of the rows of a block, as the metric reads them.
void sd_decode_rows(const sd_metric *metric, const sd_block_format *format, const sd_block *block,
                    sd_span positions, void *out);

// The `buffer` that sd_fetch_points needs for this many points.
uint64_t sd_fetch_bytes(const sd_metric *metric, const sd_points *points, uint32_t count);

// The rows of some points as the metric reads them: where they lie if possible, else in `buffer`.
// A matrix may be a stream, whose faults go to `job`.
sd_row_range sd_fetch_points(sd_job *job, const sd_metric *metric, const sd_points *points,
                             sd_span span, void *buffer);

// Starts to bring the rows of a few points into the cache. They must not be in a stream.
void sd_prefetch_points(const sd_metric *metric, const sd_points *points, sd_span span);

#endif
