#include "search/kdtree/build.h"

#include "distance/embedding.h"
#include "search/kdtree/split.h"

enum { LOAD_POINTS = 1 << 13, LOAD_BLOCK = 64, VALUE_WORK = 16 };

// The level at which each phase of splitting starts. A small tree is split in one phase.
static const uint8_t first_levels[] = {0, 1, 2, 5};
enum { SPLIT_PHASES = sizeof first_levels, SMALL_TREE = 1 << 13 };

double sd_kd_build_work(uint32_t axes, double points, double root_points) {
  const uint32_t levels = 32 - (uint32_t)__builtin_clz((uint32_t)(root_points / LEAF_POINTS) | 1);
  return points * levels * (axes + 4) * VALUE_WORK;
}

static void load_block(sd_job *job, const kd_build *build, uint32_t first, uint32_t count) {
  const kd_tree *tree = &build->tree;
  const kd_members *members = &build->members;
  ALIGNED double buffer[LOAD_BLOCK * MAX_AXES];
  ALIGNED double embedded[LOAD_BLOCK * MAX_AXES];
  const sd_span span = {.list = members->slots, .first = first, .count = count};
  if (tree->axes) {
    sd_embed_rows(build->metric, sd_fetch_points(job, build->metric, members->points, span, buffer),
                  embedded);
  }
  for (uint32_t i = 0; i < count; i++) {
    const double *point = embedded + i * tree->axes;
    const uint32_t entry = first + i;
    const bool is_nan = has_nan(point, tree->axes);
    for (uint32_t axis = 0; axis < tree->axes; axis++)
      column_of(tree, axis)[entry] = is_nan ? INFINITY : point[axis];
    const int32_t index = is_nan ? NAN_ROW : sd_index_of(members->points, slot_of(build, entry));
    tree->tags[entry] = (kd_tag){.index = index, .entry = entry};
  }
}

static void load_points(sd_job *job, const kd_build *build, uint32_t task) {
  const kd_tree *tree = &build->tree;
  const uint32_t end = task * LOAD_POINTS + part_size(tree->count, task * LOAD_POINTS, LOAD_POINTS);
  for (uint32_t first = task * LOAD_POINTS; first < end; first += LOAD_BLOCK)
    load_block(job, build, first, part_size(end, first, LOAD_BLOCK));
  for (uint32_t axis = 0; task == 0 && axis < tree->axes; axis++)
    fill(column_of(tree, axis) + tree->count, 0, LEAF_POINTS);
}

static uint32_t split_phases(const kd_tree *tree) {
  return tree->count <= SMALL_TREE ? 1 : SPLIT_PHASES;
}

// A phase takes the nodes of at most this many points, but more than the next phase takes.
static uint32_t largest_node(const kd_tree *tree, uint32_t phase) {
  if (phase == split_phases(tree)) return 0;
  return ceil_div(tree->count, LEAF_POINTS << first_levels[phase]) * LEAF_POINTS;
}

// The highest node that holds a position and has at most `most` points.
static kd_node node_at(const kd_build *build, uint32_t position, uint32_t most) {
  const int32_t *offsets = build->members.offsets;
  uint32_t group = 0;
  for (uint32_t end = offsets ? build->members.groups : 1; end - group > 1;) {
    const uint32_t middle = (group + end) / 2;
    *((uint32_t)offsets[middle] <= position ? &group : &end) = middle;
  }
  kd_node node = root_of(build, group);
  while (node.count > most) node = child_of(node, !holds(child_of(node, false), position));
  return node;
}

// A task has a range of positions, and takes the subtrees whose middles lie in it.
typedef struct {
  kd_split split;
  uint32_t position;
  uint32_t depth;
  kd_node stack[MAX_DEPTH];
} split_task;

static bool split_nodes(const kd_build *build, uint32_t phase, uint32_t number, uint32_t step,
                        split_task *task) {
  const kd_tree *tree = &build->tree;
  const uint32_t most = largest_node(tree, phase);
  const uint32_t left_for_later = largest_node(tree, phase + 1);
  const kd_node range = {.first = number * most,
                         .count = part_size(tree->count, number * most, most)};
  kd_split *split = &task->split;
  if (step == 0) {
    split->tree = tree;
    split->weights = sd_embedding_of(build->metric).weights;
    split->pass = SPLIT_DONE;
    task->position = range.first;
    task->depth = 0;
  }
  for (uint32_t values = 0; values < STEP_WORK / VALUE_WORK; values += LEAF_POINTS) {
    if (split->pass != SPLIT_DONE) {
      values += sd_continue_split(split);
    } else if (task->depth) {
      const kd_node node = task->stack[--task->depth];
      if (node.count <= left_for_later) continue;
      sd_begin_split(split, node, build->spare);
      if (is_leaf(node)) continue;
      task->stack[task->depth++] = child_of(node, true);
      task->stack[task->depth++] = child_of(node, false);
    } else if (holds(range, task->position)) {
      const kd_node node = node_at(build, task->position, most);
      task->position = node.first + node.count;
      if (holds(range, node.first + node.count / 2)) task->stack[task->depth++] = node;
    } else {
      return true;
    }
  }
  return false;
}

bool sd_kd_build_step(sd_job *job, const kd_build *build, uint32_t task, uint32_t step,
                      void *scratch) {
  const uint32_t phase = job->phase - build->first_phase;
  if (phase > 0) return split_nodes(build, phase - 1, task, step, scratch);
  load_points(job, build, task);
  return true;
}

void sd_add_kd_build(sd_job *job, kd_build *build, sd_step_fn *step) {
  const kd_tree *tree = &build->tree;
  build->first_phase = job->phase_count;
  if (tree->count == 0) return;
  job->scratch_bytes = max64(job->scratch_bytes, sizeof(split_task));
  sd_job_add_phase(job, step, ceil_div(tree->count, LOAD_POINTS), 0);
  for (uint32_t phase = 0; tree->axes && phase < split_phases(tree); phase++) {
    const uint32_t most = largest_node(tree, phase);
    const uint32_t shrinks = most / max32(largest_node(tree, phase + 1), LEAF_POINTS);
    const double work = sd_kd_build_work(tree->axes, tree->count, shrinks * (LEAF_POINTS - 1.0));
    sd_job_add_phase(job, step, ceil_div(tree->count, most), (uint64_t)(work / STEP_WORK));
  }
}
