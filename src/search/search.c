// The driver of exact search. A task takes some queries, those of one batch at a time, and runs
// them past blocks of points by the cheapest way that is open: screen, tiles or single pairs.
#include "search/search.h"

#include "search/screen.h"

enum { MAX_TASK_QUERIES = 256, QUERY_STATE_BYTES = 4 << 20, LEAST_SCREENED_QUERIES = 16 };

static uint64_t room_bytes(const sd_search_job *search) {
  return (uint64_t)search->room * sizeof(sd_hit) + round_up(search->kept, 2) * sizeof(double);
}

static search_task *carve_task(const sd_search_job *search, sd_arena *scratch) {
  const sd_measure_job *job = &search->measure;
  const uint32_t queries = search->task_queries;
  const uint32_t points = search->block_points;
  search_task *task = sd_carve(scratch, sizeof(search_task));
  search_task carved = {.scorer.duos = sd_carve(scratch, sd_duo_bytes(job))};
  carved.found = sd_carve(scratch, queries * sizeof(sd_candidates));
  carved.rooms = sd_carve(scratch, queries * room_bytes(search));
  carved.strips = sd_carve(scratch, max64(search->tiles ? panels_bytes(job, X_SIDE, queries) : 0,
                                          search->screens ? queries_bytes(job, queries) : 0));
  const uint64_t packed = search->tiles || search->screens ? panels_bytes(job, Y_SIDE, points) : 0;
  carved.block =
      sd_carve(scratch, job->y->stream ? (uint64_t)points * job->row_bytes + READ_SLACK : packed);
  if (task) *task = carved;
  return task;
}

static bool screen_pays(const sd_search_job *search, uint32_t queries, uint32_t points) {
  const bool encoded = search->measure.codes && !search->point_order;
  return points >= 256 + 8 * search->kept && (encoded || queries >= LEAST_SCREENED_QUERIES);
}

static void choose_method(sd_search_job *search, search_task *task) {
  const sd_measure_job *job = &search->measure;
  const uint32_t queries = task->queries.count;
  const uint32_t points = task->end_point - task->point;
  if (search->screens && !search->screen_dropped && screen_pays(search, queries, points)) {
    task->method = BY_SCREEN;
    task->screened = 0;
    task->scored_before = task->scorer.scored;
    sd_encode_queries(job, task->queries, task->strips, task->scorer.duos);
  } else if (search->tiles && has_tiles(job) &&
             sd_tiles_pay(job, queries, points, !search->point_order)) {
    task->method = BY_TILES;
    sd_pack(job, X_SIDE, task->queries, task->strips, task->scorer.duos);
  } else {
    task->method = BY_PAIRS;
  }
}

// Whether so many pairs survive that scoring them costs more than the screen saves.
static bool screen_fails(const sd_search_job *search, const search_task *task) {
  const uint64_t expected = (uint64_t)task->queries.count * search->room * 2;
  return task->scorer.scored - task->scored_before > task->screened / 8 + expected;
}

static double largest_slack(const sd_measure_job *job, const char *panels, uint32_t count) {
  if (job->metric != SD_DOT && job->metric != SD_KL_RAFT && job->metric != SD_MAHALANOBIS) return 0;
  const uint32_t lanes = panel_rows(job, Y_SIDE);
  double largest = 0;
  for (uint32_t i = 0; i < count; i++) {
    const double slack = value_at(job, panels + i / lanes * panel_bytes(job, Y_SIDE),
                                  (job->depth + SLACK) * lanes + i % lanes);
    // A row too large to whiten is never trusted, so it needs none.
    if (slack > largest && (isfinite(slack) || job->metric != SD_MAHALANOBIS)) largest = slack;
  }
  return largest;
}

// Returns the work done.
static uint64_t begin_block(sd_search_job *search, search_task *task) {
  sd_measure_job *job = &search->measure;
  if (task->method == BY_SCREEN && (search->screen_dropped || screen_fails(search, task))) {
    search->screen_dropped = true;
    choose_method(search, task);
  }
  uint32_t most = search->block_points;
  // Codes are at most a quarter the size of the rows. A lone query reads them once, and its
  // products can fill all the rows of a strip.
  if (task->method == BY_SCREEN && job->codes && !search->point_order)
    most = task->queries.count == 1 ? min32(32 * most, STRIP_ROWS * MAX_BLOCK_COLUMNS)
                                    : min32(4 * most, MAX_BLOCK_COLUMNS);
  if (task->method == BY_PAIRS) most = clamp32(STEP_WORK / sd_pair_work(job), 1, most);
  task->points = sd_fetch_y(job, search->point_order, task->point,
                            part_size(task->end_point, task->point, most), task->block);
  if (task->method == BY_PAIRS) return 0;
  const char *whole =
      search->point_order ? NULL : (task->method == BY_SCREEN ? job->codes : job->panels);
  task->packed = task->block;
  if (whole) {
    task->packed = whole + (task->method == BY_SCREEN ? codes_bytes(job, task->point)
                                                      : panels_bytes(job, Y_SIDE, task->point));
  } else if (task->method == BY_SCREEN) {
    sd_encode_points(job, task->points, 0, task->block, task->scorer.duos);
  } else {
    sd_pack(job, Y_SIDE, task->points, task->block, task->scorer.duos);
  }
  if (task->method == BY_TILES)
    task->point_slack = largest_slack(job, task->packed, task->points.count);
  return whole ? 0 : task->points.count * sd_pack_work(job);
}

static uint64_t screen_work(const sd_measure_job *job, uint32_t rows) {
  // A lone query waits for memory.
  return job->width / (rows == 1 ? 1 : 3) + 4;
}

static uint64_t meet_block(sd_search_job *search, search_task *task) {
  const sd_measure_job *job = &search->measure;
  uint64_t work = task->next == 0 ? begin_block(search, task) : 0;
  const uint32_t count = task->points.count;
  const uint32_t most = task->method == BY_PAIRS
                            ? clamp32(STEP_WORK / (count * sd_pair_work(job)), 1,
                                      STRIP_ROWS * MAX_BLOCK_COLUMNS / count)
                            : STRIP_ROWS;
  const uint32_t rows = part_size(task->queries.count, task->next, most);
  switch (task->method) {
  case BY_PAIRS: sd_meet_by_pairs(task, rows); break;
  case BY_TILES:
    sd_meet_by_tiles(task, rows);
    work += rows * count * sd_tile_work(job);
    break;
  case BY_SCREEN: sd_meet_by_screen(task, rows); work += rows * count * screen_work(job, rows);
  }
  task->next += rows;
  if (task->next == task->queries.count) {
    task->next = 0;
    task->point += count;
  }
  return work;
}

// Moves on to the task's next queries that share a batch. Returns the work done.
static uint64_t begin_batch(sd_search_job *search, search_task *task) {
  const sd_measure_job *job = &search->measure;
  sd_row_range *queries = &task->queries;
  queries->first += queries->count;
  queries->count = task->end_query - queries->first;
  int32_t group = 0;
  if (search->query_groups) {
    group = search->query_groups[row_number(*queries, 0)];
    uint32_t count = 1;
    while (count < queries->count && search->query_groups[row_number(*queries, count)] == group)
      count++;
    queries->count = count;
  }
  const uint32_t first = search->point_order ? (uint32_t)search->group_offsets[group] : 0;
  const uint32_t points =
      search->point_order ? (uint32_t)search->group_offsets[group + 1] - first : job->n;
  const uint32_t share = round_up(ceil_div(points, search->splits), CODE_ROWS);
  task->first_point = task->point = first + (uint32_t)min64(points, (uint64_t)task->split * share);
  task->end_point = task->point + part_size(first + points, task->point, share);
  task->next = 0;
  for (uint32_t i = 0; i < queries->count; i++) {
    sd_hit *hits = (sd_hit *)(task->rooms + i * (size_t)room_bytes(search));
    task->found[i] = (sd_candidates){row_number(*queries, i),        0, 0, search->radius, hits,
                                     (double *)(hits + search->room)};
  }
  choose_method(search, task);
  return queries->count * (task->method == BY_PAIRS ? 256 : sd_pack_work(job));
}

static bool search_step(sd_job *base, uint32_t number, uint32_t step, void *scratch) {
  enum { SORT_WORK = 512 };
  sd_search_job *search = (sd_search_job *)base;
  const sd_measure_job *job = &search->measure;
  search_task *task = scratch;
  if (step == 0) {
    carve_task(search, &(sd_arena){scratch, 0});
    const uint32_t first = number / search->splits * search->task_queries;
    task->scorer.search = search;
    task->split = number % search->splits;
    task->end_query = first + part_size(job->m, first, search->task_queries);
    task->queries = (sd_row_range){job->x->data, search->query_order, first, 0};
  }
  const uint64_t scored = task->scorer.scored;
  const uint64_t pair_work = sd_pair_work(job);
  for (uint64_t work = 0; work + (task->scorer.scored - scored) * pair_work < STEP_WORK;) {
    if (task->point < task->end_point) {
      work += meet_block(search, task);
    } else if (task->next < task->queries.count) {
      sd_candidates *found = &task->found[task->next++];
      work += (uint64_t)found->count * SORT_WORK + (search->pooled ? 0 : search->k * 16ULL);
      sd_conclude(&task->scorer, found);
    } else if (task->queries.first + task->queries.count < task->end_query) {
      work += begin_batch(search, task);
    } else {
      base->outcome += task->scorer.scored;
      return true;
    }
  }
  return false;
}

void sd_search(sd_job *job, uint32_t k, double radius, sd_self self, uint32_t threads) {
  sd_search_job *search = (sd_search_job *)job;
  zero_bytes((char *)job + sizeof(sd_measure_job), sizeof(sd_search_job) - sizeof(sd_measure_job));
  search->k = k;
  search->radius = key_of(&search->measure, radius);
  search->self = self;
  search->threads = threads;
  search->candidates = search->measure.n;
  search->groups = 1;
}

void sd_search_among(sd_job *job, const int32_t *point_groups, const int32_t *offsets,
                     const int32_t *point_order, uint32_t candidates, uint32_t groups,
                     const int32_t *query_groups, const int32_t *query_order) {
  sd_search_job *search = (sd_search_job *)job;
  const sd_measure_job *measure = &search->measure;
  // Walking what is already packed, or streaming it, beats gathering rows unless few are left.
  const bool cheap_to_walk = measure->was_prepared || measure->y->stream;
  if (!query_groups &&
      (candidates == measure->n || (cheap_to_walk && candidates > measure->n / 4))) {
    search->point_groups = point_groups;
    return;
  }
  search->group_offsets = offsets;
  search->point_order = point_order;
  search->candidates = candidates;
  search->groups = groups;
  search->query_groups = query_groups;
  search->query_order = query_order;
}

// Chooses how many queries a task takes, and how many tasks share their points.
static void split_work(sd_search_job *search, uint64_t work) {
  const sd_measure_job *job = &search->measure;
  uint64_t most =
      min64(MAX_TASK_QUERIES, QUERY_STATE_BYTES / (room_bytes(search) + job->row_bytes));
  // With few points, a task of more queries is still short.
  if (!search->tiles)
    most = max64(
        most, min64(QUERY_STATE_BYTES / 16 / room_bytes(search), STEP_WORK / (work / job->m + 1)));
  most = clamp32(min64(most, 8 * STEP_WORK / sd_pack_work(job)), STRIP_ROWS, INT32_MAX);
  const uint32_t threads = work < 2 * STEP_WORK || job->y->stream ? 1 : search->threads;
  uint32_t tasks = ceil_div(job->m, most);
  search->splits = 1;
  if (job->m >= threads * 32) {
    tasks = round_up(tasks, threads);
  } else if (tasks < threads) {
    search->splits = ceil_div(threads, tasks);
  }
  search->task_queries = min32(job->m, round_up(ceil_div(job->m, tasks), STRIP_ROWS));
}

static void plan_search(sd_search_job *search) {
  sd_measure_job *job = &search->measure;
  const uint32_t points = search->candidates;
  search->tiles = sd_tiles_pay(job, job->m, points, !search->point_order);
  search->screens = can_screen(job) && !job->y->stream && screen_pays(search, job->m, points);
  search->block_points = sd_block_columns(job);
  const uint64_t room =
      search->kept ? (search->screens ? 3ULL * search->kept + 192 : 2ULL * search->kept + 16) : 256;
  search->room = (uint32_t)min64(room, points + 2ULL);
  const uint64_t each = search->screens ? screen_work(job, job->m)
                                        : (search->tiles ? sd_tile_work(job) : sd_pair_work(job));
  const uint64_t met = points / search->groups;
  const uint64_t work = job->m * (met * each + search->kept * (sd_pair_work(job) + 1024));
  split_work(search, work);
  const uint32_t query_tasks = ceil_div(job->m, search->task_queries);
  const bool packs = query_tasks > 1 && !search->point_order;
  job->needs_centre = search->screens;
  job->packs_codes = packs && search->screens && !job->codes;
  job->packs_panels = packs && search->tiles && !search->screens && !job->panels;
  if (!search->offsets) search->capacity = (uint64_t)job->m * search->splits * (search->kept + 1);
  search->pooled = search->offsets || search->splits > 1;

  sd_arena scratch = {0};
  carve_task(search, &scratch);
  job->job.scratch_bytes = scratch.used;
  sd_plan_preparation(job, search->tiles);
  if (search->pooled) sd_add_clear_phase(search);
  sd_job_add_phase(&job->job, search_step, query_tasks * search->splits, work / STEP_WORK);
  if (search->pooled) sd_add_result_phase(search);
  sd_job_set_layout(&job->job, sd_carve_search);
}

void sd_plan_knn(sd_job *job, int32_t *indices, void *distances) {
  sd_search_job *search = (sd_search_job *)job;
  search->indices = indices;
  search->distances = distances;
  search->kept = clamp32(search->candidates, 1, search->k);
  plan_search(search);
}

void sd_plan_radius(sd_job *job, int32_t *offsets, double capacity) {
  sd_search_job *search = (sd_search_job *)job;
  search->offsets = offsets;
  search->capacity = (uint64_t)capacity;
  search->kept = search->k < search->candidates ? search->k : 0;
  plan_search(search);
}
