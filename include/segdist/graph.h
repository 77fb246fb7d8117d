// Graphs: what is done to their edges once, and the messages that pass along them.
//
// All ids here are int32, and have been checked.
#ifndef SEGDIST_GRAPH_H
#define SEGDIST_GRAPH_H

#include "segdist/core.h"
#include "segdist/layers.h"

typedef struct {
  int32_t *sources;
  int32_t *targets;
  uint32_t count;
} sd_edges;

// Appends a loop for each of `nodes` nodes that has none, in node order. Both ends have room for
// that many more. Outcome: the number of edges afterwards.
void SD_API(sd_plan_self_loops)(sd_job *job, const sd_edges *edges, uint32_t nodes);

typedef struct {
  sd_edges edges;
  const int32_t *source_components; // the component of each node at that end
  const int32_t *target_components;
  uint32_t components;
  // NULL, or offsets[components + 1] at which the edges of each component are said to start.
  // Edges after the last offset may be in any.
  const int32_t *stated_offsets;
  int32_t *sizes; // [components]
} sd_edge_components;

// Counts the edges in each component. Outcome: the number of the first edge that joins two
// components or lies outside its stated one, or the number of edges if there is none.
void SD_API(sd_plan_edge_components)(sd_job *job, const sd_edge_components *request);

// Replaces each degree by its square root.
void SD_API(sd_plan_degree_roots)(sd_job *job, double *degrees, uint32_t count);

// The message along edge e is a row of `width` numbers:
//
//   weight * activation(values[senders[e]] + receiver_values[receivers[e]] + edge_values[e])
//
// Any source but `values` may be NULL, and none is a stream.
typedef struct {
  const int32_t *senders;
  const int32_t *receivers;
  const sd_source *values;
  const sd_source *receiver_values;
  const sd_source *edge_values;
  uint32_t width;
  sd_activation activation;
  // Each weight applies to width / heads numbers in a row.
  uint32_t heads;
  const sd_source *weights; // [edges][heads]
  // Unless NULL, [nodes][heads]: a weight is divided by the roots of its two ends' degrees, and is
  // 0 if either is. A sender or receiver i is node i % nodes.
  const double *degree_roots;
  uint32_t nodes;
} sd_message;

// Makes the sd_producer of a fold over messages, whose entry j is edge order[j], with the sender
// sorted_senders[j]. It computes the fold's values if a message has a sum or an activation, and its
// weights if there are degrees. The fold reads the rest itself. `offsets` are the fold's, or NULL
// if the message's receivers are not the numbers of its segments.
enum { SD_MESSAGE_PRODUCER_BYTES = 192 };
void SD_API(
    sd_message_producer_init)(void *producer, const sd_message *message, const int32_t *order,
                              const int32_t *sorted_senders, const int32_t *offsets);

// Writes the messages of `count` edges from `first` on, as float32 or float64.
typedef struct {
  sd_message message;
  uint32_t first;
  uint32_t count;
  sd_dtype dtype;
  void *out;
} sd_messages_request;

void SD_API(sd_plan_messages)(sd_job *job, const sd_messages_request *request);

#endif
