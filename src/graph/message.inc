// The definition of a message, for one dtype.
#include "core/simd.h"
#include "core/tuning.h"
#include "graph/message.h"
#include "layers/activation.h"

enum { MAX_TERMS = 3 };

// One of the rows that are added, for each edge of a chunk.
typedef struct {
  const real *rows[CHUNK_EDGES + 3];
  ALIGNED real converted[CHUNK_ELEMENTS]; // for rows that cannot be used where they lie
} term;

static void point_at_dense_rows(const sd_edge_block *chunk, const real *dense, term *to) {
  space_pointers((const void **)to->rows, dense, chunk->columns * sizeof(real), chunk->count);
}

// Points at the chunk's columns of rows `ids` of a source.
static void read_term(sd_job *job, const sd_source *source, uint32_t width, const int32_t *ids,
                      const sd_edge_block *chunk, term *to) {
  const real *matrix = sd_in_place(source, REAL_DTYPE);
  const uint32_t count = chunk->count;
  if (!matrix) {
    sd_read_rows(job, source,
                 &(sd_row_list){.first = chunk->column,
                                .pitch = width,
                                .rows = ids,
                                .count = count,
                                .columns = chunk->columns},
                 REAL_DTYPE, to->converted);
    point_at_dense_rows(chunk, to->converted, to);
    return;
  }
  matrix += chunk->column;
  if (source->length * sizeof(real) >= CACHED_BYTES)
    sd_prefetch_rows(matrix, width * sizeof(real), chunk->columns * sizeof(real), ids, count);
  for (uint32_t i = 0; i < count; i++) to->rows[i] = matrix + (uint32_t)ids[i] * width;
}

INLINE void add_lanes(const real *const *rows, uint32_t term_count, uint32_t at, uint32_t lanes,
                      real *out) {
  vec sum = load_lanes(rows[0] + at, lanes);
  UNROLLED_FOR (uint32_t t = 1; t < term_count; t++) sum += load_lanes(rows[t] + at, lanes);
  store_lanes(out + at, sum, lanes);
}

INLINE void add_terms(const term *terms, uint32_t term_count, sd_edge_block chunk, real *out) {
  for (uint32_t i = 0; i < chunk.count; i++, out += chunk.columns) {
    const real *rows[MAX_TERMS];
    UNROLLED_FOR (uint32_t t = 0; t < term_count; t++) rows[t] = terms[t].rows[i];
    uint32_t at = 0;
    for (; at + 4 * LANES <= chunk.columns; at += 4 * LANES) {
      UNROLLED_FOR (uint32_t v = 0; v < 4; v++)
        add_lanes(rows, term_count, at + v * LANES, LANES, out);
    }
    for (; at + LANES <= chunk.columns; at += LANES) add_lanes(rows, term_count, at, LANES, out);
    for (; at < chunk.columns; at++) add_lanes(rows, term_count, at, 1, out);
  }
}

NOINLINE void TYPED(sum_terms)(const term *terms, uint32_t term_count, const sd_edge_block *chunk,
                        real *out) {
  switch (term_count) {
  case 1: add_terms(terms, 1, *chunk, out); break;
  case 2: add_terms(terms, 2, *chunk, out); break;
  default: add_terms(terms, MAX_TERMS, *chunk, out);
  }
}

NOINLINE void TYPED(apply_weights)(const term *from, const double *weights, uint32_t per_head,
                            sd_edge_block chunk, real *out) {
  const uint32_t first_end = per_head - chunk.column % per_head;
  for (uint32_t i = 0; i < chunk.count; i++, out += chunk.columns) {
    const real *row = from->rows[i];
    for (uint32_t at = 0, head_end = first_end; at < chunk.columns; head_end += per_head) {
      const vec weight = splat((real)*weights++);
      const uint32_t end = min32(head_end, chunk.columns);
      for (; at + LANES <= end; at += LANES) store(out + at, weight * load(row + at));
      for (; at < end; at++) out[at] = weight[0] * row[at];
    }
  }
}

bool TYPED(sd_message_chunk)(sd_job *job, const sd_message *message, const sd_edge_block *chunk,
                      const double *weights, real *out) {
  term terms[MAX_TERMS];
  uint32_t term_count = 0;
  read_term(job, message->values, message->width, chunk->senders, chunk, &terms[term_count++]);
  if (message->receiver_values) {
    int32_t receivers[CHUNK_EDGES];
    sd_list_receivers(message, chunk, receivers);
    read_term(job, message->receiver_values, message->width, receivers, chunk,
              &terms[term_count++]);
  }
  if (message->edge_values)
    read_term(job, message->edge_values, message->width, chunk->edges, chunk, &terms[term_count++]);

  bool finite = true;
  const bool only_weighted =
      weights && term_count == 1 && message->activation.kind == SD_NO_ACTIVATION;
  if (!only_weighted) {
    TYPED(sum_terms)(terms, term_count, chunk, out);
    finite = TYPED(sd_activate)(&message->activation, out, chunk->count * chunk->columns);
    if (weights) point_at_dense_rows(chunk, out, terms);
  }
  if (weights) TYPED(apply_weights)(terms, weights, head_width(message), *chunk, out);
  return finite;
}
