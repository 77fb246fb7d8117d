// Checks that each edge stays within one component, and counts the edges of each.
#include "core/job.h"
#include "core/simd.h"
#include "segdist/graph.h"

enum { STEP_ITEMS = 1 << 16 };

typedef struct {
  sd_job job;
  sd_edge_components request;
} components_job;

static bool clear_sizes(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_edge_components *request = &((components_job *)job)->request;
  const uint32_t first = task * STEP_ITEMS;
  zero_bytes(request->sizes + first,
             part_size(request->components, first, STEP_ITEMS) * sizeof(int32_t));
  return true;
}

static bool count_edges(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_edge_components request = ((components_job *)job)->request;
  const int32_t *offsets = request.stated_offsets;
  const int32_t stated_edges = offsets ? offsets[request.components] : 0;
  const int32_t end = (int32_t)min32((step + 1) * STEP_ITEMS, request.edges.count);
  for (int32_t edge = (int32_t)(step * STEP_ITEMS); edge < end; edge++) {
    const int32_t component = request.source_components[request.edges.sources[edge]];
    const bool crosses = request.target_components[request.edges.targets[edge]] != component;
    const bool misplaced = offsets && edge < stated_edges &&
                           (edge < offsets[component] || edge >= offsets[component + 1]);
    if (RARELY(crosses || misplaced)) {
      job->outcome = (uint32_t)edge;
      return true;
    }
    request.sizes[component]++;
  }
  job->outcome = (uint32_t)end;
  return (uint32_t)end == request.edges.count;
}

void sd_plan_edge_components(sd_job *job, const sd_edge_components *request) {
  *(components_job *)job = (components_job){.request = *request};
  sd_job_add_phase(job, clear_sizes, ceil_div(request->components, STEP_ITEMS), 0);
  sd_job_add_phase(job, count_edges, 1, ceil_div(request->edges.count, STEP_ITEMS));
}
