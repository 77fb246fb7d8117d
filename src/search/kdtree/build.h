// Building a tree, as phases of some job: one loads the points, and the others split the nodes from
// the top down, with more tasks in each.
#ifndef SD_KD_BUILD_H
#define SD_KD_BUILD_H

#include "search/kdtree/tree.h"
#include "search/points.h"

// The points of a tree. With `offsets`, each group of them has a root of its own.
typedef struct {
  const sd_points *points;
  const int32_t *slots;   // NULL: the rows of a matrix, in order
  const int32_t *offsets; // [groups + 1] into `slots`, or NULL
  uint32_t groups;
} kd_members;

typedef struct {
  kd_tree tree;
  kd_members members;
  const sd_metric *metric;
  double *spare; // [tree.count]
  uint32_t first_phase;
} kd_build;

INLINE uint32_t slot_of(const kd_build *build, uint32_t entry) {
  return build->members.slots ? (uint32_t)build->members.slots[entry] : entry;
}

INLINE kd_node root_of(const kd_build *build, uint32_t group) {
  const int32_t *offsets = build->members.offsets;
  if (!offsets) return (kd_node){.count = build->tree.count};
  return (kd_node){.first = (uint32_t)offsets[group],
                   .count = (uint32_t)(offsets[group + 1] - offsets[group])};
}

// The work of building, where a root has about `root_points` points.
double sd_kd_build_work(uint32_t axes, double points, double root_points);
// Adds the phases. Their `step` must pass its arguments on to sd_kd_build_step.
void sd_add_kd_build(sd_job *job, kd_build *build, sd_step_fn *step);
bool sd_kd_build_step(sd_job *job, const kd_build *build, uint32_t task, uint32_t step,
                      void *scratch);

#endif
