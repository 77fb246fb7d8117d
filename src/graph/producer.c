// Gives a fold the messages along its edges, or their weights, a block at a time.
#include "reduce/producer.h"

#include "graph/message.h"

typedef struct {
  sd_producer hooks;
  sd_message weighted;
  sd_message unweighted; // the fold itself multiplies by the weights
  const int32_t *order;
  const int32_t *senders;
  const int32_t *offsets;
} message_producer;

_Static_assert(sizeof(message_producer) <= SD_MESSAGE_PRODUCER_BYTES,
               "the host allocates this much");

static sd_edge_block edges_of(const message_producer *self, const sd_entries *entries) {
  return (sd_edge_block){.edges = self->order + entries->first,
                         .senders = self->senders + entries->first,
                         .offsets = self->offsets,
                         .first = entries->first,
                         .count = entries->count,
                         .column = entries->column,
                         .columns = entries->columns};
}

static void produce_values(const sd_producer *producer, sd_job *job, const sd_entries *entries,
                           sd_dtype dtype, void *out) {
  const message_producer *self = (const message_producer *)producer;
  const sd_edge_block block = edges_of(self, entries);
  sd_message_values(job, &self->unweighted, &block, dtype, out);
}

static void produce_weights(const sd_producer *producer, sd_job *job, const sd_entries *entries,
                            sd_dtype dtype, void *out) {
  const message_producer *self = (const message_producer *)producer;
  const sd_edge_block block = edges_of(self, entries);
  sd_message_weights(job, &self->weighted, &block, dtype, out);
}

void sd_message_producer_init(void *producer, const sd_message *message, const int32_t *order,
                              const int32_t *sorted_senders, const int32_t *offsets) {
  const bool computes = message->receiver_values || message->edge_values ||
                        message->activation.kind != SD_NO_ACTIVATION;
  message_producer *self = producer;
  *self = (message_producer){
      .hooks = {.values = computes ? produce_values : NULL,
                .weights = message->degree_roots ? produce_weights : NULL},
      .weighted = *message,
      .unweighted = *message,
      .order = order,
      .senders = sorted_senders,
      .offsets = offsets,
  };
  self->unweighted.weights = NULL;
  self->unweighted.degree_roots = NULL;
}
