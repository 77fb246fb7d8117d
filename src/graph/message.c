// Cuts a block of messages into chunks, and finds each chunk's weights and arithmetic.
#include "graph/message.h"

#include "core/convert.h"
#include "core/simd.h"

// Divides each weight by the roots of the degrees at its edge's two ends.
static void normalize(const sd_message *message, const sd_edge_block *chunk, double *weights) {
  const double *degrees = message->degrees + chunk->column;
  for (uint32_t i = 0; i < chunk->count; i++) {
    const uint32_t sender = (uint32_t)chunk->senders[i] % message->nodes;
    const uint32_t receiver = (uint32_t)message->receivers[chunk->edges[i]] % message->nodes;
    for (uint32_t head = 0; head < chunk->columns; head++, weights++) {
      const vec ends = {degrees[sender * message->heads + head],
                        degrees[receiver * message->heads + head]};
      const vec roots = vsqrt(ends);
      *weights = any(ends == 0) ? 0 : *weights / (roots[0] * roots[1]);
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
  if (message->degrees) normalize(message, chunk, weights);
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
  if (message->weights || message->degrees) {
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
