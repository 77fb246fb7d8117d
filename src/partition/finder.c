// The finder that scans only each query's nearest clusters. A task ranks the clusters for many
// queries, and then goes list by list, so that the queries that probe a list share its codes.
#define SD_BITS 32
#include "distance/pairs.h"
#include "partition/partitions.h"
#include "search/scanner.h"

enum { MAX_TASK_QUERIES = 1024, FEW_QUERIES = 4 };
enum { TASK_STATE_BYTES = 8 << 20, WORD_BITS = 32 };

typedef struct {
  sd_reach reach;
  uint32_t points; // about how many a query scans
} probe_plan;

// Nearer lists come first, as they give the tight bounds that rule out most other points.
typedef enum {
  NEAREST,
  NEAR,
  FAR,
  REST, // all other lists, for the queries that have not found k points
  RANK,
  FINISH,
} stage;

typedef struct {
  sd_scanner scanner;
  sd_ranking ranking;
  int32_t *query_order;
  // For each stage before REST, a bit matrix [list][word] of the queries that scan each list.
  uint32_t *marks;
  uint32_t words;
  stage stage;
  uint32_t next; // query, or list
  sd_walk points;
  uint16_t *members; // the queries that scan the present list
  uint32_t member_count;
  sd_members waiting; // for the span that is loaded
} probe_task;

static sd_partitions *partitions_of(const sd_search_job *search) {
  return (sd_partitions *)search->request.index;
}

static probe_plan *plan_of(const sd_search_job *search) {
  return (probe_plan *)search->finder_state;
}

static uint32_t list_count(const sd_search_job *search) {
  return partitions_of(search)->clusters + 1;
}

// ---- A task ----

static uint32_t matrix_words(const sd_search_job *search, const probe_task *task) {
  return list_count(search) * task->words;
}

static void carve_task(sd_search_job *search, probe_task *task, sd_arena *scratch) {
  sd_carve(scratch, sizeof(probe_task));
  sd_carve_scanner(search, &task->scanner, scratch);
  task->ranking = sd_carve_ranking(partitions_of(search), scratch);
  task->words = ceil_div(search->scan.queries, WORD_BITS);
  task->marks = sd_carve(scratch, REST * matrix_words(search, task) * sizeof(uint32_t));
  task->query_order = sd_carve(scratch, search->scan.queries * sizeof(int32_t));
  task->members = sd_carve(scratch, search->scan.queries * sizeof(uint16_t));
}

// Lists some queries in the order in which the same points lie. Those of one cluster then probe
// much the same lists, and score much the same rows.
static void order_own_queries(const sd_search_job *search, sd_row_range *queries, int32_t *order) {
  const sd_search_request *request = &search->request;
  sd_walk walk = sd_walk_all(&request->points);
  for (uint32_t skip = queries->first; skip;)
    skip -= sd_walk_next(&request->points, &walk, skip).count;
  for (uint32_t q = 0; q < queries->count; q++) {
    const int32_t index =
        sd_index_of(&request->points, sd_walk_next(&request->points, &walk, 1).first);
    order[q] = request->query_indices
                   ? (int32_t)sd_position_of(request->query_indices, request->query_count, index)
                   : index;
  }
  sd_prefetch_rows(queries->matrix, search->metric.row_bytes, search->metric.row_bytes, order,
                   queries->count);
  queries->list = order;
  queries->first = 0;
}

static void begin_task(sd_search_job *search, probe_task *task, uint32_t number) {
  carve_task(search, task, &(sd_arena){.base = (char *)task});
  zero_bytes(task->marks, REST * matrix_words(search, task) * sizeof(uint32_t));
  task->stage = RANK;
  task->next = 0;
  task->points = (sd_walk){0};
  task->waiting.count = 0;
  const uint32_t first = number * search->scan.queries;
  sd_row_range queries = {.matrix = search->request.queries,
                          .first = first,
                          .count =
                              part_size(search->request.query_count, first, search->scan.queries)};
  if (search->request.self != SD_SELF_IS_ANY)
    order_own_queries(search, &queries, task->query_order);
  sd_scanner_begin(&task->scanner, queries, plan_of(search)->points);
}

static void mark_probes(const sd_search_job *search, probe_task *task, uint32_t query,
                        const float *keys) {
  const uint32_t clusters = partitions_of(search)->clusters;
  const sd_probe_keys found =
      sd_find_probe_keys(partitions_of(search), keys, plan_of(search)->reach.depth);
  const float halfway = found.least + (found.limit - found.least) * 0.6F;
  const uint32_t pitch = matrix_words(search, task);
  uint32_t *marks = task->marks + query / WORD_BITS;
  const uint32_t bit = 1U << query % WORD_BITS;
  marks[FAR * pitch] |= bit; // list 0 has the points that are in no cluster
  for (uint32_t first = 0; first < clusters; first += CODE_ROWS) {
    const uint32_t all = (1U << part_size(clusters, first, CODE_ROWS)) - 1;
    for (uint32_t within = ~bits_above(keys + first, found.limit) & all; within;
         within &= within - 1) {
      const uint32_t c = first + (uint32_t)__builtin_ctz(within);
      const stage when = (keys[c] > found.least) + (keys[c] > halfway);
      marks[when * pitch + (c + 1) * task->words] |= bit;
    }
  }
}

static uint64_t rank_work(const sd_search_job *search) {
  enum { SELECT_WORK = 32 };
  return partitions_of(search)->clusters *
         (sd_scan_work(search, SD_SCAN_PREFILTER, search->request.query_count) + SELECT_WORK);
}

static uint64_t rank_next(const sd_search_job *search, probe_task *task) {
  sd_row_range queries = task->scanner.queries;
  queries.first += task->next;
  queries.count = part_size(queries.count, task->next, PRODUCT_QUERIES);
  sd_rank_clusters(partitions_of(search), queries, &task->ranking);
  for (uint32_t q = 0; q < queries.count; q++)
    mark_probes(search, task, task->next++, task->ranking.keys + q * task->ranking.pitch);
  return queries.count * rank_work(search);
}

// Starts on the next list that any query is to scan. Returns false if there is none.
static bool open_list(const sd_search_job *search, probe_task *task) {
  const uint32_t end = matrix_words(search, task);
  const uint32_t *matrix = task->marks + task->stage % REST * end;
  uint32_t at = task->next * task->words;
  while (at < end && matrix[at] == 0) at++;
  if (at == end) return false;
  const uint32_t list = at / task->words;
  task->member_count = 0;
  for (uint32_t word = 0; word < task->words; word++) {
    for (uint32_t bits = matrix[list * task->words + word]; bits; bits &= bits - 1)
      task->members[task->member_count++] =
          (uint16_t)(word * WORD_BITS + (uint32_t)__builtin_ctz(bits));
  }
  task->points = sd_walk_list(&search->request.points, list);
  task->next = list + 1;
  return true;
}

// Rewrites the first matrix as that of the stage REST. Returns whether there are any.
static bool mark_rest(const sd_search_job *search, probe_task *task) {
  uint32_t wanting[MAX_TASK_QUERIES / WORD_BITS] = {0};
  bool any_wanting = false;
  for (uint32_t q = 0; q < task->scanner.queries.count; q++) {
    if (task->scanner.found[q].bound < INFINITY) continue;
    wanting[q / WORD_BITS] |= 1U << q % WORD_BITS;
    any_wanting = true;
  }
  const uint32_t pitch = matrix_words(search, task);
  for (uint32_t at = 0; any_wanting && at < pitch; at++) {
    uint32_t *marks = task->marks + at;
    *marks = wanting[at % task->words] &
             ~(marks[NEAREST * pitch] | marks[NEAR * pitch] | marks[FAR * pitch]);
  }
  return any_wanting;
}

static void end_stage(const sd_search_job *search, probe_task *task) {
  const bool is_over = task->stage == REST || (task->stage == FAR && !mark_rest(search, task));
  task->stage = is_over ? FINISH : (task->stage == RANK ? NEAREST : task->stage + 1);
  task->next = 0;
}

static bool probe_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_search_job *search = (sd_search_job *)job;
  probe_task *task = scratch;
  sd_scanner *scanner = &task->scanner;
  if (step == 0) begin_task(search, task, number);
  const uint64_t scored = scanner->scorer.scored;
  const uint64_t pair_work = sd_pair_work(&search->metric);
  for (uint64_t work = 0; work + (scanner->scorer.scored - scored) * pair_work < STEP_WORK;) {
    if (task->waiting.count) {
      work += sd_scanner_compare(scanner, &task->waiting);
    } else if (!sd_walk_is_over(&task->points)) {
      task->waiting = (sd_members){.list = task->members, .count = task->member_count};
      work += sd_scanner_load(scanner, &task->points, task->member_count);
    } else if (task->stage <= REST) {
      if (!open_list(search, task)) end_stage(search, task);
    } else if (task->next < scanner->queries.count) {
      work +=
          task->stage == RANK ? rank_next(search, task) : sd_scanner_finish(scanner, task->next++);
    } else if (task->stage == RANK) {
      end_stage(search, task);
    } else {
      job->outcome += scanner->scorer.scored;
      return true;
    }
  }
  return false;
}

// ---- The plan ----

static double probe_work(const sd_search_job *search) {
  enum { LIST_WORK = 1024, HIT_WORK = 1024 };
  const probe_plan *plan = plan_of(search);
  const uint32_t queries = search->request.query_count;
  const uint32_t sharing = max32(1, min32(queries, MAX_TASK_QUERIES) * plan->reach.probes /
                                        partitions_of(search)->clusters);
  const sd_search_method kernel = sd_choose_scan(search, plan->points, false).kernel;
  return (double)queries * (double)(rank_work(search) + plan->reach.probes * LIST_WORK +
                                    plan->points * sd_scan_work(search, kernel, sharing) +
                                    search->kept * (sd_pair_work(&search->metric) + HIT_WORK));
}

// It leaves its estimate in the job, for plan_probes.
static double probe_cost(const sd_search_job *search) {
  const sd_search_request *request = &search->request;
  const sd_search_filter *filter = &request->filter;
  const bool may_miss = request->recall > 0 && request->recall < 1 && search->kept;
  if (!may_miss || filter->query_groups || (filter->slots && !filter->point_groups))
    return INFINITY;
  const uint32_t clusters = partitions_of(search)->clusters;
  const sd_reach reach = sd_reach_for(partitions_of(search), search);
  if (reach.depth == 0) return INFINITY;
  const sd_walk unplaced = sd_walk_list(&request->points, 0);
  const uint64_t placed = request->points.count - sd_walk_length(&request->points, &unplaced);
  *plan_of(search) = (probe_plan){
      .reach = reach,
      .points = request->points.count - (uint32_t)(placed * (clusters - reach.probes) / clusters)};
  // An exact search can share the points of a few queries among threads, and this cannot. The
  // number of threads must not sway the choice, so it is taken to be two.
  return probe_work(search) * (request->query_count < FEW_QUERIES ? 2 : 1);
}

static void plan_probes(sd_search_job *search) {
  const sd_search_request *request = &search->request;
  sd_plan_scanner(search, plan_of(search)->points, false);
  const uint64_t query_bytes = sd_candidates_bytes(search) + search->metric.row_bytes;
  const uint64_t most =
      min64(TASK_STATE_BYTES / query_bytes, 8 * STEP_WORK / sd_pack_work(&search->metric));
  const uint64_t steps = (uint64_t)(probe_work(search) / STEP_WORK);
  const uint32_t tasks =
      round_up(ceil_div(request->query_count, clamp32(most, 1, MAX_TASK_QUERIES)),
               clamp32(steps / 2, 1, request->threads));
  search->scan.queries = ceil_div(request->query_count, tasks);
  sd_arena measure = {0};
  carve_task(search, &(probe_task){0}, &measure);
  search->job.scratch_bytes = max64(search->job.scratch_bytes, measure.used);
  sd_job_add_phase(&search->job, probe_step, ceil_div(request->query_count, search->scan.queries),
                   steps);
}

const sd_finder sd_partition_finder = {
    .method = SD_PARTITIONS, .cost = probe_cost, .plan = plan_probes};
