// From hits to results. Hits go straight to their place where that is known. Those of a radius
// search, or of tasks that share a query, wait in a pool, as a linked list of runs for each query.
#include "search/search.h"

enum { COUNT_STEP = 1 << 17, COLLECT_QUERIES = 256, COLLECT_STEP_HITS = 1 << 13 };

// A run is a header followed by `count` hits.
typedef union sd_record {
  sd_hit hit;
  struct {
    uint32_t count;
    uint32_t previous; // the position of the query's run before, plus 1
  } run;
} sd_record;

_Static_assert(sizeof(sd_record) == SD_RECORD_BYTES, "the host sizes the pool by this");

static bool uses_pool(const sd_search_job *search) {
  return search->request.offsets || search->splits > 1;
}

static void write_hits(const sd_search_job *search, uint32_t query, const sd_hit *hits,
                       uint32_t count) {
  const sd_search_request *request = &search->request;
  const sd_metric *metric = &search->metric;
  const uint32_t first = request->offsets ? (uint32_t)request->offsets[query] : query * request->k;
  const int32_t own = query_index(search, query);
  count = min32(count, request->k);
  for (uint32_t i = 0; i < count; i++) {
    request->indices[first + i] = hits[i].index == SD_OWN_INDEX ? own : hits[i].index;
    set_value(metric->dtype, request->distances, first + i, key_of(metric, hits[i].key));
  }
  for (uint32_t i = 0; search->pool.targets && i < count; i++)
    search->pool.targets[first + i] = own;
  for (uint32_t i = count; !request->offsets && i < request->k; i++) {
    request->indices[first + i] = -1;
    set_value(metric->dtype, request->distances, first + i, key_of(metric, INFINITY));
  }
}

void sd_spill_hits(sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count) {
  sd_hit_pool *pool = &search->pool;
  if (count == 0) return;
  const uint64_t at = atomic_fetch_add(&pool->needed, count + 1ULL);
  if (at + count + 1 > pool->capacity) return;
  pool->found[query] += count;
  pool->records[at].run.count = count;
  pool->records[at].run.previous = atomic_exchange(&pool->latest_run[query], (uint32_t)at + 1);
  copy_bytes(&pool->records[at + 1], hits, count * sizeof(sd_hit));
}

void sd_emit_hits(sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count) {
  if (uses_pool(search)) {
    sd_spill_hits(search, query, hits, count);
  } else {
    write_hits(search, query, hits, count);
  }
}

// ---- Before the search ----

static bool clear_pool(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_search_job *search = (sd_search_job *)job;
  const uint32_t first = task * COUNT_STEP;
  const size_t bytes = part_size(search->request.query_count, first, COUNT_STEP) * sizeof(uint32_t);
  zero_bytes((void *)(search->pool.latest_run + first), bytes);
  zero_bytes((void *)(search->pool.found + first), bytes);
  return true;
}

// For up to COUNT_STEP queries the pool needs no phase: it is cleared as it is carved.
void sd_plan_pool(sd_search_job *search) {
  const uint32_t tasks = ceil_div(search->request.query_count, COUNT_STEP);
  if (search->request.offsets && tasks > 1) sd_job_add_phase(&search->job, clear_pool, tasks, 0);
}

void sd_carve_results(sd_search_job *search, sd_arena *workspace) {
  if (!uses_pool(search)) return;
  sd_hit_pool *pool = &search->pool;
  const uint64_t queries = search->request.query_count;
  pool->latest_run = sd_carve(workspace, queries * sizeof(uint32_t));
  pool->found = sd_carve(workspace, queries * sizeof(uint32_t));
  pool->records = sd_carve(workspace, pool->capacity * sizeof(sd_record));
  if (workspace->base && queries <= COUNT_STEP) clear_pool(&search->job, 0, 0, NULL);
}

// ---- After it ----

static bool count_hits(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_search_job *search = (sd_search_job *)job;
  const sd_search_request *request = &search->request;
  const uint32_t first = step * COUNT_STEP;
  const uint32_t end = first + part_size(request->query_count, first, COUNT_STEP);
  if (step == 0) request->offsets[0] = 0;
  for (uint32_t query = first; query < end; query++) {
    const uint32_t found = search->pool.found[query];
    search->pool.most_found = max32(search->pool.most_found, found);
    request->offsets[query + 1] = request->offsets[query] + (int32_t)min32(found, request->k);
  }
  return end == request->query_count;
}

typedef struct {
  uint32_t query;
  ALIGNED sd_hit hits[];
} collect_task;

// Returns how many hits the query has. One run alone is in order already.
static uint32_t collect_query(const sd_search_job *search, uint32_t query, sd_hit *joined) {
  const sd_record *records = search->pool.records;
  uint32_t at = search->pool.latest_run[query];
  if (at && !records[at - 1].run.previous) {
    write_hits(search, query, &records[at].hit, records[at - 1].run.count);
    return records[at - 1].run.count;
  }
  uint32_t count = 0;
  for (; at; at = records[at - 1].run.previous) {
    copy_bytes(joined + count, &records[at], records[at - 1].run.count * sizeof(sd_hit));
    count += records[at - 1].run.count;
  }
  sd_sort_hits(joined, count);
  write_hits(search, query, joined, count);
  return count;
}

static bool collect_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  const sd_search_job *search = (sd_search_job *)job;
  collect_task *task = scratch;
  const uint32_t first = number * COLLECT_QUERIES;
  const uint32_t end = first + part_size(search->request.query_count, first, COLLECT_QUERIES);
  if (step == 0) task->query = first;
  for (uint32_t hits = 0; task->query < end && hits < COLLECT_STEP_HITS; task->query++)
    hits += collect_query(search, task->query, task->hits);
  return task->query == end;
}

static void add_collect_phase(sd_search_job *search, uint64_t most_found, uint64_t hits) {
  sd_job *job = &search->job;
  job->scratch_bytes =
      max64(job->scratch_bytes, sizeof(collect_task) + most_found * sizeof(sd_hit));
  sd_job_add_phase(job, collect_step, ceil_div(search->request.query_count, COLLECT_QUERIES),
                   hits / COLLECT_STEP_HITS);
}

void sd_plan_results(sd_search_job *search) {
  const uint32_t queries = search->request.query_count;
  if (search->request.offsets) {
    search->pool.capacity = (uint64_t)search->request.capacity;
    sd_job_add_phase(&search->job, count_hits, 1, ceil_div(queries, COUNT_STEP));
  } else if (search->splits > 1) {
    search->pool.capacity = (uint64_t)queries * search->splits * (search->kept + 1);
    add_collect_phase(search, (uint64_t)search->splits * search->kept, search->pool.capacity);
  }
}

double sd_search_records(const sd_job *search) {
  return (double)((const sd_search_job *)search)->pool.needed;
}

void sd_plan_collect(sd_job *job, const sd_job *search, int32_t *indices, void *distances,
                     int32_t *targets) {
  sd_search_job *self = (sd_search_job *)job;
  copy_bytes(job, search, sizeof(sd_search_job));
  sd_job_init(job, sizeof(sd_job));
  self->request.indices = indices;
  self->request.distances = distances;
  self->pool.targets = targets;
  add_collect_phase(self, self->pool.most_found, self->pool.needed);
}
