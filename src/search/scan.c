// The finder that compares each query with every point that its filter allows. A task takes some
// queries, those of one batch at a time; when queries are few, several tasks share their points.
#include "distance/pairs.h"
#include "search/scanner.h"

enum { MAX_TASK_QUERIES = 256, TASK_STATE_BYTES = 4 << 20 };

typedef struct {
  sd_scanner scanner;
  uint32_t split;
  uint32_t next_query; // positions in the order of queries
  uint32_t end_query;
  sd_walk points;        // that the present batch has still to scan
  sd_members waiting;    // for the span that is loaded
  sd_members unfinished; // of the batch
} scan_task;

// Whether to walk the filter's list. Where the points are prepared or streamed, it is cheaper to
// walk them all and leave some out, unless few are wanted.
static bool walks_list(const sd_search_job *search) {
  const sd_search_filter *filter = &search->request.filter;
  const sd_points *points = &search->request.points;
  if (!filter->slots) return false;
  if (filter->query_groups || !filter->point_groups) return true;
  if (!points->matrix && points->format.prepared == SD_PREPARED_CODES) {
    // What it costs to fetch a listed row, and to read a point's codes, counted in comparisons.
    enum { FETCH_QUERIES = 96, READ_QUERIES = 4 };
    const uint64_t queries = min32(search->request.query_count, MAX_TASK_QUERIES);
    return filter->count * (queries + FETCH_QUERIES) < points->count * (queries + READ_QUERIES);
  }
  const bool cheap_to_walk =
      points->matrix ? points->matrix->stream : points->format.prepared != SD_PREPARED_NOTHING;
  return filter->count < points->count && (!cheap_to_walk || filter->count <= points->count / 4);
}

static uint32_t walked_points(const sd_search_job *search) {
  return walks_list(search) ? search->candidates : search->request.points.count;
}

static uint64_t total_work(const sd_search_job *search, sd_search_method kernel) {
  enum { HIT_WORK = 1024 };
  const uint32_t queries = search->request.query_count;
  const uint64_t points =
      walks_list(search) ? search->compared_points : search->request.points.count;
  const double each = (double)(points * sd_scan_work(search, kernel, queries) +
                               search->kept * (sd_pair_work(&search->metric) + HIT_WORK));
  return queries * each < 0x1p62 ? (uint64_t)(queries * each) : 1ULL << 62;
}

double sd_scan_cost(const sd_search_job *search) {
  const sd_scan_plan plan = sd_choose_scan(search, walked_points(search), walks_list(search));
  return (double)total_work(search, plan.kernel);
}

// ---- A task ----

// This task's share of the points of a group.
static sd_walk share_of_points(const sd_search_job *search, int32_t group, uint32_t split) {
  const sd_search_filter *filter = &search->request.filter;
  sd_walk walk = sd_walk_all(&search->request.points);
  if (search->scan.listed) {
    const uint32_t first = (uint32_t)filter->offsets[group];
    walk = (sd_walk){.rest = {filter->slots, first, (uint32_t)filter->offsets[group + 1] - first}};
  }
  const uint32_t share = round_up(ceil_div(walk.rest.count, search->splits), CODE_ROWS);
  take_slots(&walk.rest, split * share);
  const uint64_t blocks = walk.end_block;
  return (sd_walk){.rest = take_slots(&walk.rest, share),
                   .block = (uint32_t)(blocks * split / search->splits),
                   .end_block = (uint32_t)(blocks * (split + 1) / search->splits)};
}

// Moves on to the task's next queries that share a batch.
static uint64_t begin_batch(const sd_search_job *search, scan_task *task) {
  const sd_search_request *request = &search->request;
  const int32_t *groups = request->filter.query_groups;
  sd_row_range queries = {.matrix = request->queries,
                          .list = request->filter.query_order,
                          .first = task->next_query,
                          .count = task->end_query - task->next_query};
  const int32_t group = groups ? groups[row_number(queries, 0)] : 0;
  if (groups) {
    uint32_t count = 1;
    while (count < queries.count && groups[row_number(queries, count)] == group) count++;
    queries.count = count;
  }
  task->next_query += queries.count;
  task->points = share_of_points(search, group, task->split);
  task->unfinished = (sd_members){.count = queries.count};
  const bool walks_blocks = !search->scan.listed && !request->points.matrix;
  return sd_scanner_begin(&task->scanner, queries,
                          walks_blocks ? request->points.count : task->points.rest.count);
}

static void carve_task(sd_search_job *search, scan_task *task, sd_arena *scratch) {
  sd_carve(scratch, sizeof(scan_task));
  sd_carve_scanner(search, &task->scanner, scratch);
}

static bool scan_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_search_job *search = (sd_search_job *)job;
  scan_task *task = scratch;
  sd_scanner *scanner = &task->scanner;
  if (step == 0) {
    carve_task(search, task, &(sd_arena){scratch, 0});
    const uint32_t first = number / search->splits * search->scan.queries;
    task->split = number % search->splits;
    task->next_query = first;
    task->end_query = first + part_size(search->request.query_count, first, search->scan.queries);
    task->waiting.count = 0;
    begin_batch(search, task);
  }
  const uint64_t scored = scanner->scorer.scored;
  const uint64_t pair_work = sd_pair_work(&search->metric);
  for (uint64_t work = 0; work + (scanner->scorer.scored - scored) * pair_work < STEP_WORK;) {
    if (task->waiting.count) {
      work += sd_scanner_compare(scanner, &task->waiting);
    } else if (!sd_walk_is_over(&task->points)) {
      task->waiting = task->unfinished;
      work += sd_scanner_load(scanner, &task->points, task->waiting.count);
    } else if (task->unfinished.count) {
      task->unfinished.count--;
      work += sd_scanner_finish(scanner, task->unfinished.first++);
    } else if (task->next_query < task->end_query) {
      work += begin_batch(search, task);
    } else {
      job->outcome += scanner->scorer.scored;
      return true;
    }
  }
  return false;
}

// ---- Preparing a matrix. A set has its centre, and its codes or panels, already. ----

static bool find_centre(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_search_job *search = (sd_search_job *)job;
  const sd_quantizer *quantizer = &search->scan.quantizer;
  const sd_points *points = &search->request.points;
  int32_t rows[MAX_CENTRE_SAMPLE];
  const sd_row_range sample = {.matrix = points->matrix->data,
                               .list = rows,
                               .count = centre_sample_size(quantizer, points->count)};
  for (uint32_t i = 0; i < sample.count; i++)
    rows[i] = (int32_t)((uint64_t)i * points->count / sample.count);
  sd_find_centre(quantizer, sample, (void *)quantizer->centre, scratch);
  return true;
}

static bool needs_centre(const sd_search_job *search) {
  return search->request.points.matrix && search->scan.kernel == SD_SCAN_PREFILTER;
}

// With several tasks of queries, it pays to pack the points once for them all.
static bool packs_matrix(const sd_search_job *search) {
  return search->request.points.matrix && !search->scan.listed &&
         search->scan.kernel != SD_SCAN_PAIRS && search->request.query_count > search->scan.queries;
}

static uint64_t packed_bytes(const sd_search_job *search, uint32_t rows) {
  return search->scan.kernel == SD_SCAN_PREFILTER ? codes_bytes(&search->scan.quantizer, rows)
                                                  : panels_bytes(&search->metric, Y_SIDE, rows);
}

static bool pack_matrix(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_search_job *search = (sd_search_job *)job;
  const sd_points *points = &search->request.points;
  const uint32_t each = packed_rows_per_step(&search->metric);
  const sd_row_range rows = {.matrix = points->matrix->data,
                             .first = task * each,
                             .count = part_size(points->count, task * each, each)};
  char *out = search->scan.prepared + packed_bytes(search, rows.first);
  if (search->scan.kernel == SD_SCAN_PREFILTER) {
    sd_quantize_points(&search->scan.quantizer, rows, out, 0, scratch);
  } else {
    sd_pack(&search->metric, Y_SIDE, rows, out, scratch);
  }
  return true;
}

static void carve_scan(sd_search_job *search, sd_arena *workspace) {
  if (needs_centre(search))
    search->scan.quantizer.centre = sd_carve(workspace, search->metric.row_bytes);
  if (packs_matrix(search))
    search->scan.prepared = sd_carve(workspace, packed_bytes(search, search->request.points.count));
}

// ---- The plan ----

// Chooses how many queries a task takes, and how many tasks share their points.
static void split_work(sd_search_job *search, uint64_t work) {
  const sd_search_request *request = &search->request;
  const uint32_t queries = request->query_count;
  const uint64_t room_bytes = sd_candidates_bytes(search);
  uint64_t most =
      min64(MAX_TASK_QUERIES, TASK_STATE_BYTES / (room_bytes + search->metric.row_bytes));
  // With few points, a task of more queries is still short.
  if (!search->scan.tiles)
    most = max64(most, min64(TASK_STATE_BYTES / 16 / room_bytes, STEP_WORK / (work / queries + 1)));
  most = clamp32(min64(most, 8 * STEP_WORK / sd_pack_work(&search->metric)), STRIP_ROWS, INT32_MAX);
  const uint32_t threads = work < 2 * STEP_WORK ? 1 : request->threads;
  uint32_t tasks = ceil_div(queries, most);
  if (queries >= threads * 32) {
    tasks = round_up(tasks, threads);
  } else if (tasks < threads) {
    search->splits = ceil_div(threads, tasks);
  }
  search->scan.queries = min32(queries, round_up(ceil_div(queries, tasks), STRIP_ROWS));
}

static void plan_scan(sd_search_job *search) {
  sd_job *job = &search->job;
  const sd_points *points = &search->request.points;
  sd_plan_scanner(search, walked_points(search), walks_list(search));
  search->scan.in_order = points->matrix || points->table.in_order;
  const uint64_t work = total_work(search, search->scan.kernel);
  split_work(search, work);

  scan_task measured;
  sd_arena scratch = {0};
  carve_task(search, &measured, &scratch);
  job->scratch_bytes = scratch.used;

  if (needs_centre(search)) sd_job_add_phase(job, find_centre, 1, 0);
  if (packs_matrix(search)) {
    const uint32_t tasks = ceil_div(points->count, packed_rows_per_step(&search->metric));
    sd_job_add_phase(job, pack_matrix, tasks, 0);
  }
  const uint32_t query_tasks = ceil_div(search->request.query_count, search->scan.queries);
  sd_job_add_phase(job, scan_step, query_tasks * search->splits, work / STEP_WORK);
}

const sd_finder sd_scan_finder = {
    .method = SD_SCAN_PAIRS, .cost = sd_scan_cost, .plan = plan_scan, .carve = carve_scan};
