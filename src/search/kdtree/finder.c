// Searching by k-d trees: when it pays, what is built first, and the tasks that answer the queries.
#include "search/kdtree/finder.h"

#include "distance/pairs.h"
#include "search/kdtree/build.h"
#include "search/kdtree/lasting.h"
#include "search/kdtree/walk.h"

enum { QUERY_BLOCK = MAX_SHORTLISTS, LEAST_ORDERED = 1 << 13 };

typedef struct {
  const kd_forest *forest; // the set's trees, or NULL if `points` is built for this search
  kd_build points;
  // Queries that lie close together take the same branches and find the same leaves in the cache,
  // so many are answered in the order of a tree: `points` if they are the points, else `queries`.
  const kd_build *order;
  kd_build queries;
  sd_points query_points;
  sd_source query_source;
  uint32_t task_queries;
} kd_plan;
_Static_assert(sizeof(kd_plan) <= FINDER_STATE_BYTES, "the plan fits the job");

INLINE kd_plan *plan_of(sd_search_job *search) { return (kd_plan *)search->finder_state; }

// ---- Costs ----

// Fitted to points that fill all their axes evenly. Most data has fewer dimensions, and costs less.
static double query_work(const sd_metric *metric, double points, uint32_t k) {
  enum { QUERY_WORK = 2000, RANKED_HIT_WORK = 400, HIT_WORK = 1200 };
  const sd_embedding embedding = sd_embedding_of(metric);
  const double growth = embedding.p == INFINITY ? 1.44 : (embedding.p == 2 ? 1.57 : 1.87);
  // A radius is taken to hold about a leaf of points.
  double visited = LEAF_POINTS * (1 + 0.65 * sqrt(k ? k : LEAF_POINTS));
  for (uint32_t axis = 0; axis < embedding.axes; axis++) visited *= growth;
  return QUERY_WORK + (visited < points ? visited : points) * (10 + 3 * embedding.axes) +
         (double)k * (k <= MAX_RANKED ? RANKED_HIT_WORK : HIT_WORK);
}

bool sd_lasting_tree_pays(const sd_metric_space *space, uint32_t points, uint32_t k) {
  const sd_metric metric = sd_metric_of(space);
  return sd_kd_axes(&metric) && query_work(&metric, points, k < points ? k : 0) <
                                    (double)points * (double)sd_tile_work(&metric);
}

// With room to spare for the tasks.
static double tree_bytes(const sd_metric *metric, uint32_t points) {
  return (1 << 16) + points * (20.0 + 10 * sd_embedding_of(metric).axes);
}

static double own_tree_cost(const sd_search_job *search) {
  const sd_metric *metric = &search->metric;
  const sd_source *matrix = search->request.points.matrix;
  if (!sd_kd_axes(metric) || search->request.query_count == 1) return INFINITY;
  // A set is searched whole only by the trees that it keeps.
  if (matrix ? matrix->stream != 0 : !search->request.filter.slots) return INFINITY;
  if (tree_bytes(metric, search->candidates) > search->request.spare_bytes) return INFINITY;
  const double points = search->compared_points;
  return sd_kd_build_work(sd_embedding_of(metric).axes, search->candidates, points) +
         search->request.query_count * query_work(metric, points, search->kept);
}

static double forest_cost(const sd_search_job *search) {
  const sd_points *points = &search->request.points;
  if (search->request.filter.slots) return INFINITY;
  const sd_walk newcomers = sd_walk_list(points, 0);
  return search->request.query_count *
         (query_work(&search->metric, search->candidates, search->kept) +
          (double)sd_walk_length(points, &newcomers) * (double)sd_pair_work(&search->metric));
}

// ---- Answering queries ----

typedef struct {
  sd_scorer scorer;
  void *room;
  uint32_t next; // positions in the order of queries
  uint32_t end;
  bool answering; // whether the query before `next` is unfinished
  uint32_t numbers[QUERY_BLOCK];
  double embedded[QUERY_BLOCK * MAX_AXES];
  float narrowed[QUERY_BLOCK * MAX_AXES];
  // Oldest first: it is the largest, and its neighbours prune the others best.
  sd_lasting_tree *trees[SD_KD_MAX_TREES];
  uint32_t tree_count;
  uint32_t trees_entered;
  sd_walk newcomers;
  kd_walk walk;
} query_task;

static void carve_task(sd_search_job *search, sd_arena *scratch) {
  query_task *task = sd_carve(scratch, sizeof(query_task));
  sd_scorer measured;
  sd_carve_scorer(search, task ? &task->scorer : &measured, scratch);
  void *room = sd_carve(scratch, sd_candidates_bytes(search));
  if (task) task->room = room;
}

static void begin_task(sd_search_job *search, uint32_t number, query_task *task) {
  const kd_plan *plan = plan_of(search);
  carve_task(search, &(sd_arena){.base = (char *)task});
  task->next = number * plan->task_queries;
  task->end = task->next + part_size(search->request.query_count, task->next, plan->task_queries);
  task->answering = false;
  task->tree_count = 0;
  sd_lasting_tree *newest = plan->forest ? plan->forest->newest : NULL;
  for (sd_lasting_tree *tree = newest; tree; tree = tree->older) task->tree_count++;
  uint32_t place = task->tree_count;
  for (sd_lasting_tree *tree = newest; tree; tree = tree->older) task->trees[--place] = tree;
  sd_init_walk(&task->walk, &task->scorer);
}

// The next block of queries. Those that a tree orders are embedded already, and lie together there.
static void load_queries(sd_search_job *search, query_task *task) {
  const kd_build *order = plan_of(search)->order;
  const uint32_t axes = task->walk.gauge.embedding.axes;
  const uint32_t count = part_size(task->end, task->next, QUERY_BLOCK);
  const sd_row_range rows = {.matrix = search->request.queries,
                             .list = search->request.filter.query_order,
                             .first = task->next,
                             .count = count};
  if (!order) {
    for (uint32_t i = 0; i < count; i++) task->numbers[i] = row_number(rows, i);
    sd_embed_rows(&search->metric, rows, task->embedded);
  }
  for (uint32_t i = 0; order && i < count; i++) {
    const kd_tag tag = order->tree.tags[task->next + i];
    task->numbers[i] = slot_of(order, tag.entry);
    if (search->pool.order) search->pool.order[task->next + i] = task->numbers[i];
    for (uint32_t axis = 0; axis < axes; axis++) {
      task->embedded[i * axes + axis] =
          tag.index == NAN_ROW ? NAN : column_of(&order->tree, axis)[task->next + i];
    }
  }
  for (uint32_t i = 0; task->walk.gauge.narrows && i < count * axes; i++)
    task->narrowed[i] = (float)task->embedded[i];
}

// A query that is its own first neighbour goes before its equals, which no tree knows.
static void offer_own_point(sd_search_job *search, kd_walk *walk) {
  sd_hit own = {.index = walk->found.own_index};
  const sd_row_range row = {.matrix = query_row(search, walk->found.query), .count = 1};
  sd_score_rows(walk->scorer, walk->found.query, row, &own);
  sd_offer_scored(walk->scorer, &walk->found, &own, 1);
}

static void begin_query(sd_search_job *search, query_task *task) {
  const kd_plan *plan = plan_of(search);
  kd_walk *walk = &task->walk;
  const uint32_t place = task->next % QUERY_BLOCK;
  if (place == 0) load_queries(search, task);
  task->next++;
  task->answering = true;
  task->trees_entered = 0;
  sd_begin_candidates(search, &walk->found, task->numbers[place], task->room);
  if (search->request.self == SD_SELF_FIRST) offer_own_point(search, walk);
  const double *embedded = task->embedded + place * walk->gauge.embedding.axes;
  const void *narrowed = task->narrowed + place * walk->gauge.embedding.axes;
  begin_walk(walk,
             (kd_query){.embedded = embedded, .paired = walk->gauge.narrows ? narrowed : embedded});
  if (plan->forest) {
    task->newcomers = sd_walk_list(&search->request.points, 0);
  } else {
    enter_tree(walk, &plan->points.tree, root_of(&plan->points, (uint32_t)walk->found.group),
               (kd_removals){0});
  }
}

static void scan_newcomers(sd_search_job *search, query_task *task) {
  const sd_points *points = &search->request.points;
  kd_walk *walk = &task->walk;
  const sd_span span = sd_walk_next(points, &task->newcomers, LEAF_POINTS);
  ALIGNED double buffer[LEAF_POINTS * MAX_AXES];
  sd_hit hits[LEAF_POINTS];
  sd_score_rows(&task->scorer, walk->found.query,
                sd_fetch_points(&search->job, &search->metric, points, span, buffer), hits);
  uint32_t count = 0;
  for (uint32_t i = 0; i < span.count; i++) {
    hits[count] = (sd_hit){.key = hits[i].key, .index = sd_index_of(points, slot_at(span, i))};
    count += hits[count].index != walk->found.own_index;
  }
  sd_offer_scored(&task->scorer, &walk->found, hits, count);
  walk->work += span.count * sd_pair_work(&search->metric);
}

// Enters the forest's next tree, or scans some of the points that no tree has. Says whether there
// was any of that left to do.
static bool go_on_in_forest(sd_search_job *search, const kd_forest *forest, query_task *task) {
  kd_walk *walk = &task->walk;
  if (walk->removed) task->trees[task->trees_entered - 1]->removed_visits += walk->removed;
  walk->removed = 0;
  if (task->trees_entered < task->tree_count) {
    const sd_lasting_tree *lasting = task->trees[task->trees_entered++];
    const bool has_removals = lasting->first_removal <= forest->version;
    enter_tree(walk, &lasting->tree, (kd_node){.count = lasting->tree.count},
               (kd_removals){.versions = has_removals ? lasting->removed_at : NULL,
                             .version = forest->version});
    return true;
  }
  if (sd_walk_is_over(&task->newcomers)) return false;
  scan_newcomers(search, task);
  return true;
}

static bool answer_queries(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_search_job *search = (sd_search_job *)job;
  const kd_forest *forest = plan_of(search)->forest;
  query_task *task = scratch;
  kd_walk *walk = &task->walk;
  if (step == 0) begin_task(search, number, task);
  for (const uint64_t until = walk->work + STEP_WORK; walk->work < until;) {
    if (!task->answering) {
      if (task->next == task->end) {
        job->outcome += task->scorer.scored;
        return true;
      }
      begin_query(search, task);
    }
    if (walk->depth) sd_continue_walk(walk, until);
    if (walk->depth || (forest && go_on_in_forest(search, forest, task))) continue;
    walk->work += 1000 + (search->request.offsets ? 0 : search->request.k * 16ULL);
    sd_finish_walk(walk);
    if (task->next % QUERY_BLOCK == 0 || task->next == task->end)
      sd_finish_shortlists(&task->scorer, &walk->finished);
    task->answering = false;
  }
  return false;
}

// ---- Planning ----

static bool build_points(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  return sd_kd_build_step(job, &plan_of((sd_search_job *)job)->points, task, step, scratch);
}

static bool build_queries(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  return sd_kd_build_step(job, &plan_of((sd_search_job *)job)->queries, task, step, scratch);
}

static void plan_order(sd_search_job *search) {
  const sd_search_request *request = &search->request;
  kd_plan *plan = plan_of(search);
  const uint32_t count = request->query_count;
  const sd_source *matrix = request->points.matrix;
  const double bytes = tree_bytes(&search->metric, plan->points.tree.count + count);
  if (matrix && matrix->data == request->queries && request->points.count == count &&
      search->candidates == count) {
    plan->order = &plan->points;
  } else if (min32(count, search->candidates) >= LEAST_ORDERED && !request->filter.query_order &&
             bytes <= request->spare_bytes) {
    plan->query_source = (sd_source){.data = request->queries,
                                     .dtype = search->metric.stored,
                                     .length = (uint64_t)count * search->metric.width};
    plan->query_points = (sd_points){.count = count, .matrix = &plan->query_source};
    plan->queries =
        (kd_build){.tree = {.axes = sd_embedding_of(&search->metric).axes, .count = count},
                   .members.points = &plan->query_points,
                   .metric = &search->metric};
    sd_add_kd_build(&search->job, &plan->queries, build_queries);
    plan->order = &plan->queries;
  }
}

static void plan_queries(sd_search_job *search) {
  const uint32_t count = search->request.query_count;
  const double each = query_work(&search->metric, search->compared_points, search->kept);
  plan_order(search);
  sd_arena scratch = {0};
  carve_task(search, &scratch);
  search->job.scratch_bytes = max64(search->job.scratch_bytes, scratch.used);
  const uint32_t task_queries = round_up(1 + (uint32_t)(STEP_WORK / each), QUERY_BLOCK);
  plan_of(search)->task_queries = task_queries;
  sd_job_add_phase(&search->job, answer_queries, ceil_div(count, task_queries),
                   (uint64_t)(count * each / STEP_WORK));
}

static void plan_own_tree(sd_search_job *search) {
  const sd_search_filter *filter = &search->request.filter;
  kd_plan *plan = plan_of(search);
  *plan = (kd_plan){.points = {.tree = {.axes = sd_embedding_of(&search->metric).axes,
                                        .count = search->candidates},
                               .members = {.points = &search->request.points,
                                           .slots = filter->slots,
                                           .offsets = filter->query_groups ? filter->offsets : NULL,
                                           .groups = filter->groups},
                               .metric = &search->metric}};
  sd_add_kd_build(&search->job, &plan->points, build_points);
  plan_queries(search);
}

static void plan_forest(sd_search_job *search) {
  *plan_of(search) = (kd_plan){.forest = (const kd_forest *)search->request.index};
  plan_queries(search);
}

static void carve_trees(sd_search_job *search, sd_arena *workspace) {
  kd_plan *plan = plan_of(search);
  if (!plan->forest) carve_tree(&plan->points.tree, workspace);
  if (plan->order == &plan->queries) carve_tree(&plan->queries.tree, workspace);
  if (plan->order && search->request.offsets)
    search->pool.order = sd_carve(workspace, search->request.query_count * 4ULL);
  // The two are built one after the other.
  const uint64_t most = max32(plan->points.tree.count, plan->queries.tree.count);
  plan->points.spare = plan->queries.spare = sd_carve(workspace, most * sizeof(double));
}

const sd_finder sd_kd_tree_finder = {
    .method = SD_KD_TREE, .cost = own_tree_cost, .plan = plan_own_tree, .carve = carve_trees};
const sd_finder sd_forest_finder = {
    .method = SD_KD_TREE, .cost = forest_cost, .plan = plan_forest, .carve = carve_trees};
