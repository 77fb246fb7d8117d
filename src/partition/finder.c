// The finder that scans only each query's nearest clusters. A task ranks the clusters for many
// queries, and then goes list by list, so that the queries that probe a list share its codes.
#define SD_BITS 32
#include "distance/pairs.h"
#include "partition/partitions.h"
#include "search/scanner.h"

enum { MAX_TASK_QUERIES = 1024, TASK_STATE_BYTES = 8 << 20, WORD_BITS = 32 };

typedef struct {
  uint32_t probes;
  uint32_t points; // about how many a query meets
} probe_plan;

typedef enum {
  RANK,
  NEAREST, // each query's own cluster comes first, as it gives a tight bound
  PROBED,
  REST, // all other lists, for the queries that have not found k points
  FINISH,
} stage;

typedef struct {
  sd_scanner scanner;
  sd_ranking ranking;
  // Bit matrices, [list][word]: which queries scan each list now, and which do so as PROBED.
  uint32_t *nearest;
  uint32_t *probed;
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

static void carve_task(sd_search_job *search, probe_task *task, sd_arena *scratch) {
  sd_carve(scratch, sizeof(probe_task));
  sd_carve_scanner(search, &task->scanner, scratch);
  task->ranking = sd_carve_ranking(partitions_of(search), scratch);
  task->words = ceil_div(search->scan.queries, WORD_BITS);
  task->nearest = sd_carve(scratch, list_count(search) * task->words * sizeof(uint32_t));
  task->probed = sd_carve(scratch, list_count(search) * task->words * sizeof(uint32_t));
  task->members = sd_carve(scratch, search->scan.queries * sizeof(uint16_t));
}

static void begin_task(sd_search_job *search, probe_task *task, uint32_t number) {
  carve_task(search, task, &(sd_arena){.base = (char *)task});
  zero_bytes(task->nearest, list_count(search) * task->words * sizeof(uint32_t));
  zero_bytes(task->probed, list_count(search) * task->words * sizeof(uint32_t));
  task->stage = RANK;
  task->next = 0;
  task->points = (sd_walk){0};
  task->waiting.count = 0;
  const uint32_t first = number * search->scan.queries;
  const sd_row_range queries = {
      .matrix = search->request.queries,
      .first = first,
      .count = part_size(search->request.query_count, first, search->scan.queries)};
  sd_scanner_begin(&task->scanner, queries, plan_of(search)->points);
}

static void mark_probes(const sd_search_job *search, probe_task *task, uint32_t query,
                        const float *keys) {
  const uint32_t clusters = partitions_of(search)->clusters;
  const sd_probe_keys found = sd_find_probe_keys(keys, clusters, plan_of(search)->probes);
  const uint32_t word = query / WORD_BITS;
  const uint32_t bit = 1U << query % WORD_BITS;
  task->probed[word] |= bit; // list 0 has the points that are in no cluster
  for (uint32_t first = 0; first < clusters; first += CODE_ROWS) {
    uint32_t beyond = 0;
    UNROLLED_FOR (uint32_t i = 0; i < CODE_ROWS; i += LANES)
      beyond |= lane_bits(load(keys + first + i) > found.limit) << i;
    const uint32_t all = (1U << part_size(clusters, first, CODE_ROWS)) - 1;
    for (uint32_t within = ~beyond & all; within; within &= within - 1) {
      const uint32_t c = first + (uint32_t)__builtin_ctz(within);
      (keys[c] == found.least ? task->nearest : task->probed)[(c + 1) * task->words + word] |= bit;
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
  const uint32_t *matrix = task->stage == PROBED ? task->probed : task->nearest;
  const uint32_t end = list_count(search) * task->words;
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

// Rewrites `nearest` as the lists of the stage REST. Returns whether there are any.
static bool mark_rest(const sd_search_job *search, probe_task *task) {
  uint32_t wanting[MAX_TASK_QUERIES / WORD_BITS] = {0};
  bool any_wanting = false;
  for (uint32_t q = 0; q < task->scanner.queries.count; q++) {
    if (task->scanner.found[q].bound < INFINITY) continue;
    wanting[q / WORD_BITS] |= 1U << q % WORD_BITS;
    any_wanting = true;
  }
  for (uint32_t at = 0; any_wanting && at < list_count(search) * task->words; at++)
    task->nearest[at] = wanting[at % task->words] & ~(task->nearest[at] | task->probed[at]);
  return any_wanting;
}

static void end_stage(const sd_search_job *search, probe_task *task) {
  task->stage = task->stage == PROBED && !mark_rest(search, task) ? FINISH : task->stage + 1;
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
    } else if (task->stage != RANK && task->stage != FINISH) {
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
  const uint32_t sharing =
      max32(1, min32(queries, MAX_TASK_QUERIES) * plan->probes / partitions_of(search)->clusters);
  const sd_search_method kernel = sd_choose_scan(search, plan->points, false).kernel;
  return (double)queries * (double)(rank_work(search) + plan->probes * LIST_WORK +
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
  const uint32_t probes = sd_probes_for(partitions_of(search), search);
  if (probes == clusters) return INFINITY;
  const sd_walk unplaced = sd_walk_list(&request->points, 0);
  const uint64_t placed = request->points.count - sd_walk_length(&request->points, &unplaced);
  *plan_of(search) = (probe_plan){.probes = probes,
                                  .points = request->points.count -
                                            (uint32_t)(placed * (clusters - probes) / clusters)};
  return probe_work(search);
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
