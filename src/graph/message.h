// Computing messages. `messages` and `propagate` both get theirs here.
#ifndef SD_MESSAGE_H
#define SD_MESSAGE_H

#include "core/source.h"
#include "segdist/graph.h"

// Some columns of the messages along some edges, or some heads of their weights.
typedef struct {
  const int32_t *edges;
  const int32_t *senders; // of those edges
  // Unless NULL, the edges are entries of a CSR order by receiver, from entry `first` on.
  const int32_t *offsets;
  uint32_t first;
  uint32_t count;
  uint32_t column;
  uint32_t columns;
} sd_edge_block;

// Both write out[count][columns] as float32 or float64.
typedef void sd_edge_block_fn(sd_job *job, const sd_message *message, const sd_edge_block *block,
                              sd_dtype dtype, void *out);
sd_edge_block_fn sd_message_values;
sd_edge_block_fn sd_message_weights;

// ---- The kernels, which take a block in chunks ----

// A chunk stays in the first-level cache through its sum, its activation and its weights.
// It has whole rows of its block, or part of one.
enum { CHUNK_EDGES = 256, CHUNK_ELEMENTS = 2048 };

INLINE uint32_t head_width(const sd_message *message) { return message->width / message->heads; }

void sd_list_receivers(const sd_message *message, const sd_edge_block *chunk, int32_t *out);

// `weights` is NULL, or has those of each edge for the heads that the columns fall in.
// Returns false if a sum was not finite, as after an overflow.
bool sd_message_chunk_f32(sd_job *job, const sd_message *message, const sd_edge_block *chunk,
                          const double *weights, float *out);
bool sd_message_chunk_f64(sd_job *job, const sd_message *message, const sd_edge_block *chunk,
                          const double *weights, double *out);

#endif
