// Gives each node that has no loop one.
#include "core/job.h"
#include "core/simd.h"
#include "segdist/graph.h"

enum { STEP_ITEMS = 1 << 17 };

typedef struct {
  sd_job job;
  sd_edges edges;
  uint32_t nodes;
  bool *has_loop;
} loops_job;

static bool clear_flags(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const loops_job *self = (loops_job *)job;
  const uint32_t first = task * STEP_ITEMS;
  zero_bytes(self->has_loop + first, part_size(self->nodes, first, STEP_ITEMS));
  return true;
}

static bool find_loops(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const loops_job *self = (loops_job *)job;
  const sd_edges edges = self->edges;
  const uint32_t end = min32((step + 1) * STEP_ITEMS, edges.count);
  for (uint32_t edge = step * STEP_ITEMS; edge < end; edge++) {
    if (edges.sources[edge] == edges.targets[edge]) self->has_loop[edges.sources[edge]] = true;
  }
  return end == edges.count;
}

static bool append_loops(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  loops_job *self = (loops_job *)job;
  sd_edges edges = self->edges;
  const uint32_t end = min32((step + 1) * STEP_ITEMS, self->nodes);
  for (uint32_t node = step * STEP_ITEMS; node < end; node++) {
    if (self->has_loop[node]) continue;
    edges.sources[edges.count] = (int32_t)node;
    edges.targets[edges.count++] = (int32_t)node;
  }
  self->edges.count = edges.count;
  job->outcome = edges.count;
  return end == self->nodes;
}

static void carve_flags(sd_job *job, sd_arena *workspace) {
  loops_job *self = (loops_job *)job;
  self->has_loop = sd_carve(workspace, self->nodes);
}

void sd_plan_self_loops(sd_job *job, const sd_edges *edges, uint32_t nodes) {
  *(loops_job *)job = (loops_job){.edges = *edges, .nodes = nodes};
  sd_job_add_phase(job, clear_flags, ceil_div(nodes, STEP_ITEMS), 0);
  sd_job_add_phase(job, find_loops, 1, ceil_div(edges->count, STEP_ITEMS));
  sd_job_add_phase(job, append_loops, 1, ceil_div(nodes, STEP_ITEMS));
  sd_job_set_layout(job, carve_flags);
}
