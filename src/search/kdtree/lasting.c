#include "search/kdtree/lasting.h"

#include "distance/embedding.h"
#include "search/kdtree/build.h"
#include "search/kdtree/finder.h"

enum { LIST_POINTS = 1 << 16 };

typedef struct {
  sd_job job;
  sd_lasting_request request;
  sd_metric metric;
  kd_build build;
} lasting_job;
_Static_assert(sizeof(lasting_job) <= SD_JOB_BYTES, "a job fits its buffer");
_Static_assert(sizeof(kd_forest) <= SD_FOREST_BYTES, "a forest fits its buffer");

// The tree's header comes first.
static sd_lasting_tree carve_lasting(const sd_metric *metric, uint32_t count, sd_arena *arena) {
  sd_lasting_tree lasting = {.tree = {.axes = sd_embedding_of(metric).axes, .count = count},
                             .first_removal = INFINITY};
  sd_carve(arena, sizeof(sd_lasting_tree));
  carve_tree(&lasting.tree, arena);
  lasting.indices = sd_carve(arena, (uint64_t)count * sizeof(int32_t));
  lasting.removed_at = sd_carve(arena, (uint64_t)count * sizeof(double));
  return lasting;
}

double sd_lasting_tree_bytes(const sd_metric_space *space, uint32_t count) {
  const sd_metric metric = sd_metric_of(space);
  sd_arena arena = {0};
  carve_lasting(&metric, count, &arena);
  return (double)arena.used;
}

static void lay_out(sd_job *job, sd_arena *workspace) {
  lasting_job *self = (lasting_job *)job;
  const sd_lasting_request *request = &self->request;
  self->build.spare = sd_carve(workspace, (uint64_t)request->count * sizeof(double));
  if (!workspace->base) return;
  *request->tree =
      carve_lasting(&self->metric, request->count, &(sd_arena){.base = (char *)request->tree});
  request->tree->older = request->older;
  self->build.tree = request->tree->tree;
}

static bool list_entries(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_lasting_request *request = &((lasting_job *)job)->request;
  const uint32_t first = task * LIST_POINTS;
  const uint32_t count = part_size(request->count, first, LIST_POINTS);
  copy_bytes(request->tree->indices + first, request->indices + first, count * sizeof(int32_t));
  fill((double *)request->tree->removed_at + first, INFINITY, count);
  return true;
}

static bool build_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  return sd_kd_build_step(job, &((lasting_job *)job)->build, task, step, scratch);
}

void sd_plan_lasting_tree(sd_job *job, const sd_lasting_request *request) {
  lasting_job *self = (lasting_job *)job;
  sd_job_init(job, sizeof(lasting_job));
  self->request = *request;
  self->metric = sd_metric_of(&request->space);
  self->build =
      (kd_build){.tree = {.axes = sd_embedding_of(&self->metric).axes, .count = request->count},
                 .members = {.points = &self->request.points, .slots = request->slots},
                 .metric = &self->metric};
  sd_job_add_phase(job, list_entries, ceil_div(request->count, LIST_POINTS), 0);
  sd_add_kd_build(job, &self->build, build_step);
  sd_job_set_layout(job, lay_out);
}

void sd_remove_from_tree(sd_lasting_tree *tree, int32_t index, double version) {
  uint32_t entry = 0;
  for (uint32_t end = tree->tree.count; end - entry > 1;) {
    const uint32_t middle = (entry + end) / 2;
    *(tree->indices[middle] <= index ? &entry : &end) = middle;
  }
  // A search under way reads either the old value or the new, and both are beyond its version.
  tree->removed_at[entry] = version;
  if (version < tree->first_removal) tree->first_removal = version;
}

double sd_visits_to_removed(sd_lasting_tree *tree) { return (double)tree->removed_visits; }

void sd_describe_forest(sd_search_index *index, sd_lasting_tree *newest, double version) {
  *(kd_forest *)index =
      (kd_forest){.index.finder = &sd_forest_finder, .newest = newest, .version = version};
}
