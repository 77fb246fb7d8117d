// Cuts a block of messages into chunks, and finds each chunk's weights and arithmetic.
#include "graph/message.h"

#include "core/convert.h"
#include "core/simd.h"
#include "index/ids.h"

void sd_list_receivers(const sd_message *message, const sd_edge_block *chunk, int32_t *out) {
  const uint32_t first = chunk->first, count = chunk->count;
  const uint32_t *offsets = (const uint32_t *)chunk->offsets;
  if (!offsets) {
    for (uint32_t i = 0; i < count; i++) out[i] = message->receivers[chunk->edges[i]];
    return;
  }
  // The offsets are read in sequence, where the edges' own receivers would each be a cache miss.
  uint32_t node = sd_segment_at(chunk->offsets, message->nodes, first);
  // Each node is written at its first edge, and then carried forward, so that no branch is
  // mispredicted.
  zero_bytes(out, count * sizeof(int32_t));
  out[0] = (int32_t)node;
  while (offsets[++node] < first + count) out[offsets[node] - first] = (int32_t)node;
  for (uint32_t i = 0, last = 0; i < count; i++)
    out[i] = (int32_t)(last = max32(last, (uint32_t)out[i]));
}

// Where the roots of sender or receiver `id` start. A division is slow, and seldom needed.
INLINE uint32_t roots_of(uint32_t id, uint32_t nodes, uint32_t heads) {
  return (RARELY(id >= nodes) ? id % nodes : id) * heads;
}

// Divides each weight by the roots of the degrees at its edge's two ends.
static void normalize(const sd_message *message, const sd_edge_block *chunk, double *weights) {
  const double *roots = message->degree_roots + chunk->column;
  const uint32_t nodes = message->nodes, heads = message->heads;
  const uint32_t count = chunk->count, columns = chunk->columns;
  const int32_t *senders = chunk->senders;
  int32_t receivers[CHUNK_EDGES];
  sd_list_receivers(message, chunk, receivers);
  for (uint32_t head = 0; head < columns; head++) {
    for (uint32_t i = 0; i < count; i++) {
      const double sender = roots[roots_of((uint32_t)senders[i], nodes, heads) + head];
      const double receiver = roots[roots_of((uint32_t)receivers[i], nodes, heads) + head];
      double *weight = weights + i * columns + head;
      const double share = *weight / (sender * receiver);
      *weight = sender == 0 || receiver == 0 ? 0 : share;
    }
  }
}

static void read_weights(sd_job *job, const sd_message *message, const sd_edge_block *chunk,
                         double *weights) {
  if (message->weights) {
    sd_read_rows(job, message->weights,
                 &(sd_row_list){.first = chunk->column,
                                .pitch = message->heads,
                                .rows = chunk->edges,
                                .count = chunk->count,
                                .columns = chunk->columns},
                 SD_FLOAT64, weights);
  } else {
    fill_doubles(weights, 1, chunk->count * chunk->columns);
  }
  if (message->degree_roots) normalize(message, chunk, weights);
}

static void weights_chunk(sd_job *job, const sd_message *message, const sd_edge_block *chunk,
                          sd_dtype dtype, void *out) {
  ALIGNED double weights[CHUNK_ELEMENTS];
  read_weights(job, message, chunk, weights);
  sd_narrow_block(weights, chunk->count * chunk->columns, out, dtype);
}

// Whether rounding them to float32 keeps their precision.
static bool fit_float32(const double *weights, uint32_t count) {
  bool lost = false;
  for (uint32_t i = 0; i < count; i++) {
    const double size = fabs(weights[i]);
    lost |= (size > 0x1p127) | ((size < 0x1p-126) & (size > 0));
  }
  return !lost;
}

static void values_chunk(sd_job *job, const sd_message *message, const sd_edge_block *chunk,
                         sd_dtype dtype, void *out) {
  ALIGNED double buffer[CHUNK_ELEMENTS];
  const double *weights = NULL;
  uint32_t weight_count = 0;
  if (message->weights || message->degree_roots) {
    sd_edge_block heads = *chunk;
    heads.column = chunk->column / head_width(message);
    heads.columns = ceil_div(chunk->column + chunk->columns, head_width(message)) - heads.column;
    read_weights(job, message, &heads, buffer);
    weights = buffer;
    weight_count = heads.count * heads.columns;
  }
  if (dtype == SD_FLOAT64) {
    sd_message_chunk_f64(job, message, chunk, weights, out);
  } else if (!fit_float32(weights, weight_count) ||
             !sd_message_chunk_f32(job, message, chunk, weights, out)) {
    // A weight or a partial sum may lie beyond float32 although the message does not.
    ALIGNED double wide[CHUNK_ELEMENTS];
    sd_message_chunk_f64(job, message, chunk, weights, wide);
    sd_narrow_block(wide, chunk->count * chunk->columns, out, SD_FLOAT32);
  }
}

INLINE void in_chunks(sd_edge_block_fn *compute, sd_job *job, const sd_message *message,
                      const sd_edge_block *block, sd_dtype dtype, char *out) {
  const uint32_t chunk_edges = clamp32(CHUNK_ELEMENTS / block->columns, 1, CHUNK_EDGES);
  for (uint32_t first = 0; first < block->count; first += chunk_edges) {
    for (uint32_t column = 0; column < block->columns; column += CHUNK_ELEMENTS) {
      const sd_edge_block chunk = {.edges = block->edges + first,
                                   .senders = block->senders + first,
                                   .offsets = block->offsets,
                                   .first = block->first + first,
                                   .count = part_size(block->count, first, chunk_edges),
                                   .column = block->column + column,
                                   .columns = part_size(block->columns, column, CHUNK_ELEMENTS)};
      compute(job, message, &chunk, dtype, out);
      out += chunk.count * chunk.columns * dtype_bytes(dtype);
    }
  }
}

void sd_message_values(sd_job *job, const sd_message *message, const sd_edge_block *block,
                       sd_dtype dtype, void *out) {
  in_chunks(values_chunk, job, message, block, dtype, out);
}

void sd_message_weights(sd_job *job, const sd_message *message, const sd_edge_block *block,
                        sd_dtype dtype, void *out) {
  in_chunks(weights_chunk, job, message, block, dtype, out);
}
