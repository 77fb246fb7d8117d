// Graphs: what is done to their edges once, and the messages that pass along them.
//
// All ids here are int32, and have been checked.
#ifndef SEGDIST_GRAPH_H
#define SEGDIST_GRAPH_H

#include "segdist/core.h"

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

#endif
