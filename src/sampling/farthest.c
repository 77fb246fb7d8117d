// Farthest-point sampling. Each point keeps its distance from the nearest pick, and each node of a
// k-d tree its farthest point, so a new pick need only visit the nodes that it may come nearer to.
// Where a tree cannot prune, it has no axes: nothing is split, and each pick visits every leaf.
#include "search/kdtree/build.h"
#include "search/kdtree/reduced.h"
#include "search/kdtree/scoring.h"
#include "search/search.h"
#include "segdist/sampling.h"

enum { LEAST_PRUNED_PICKS = 16, FILL_PICKS = 1 << 16, NODE_WORK = 256 };

// The farthest point of a node.
typedef struct {
  double key;
  uint32_t entry; // decides ties; NO_ENTRY if all are picked
  uint32_t position;
} farthest_point;
#define NO_ENTRY UINT32_MAX

typedef struct {
  sd_job job;
  sd_farthest_request request;
  sd_metric metric;
  sd_points points;
  kd_build build;
  uint32_t task_clouds;
  // By position.
  double *keys;             // from the nearest pick; NaN once the point is picked itself
  double *limits;           // a pick at a greater reduced distance cannot lower the key
  farthest_point *farthest; // by node number
} farthest_job;
_Static_assert(sizeof(farthest_job) <= SD_JOB_BYTES, "a job fits its buffer");

typedef struct {
  kd_node node;
  bool returning; // its children are up to date
} visit;

typedef struct {
  farthest_job *sampling;
  kd_gauge gauge;
  uint64_t pair_work;
  uint64_t scored;
  uint32_t cloud;
  uint32_t end_cloud;
  uint32_t picked;
  farthest_point pick; // the latest
  farthest_point next; // the root's farthest point
  double embedded_pick[MAX_AXES];
  bool lowers_keys; // false for a pick that is not finite, whose distances are infinite or NaN
  uint32_t depth;
  visit stack[2 * MAX_DEPTH];
  ALIGNED char metric_scratch[];
} cloud_task;

static const farthest_point nothing = {.key = -INFINITY, .entry = NO_ENTRY};

INLINE bool is_farther(farthest_point a, farthest_point b) {
  return a.key > b.key || (a.key == b.key && a.entry < b.entry);
}

INLINE farthest_point *farthest_of(cloud_task *task, kd_node node) {
  return node.number == ROOT_NODE ? &task->next : &task->sampling->farthest[node.number];
}

INLINE const void *row_of(const farthest_job *sampling, uint32_t entry) {
  return sampling->request.rows->data +
         (size_t)slot_of(&sampling->build, entry) * sampling->metric.row_bytes;
}

static bool row_has_nan(const sd_metric *metric, const void *row) {
  bool found = false;
  for (uint32_t i = 0; i < metric->width; i++) found |= isnan(value_at(metric->dtype, row, i));
  return found;
}

INLINE double limit_of_key(const cloud_task *task, double key) {
  const farthest_job *sampling = task->sampling;
  if (key <= (sampling->metric.traits->may_be_negative ? -INFINITY : 0)) return -INFINITY;
  return sampling->build.tree.axes ? sd_limit_of_distance(&task->gauge, key) : INFINITY;
}

// The distances from the pick to the points at some positions of one leaf.
static void measure(cloud_task *task, const uint32_t *positions, uint32_t count, void *out) {
  const farthest_job *sampling = task->sampling;
  const sd_metric *metric = &sampling->metric;
  const kd_tree *tree = &sampling->build.tree;
  const void *pick = row_of(sampling, task->pick.entry);
  const void *picks[LEAF_POINTS + 3];
  const bool on_sphere = tree->axes && task->gauge.embedding.sphere_radius;
  space_pointers(picks, on_sphere ? task->embedded_pick : pick, 0, count);
  task->scored += count;
  if (tree->axes) {
    const kd_pairs pairs = {.tree = tree, .queries = picks, .positions = positions, .count = count};
    sd_measure_in_tree(metric, pairs, out, task->metric_scratch);
    return;
  }
  const void *rows[LEAF_POINTS];
  for (uint32_t i = 0; i < count; i++) rows[i] = row_of(sampling, positions[i]);
  sd_pair_distances(metric, picks, rows, count, out, task->metric_scratch);
}

// Scores the pick against the points of a leaf whose bits are set, and lowers their keys.
static void lower_keys(cloud_task *task, kd_node leaf, uint32_t bits) {
  const farthest_job *sampling = task->sampling;
  const sd_metric *metric = &sampling->metric;
  uint32_t positions[LEAF_POINTS];
  uint32_t count = 0;
  for (; bits; bits &= bits - 1) positions[count++] = leaf.first + (uint32_t)__builtin_ctz(bits);
  ALIGNED double distances[LEAF_POINTS];
  measure(task, positions, count, distances);
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t position = positions[i];
    const kd_tag tag = sampling->build.tree.tags[position];
    double key = key_of(metric, value_at(metric->dtype, distances, i));
    // A point with a NaN is picked last. As a pick, it changes nothing.
    if (RARELY(tag.index == NAN_ROW ||
               (isnan(key) && row_has_nan(metric, row_of(sampling, tag.entry)))))
      key = -INFINITY;
    if (!(key < sampling->keys[position])) continue;
    sampling->keys[position] = key;
    sampling->limits[position] = limit_of_key(task, key);
  }
}

// The first pick visits every leaf, and so sets them all up.
static void set_up_leaf(cloud_task *task, kd_node leaf) {
  const farthest_job *sampling = task->sampling;
  for (uint32_t position = leaf.first; holds(leaf, position); position++) {
    sampling->keys[position] = sampling->limits[position] = INFINITY;
    if (sampling->build.tree.tags[position].entry == task->pick.entry)
      task->pick.position = position;
  }
}

static void update_leaf(cloud_task *task, kd_node leaf) {
  const farthest_job *sampling = task->sampling;
  const kd_tree *tree = &sampling->build.tree;
  farthest_point *farthest = farthest_of(task, leaf);
  if (task->picked == 1) set_up_leaf(task, leaf);
  if (holds(leaf, task->pick.position)) {
    sampling->keys[task->pick.position] = NAN;
    sampling->limits[task->pick.position] = -INFINITY;
  }
  ALIGNED double reduced[LEAF_POINTS];
  if (tree->axes) {
    sd_reduce_leaf(&task->gauge, tree, leaf.first, task->embedded_pick, reduced);
  } else {
    fill(reduced, 0, LEAF_POINTS);
  }
  const uint32_t bits = within_limits(leaf, reduced, sampling->limits + leaf.first, 1);
  if (bits) lower_keys(task, leaf, bits);
  if (task->picked > 1 && sampling->keys[farthest->position] == farthest->key) return;
  farthest_point best = nothing;
  best.position = leaf.first;
  for (uint32_t position = leaf.first; holds(leaf, position); position++) {
    const farthest_point point = {
        .key = sampling->keys[position], .entry = tree->tags[position].entry, .position = position};
    if (is_farther(point, best)) best = point;
  }
  *farthest = best;
}

// Leaves on the stack the children that the pick may change, and under them the node itself.
static void enter_children(cloud_task *task, kd_node node) {
  const farthest_job *sampling = task->sampling;
  const kd_tree *tree = &sampling->build.tree;
  const vec reduced =
      tree->axes ? reduce_boxes(&task->gauge, task->gauge.norm, tree, node, task->embedded_pick)
                 : splat(0);
  task->stack[task->depth++] = (visit){.node = node, .returning = true};
  for (uint32_t side = 2; side-- > 0;) {
    const kd_node child = child_of(node, side);
    if (task->picked == 1 || holds(child, task->pick.position) ||
        (task->lowers_keys &&
         !(reduced[side] > sampling->limits[farthest_of(task, child)->position])))
      task->stack[task->depth++] = (visit){.node = child};
  }
}

static void visit_node(cloud_task *task) {
  const visit top = task->stack[--task->depth];
  if (top.returning) {
    const farthest_point *children = farthest_of(task, child_of(top.node, false));
    *farthest_of(task, top.node) = children[is_farther(children[1], children[0])];
  } else if (is_leaf(top.node)) {
    update_leaf(task, top.node);
  } else {
    enter_children(task, top.node);
  }
}

// Writes the cloud's next pick, or some of the -1s that follow its last. Returns how many it wrote.
static uint32_t pick_next(cloud_task *task) {
  const farthest_job *sampling = task->sampling;
  const sd_farthest_request *request = &sampling->request;
  const kd_node root = root_of(&sampling->build, task->cloud);
  int32_t *out = request->picks + (size_t)task->cloud * request->count + task->picked;
  if (task->picked >= root.count) {
    const uint32_t count = part_size(request->count, task->picked, FILL_PICKS);
    fill_bytes(out, (vec)splat_int(-1), count * sizeof(int32_t));
    return count;
  }
  task->pick = task->picked
                   ? task->next
                   : (farthest_point){.entry = root.first + request->start, .position = NO_ENTRY};
  const sd_row_range row = {.matrix = row_of(sampling, task->pick.entry), .count = 1};
  *out = sd_index_of(&sampling->points, slot_of(&sampling->build, task->pick.entry));
  if (task->picked + 1 == request->count) return 1;
  if (sampling->build.tree.axes) sd_embed_rows(&sampling->metric, row, task->embedded_pick);
  task->lowers_keys = true;
  for (uint32_t axis = 0; axis < sampling->build.tree.axes; axis++)
    task->lowers_keys &= isfinite(task->embedded_pick[axis]);
  task->stack[task->depth++] = (visit){.node = root};
  return 1;
}

static bool sample_clouds(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  farthest_job *sampling = (farthest_job *)job;
  cloud_task *task = scratch;
  if (step == 0) {
    task->sampling = sampling;
    if (sampling->build.tree.axes) task->gauge = sd_kd_gauge_of(&sampling->metric);
    task->pair_work = sd_pair_work(&sampling->metric) + 32;
    task->cloud = number * sampling->task_clouds;
    task->end_cloud =
        task->cloud + part_size(sampling->request.clouds, task->cloud, sampling->task_clouds);
    task->picked = task->depth = 0;
  }
  task->scored = 0;
  for (uint64_t work = 0;
       task->cloud < task->end_cloud && work + task->scored * task->pair_work < STEP_WORK;
       work += NODE_WORK) {
    if (task->depth) {
      visit_node(task);
    } else if (task->picked < sampling->request.count) {
      const uint32_t written = pick_next(task);
      task->picked += written;
      work += written * 4ULL;
    } else {
      task->cloud++;
      task->picked = 0;
    }
  }
  job->outcome += task->scored;
  return task->cloud == task->end_cloud;
}

static bool build_tree(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  return sd_kd_build_step(job, &((farthest_job *)job)->build, task, step, scratch);
}

static void lay_out(sd_job *job, sd_arena *workspace) {
  farthest_job *sampling = (farthest_job *)job;
  kd_tree *tree = &sampling->build.tree;
  carve_tree(tree, workspace);
  sampling->keys = sampling->build.spare = sd_carve(workspace, tree->count * 8ULL);
  sampling->limits = sd_carve(workspace, column_pitch(tree) * 8ULL);
  sampling->farthest = sd_carve(workspace, node_numbers(tree) * sizeof(farthest_point));
}

void sd_plan_farthest(sd_job *job, const sd_farthest_request *request) {
  farthest_job *sampling = (farthest_job *)job;
  sd_job_init(job, sizeof(farthest_job));
  sampling->request = *request;
  sampling->metric = sd_metric_of(&request->space);
  sampling->points = (sd_points){
      .count = request->row_count, .matrix = request->rows, .indices = request->indices};
  const uint32_t axes = min32(request->count, request->row_count) >= LEAST_PRUNED_PICKS
                            ? sd_kd_axes(&sampling->metric)
                            : 0;
  sampling->build = (kd_build){.tree = {.axes = axes, .count = request->row_count},
                               .members = {.points = &sampling->points,
                                           .slots = request->order,
                                           .offsets = request->offsets,
                                           .groups = request->clouds},
                               .metric = &sampling->metric};
  job->scratch_bytes = sizeof(cloud_task) + sd_metric_scratch_bytes(&sampling->metric);
  sd_add_kd_build(job, &sampling->build, build_tree);

  // With a tree, the picks together cost about as much as this many passes.
  const uint32_t passes = min32(request->count, axes ? 8 * axes : request->row_count);
  const uint64_t work =
      (uint64_t)request->row_count * passes * (sd_pair_work(&sampling->metric) + 32) +
      (uint64_t)request->clouds * (request->count + NODE_WORK);
  const uint32_t tasks = clamp32(work / STEP_WORK, 1, request->clouds);
  sampling->task_clouds = ceil_div(request->clouds, tasks);
  sd_job_add_phase(job, sample_clouds, ceil_div(request->clouds, sampling->task_clouds),
                   work / STEP_WORK);
  sd_job_set_layout(job, lay_out);
}
