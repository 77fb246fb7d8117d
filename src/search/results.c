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

// Only where tasks share a query do these need atomic updates.
typedef struct sd_query_runs {
  uint32_t hits;
  uint32_t latest; // the position of the run's header, plus 1
} sd_query_runs;

static bool uses_pool(const sd_search_job *search) {
  return search->request.offsets || search->splits > 1;
}

INLINE void write_as(sd_dtype dtype, const sd_search_job *search, uint32_t query,
                     const sd_hit *hits, uint32_t count) {
  const sd_search_request *request = &search->request;
  const uint32_t first = request->offsets ? (uint32_t)request->offsets[query] : query * request->k;
  const int32_t own = query_index(search, query);
  const double sign = key_of(&search->metric, 1);
  int32_t *indices = request->indices + first;
  int32_t *targets = search->pool.targets;
  void *distances = (char *)request->distances + first * dtype_bytes(dtype);
  count = min32(count, request->k);
  for (uint32_t i = 0; i < count; i++) {
    indices[i] = hits[i].index == SD_OWN_INDEX ? own : hits[i].index;
    set_value(dtype, distances, i, sign * hits[i].key);
    if (targets) targets[first + i] = own;
  }
  for (uint32_t i = count; !request->offsets && i < request->k; i++) {
    indices[i] = -1;
    set_value(dtype, distances, i, sign * INFINITY);
  }
}

static void write_hits(const sd_search_job *search, uint32_t query, const sd_hit *hits,
                       uint32_t count) {
  if (search->metric.dtype == SD_FLOAT32) {
    write_as(SD_FLOAT32, search, query, hits, count);
  } else {
    write_as(SD_FLOAT64, search, query, hits, count);
  }
}

void sd_spill_hits(sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count) {
  sd_hit_pool *pool = &search->pool;
  if (count == 0) return;
  const uint64_t at = atomic_fetch_add(&pool->needed, count + 1ULL);
  if (at + count + 1 > pool->capacity) return;
  __atomic_fetch_add(&pool->runs[query].hits, count, __ATOMIC_SEQ_CST);
  pool->records[at].run.count = count;
  pool->records[at].run.previous =
      __atomic_exchange_n(&pool->runs[query].latest, (uint32_t)at + 1, __ATOMIC_SEQ_CST);
  copy_bytes(&pool->records[at + 1], hits, count * sizeof(sd_hit));
}

void sd_emit_hits(sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count) {
  if (uses_pool(search)) {
    sd_spill_hits(search, query, hits, count);
  } else {
    write_hits(search, query, hits, count);
  }
}

void sd_emit_queries(sd_search_job *search, const sd_query_hits *lists, uint32_t count) {
  const sd_query_hits *end = lists + count;
  if (!uses_pool(search)) {
    for (; lists != end; lists++) write_hits(search, lists->query, lists->hits, lists->count);
    return;
  }
  sd_hit_pool *pool = &search->pool;
  uint32_t records = 0;
  for (const sd_query_hits *list = lists; list != end; list++)
    records += list->count + (list->count > 0);
  const uint64_t first = atomic_fetch_add(&pool->needed, records);
  if (first + records > pool->capacity) return;
  for (sd_record *at = pool->records + first; lists != end; lists++) {
    if (lists->count == 0) continue;
    *at++ = (sd_record){.run.count = lists->count};
    pool->runs[lists->query] =
        (sd_query_runs){.hits = lists->count, .latest = (uint32_t)(at - pool->records)};
    for (uint32_t i = 0; i < lists->count; i++) store(at++, load(lists->hits + i));
  }
}

// ---- Before the search ----

static bool clear_pool(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_search_job *search = (sd_search_job *)job;
  const uint32_t first = task * COUNT_STEP;
  zero_bytes(search->pool.runs + first,
             part_size(search->request.query_count, first, COUNT_STEP) * sizeof(sd_query_runs));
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
  pool->runs = sd_carve(workspace, queries * sizeof(sd_query_runs));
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
    const uint32_t found = search->pool.runs[query].hits;
    search->pool.most_found = max32(search->pool.most_found, found);
    request->offsets[query + 1] = request->offsets[query] + (int32_t)min32(found, request->k);
  }
  return end == request->query_count;
}

typedef struct {
  uint32_t next;
  ALIGNED sd_hit hits[];
} collect_task;

// Returns how many hits the query has. One run alone is in order already.
static uint32_t collect_query(const sd_search_job *search, uint32_t query, sd_hit *joined) {
  const sd_record *records = search->pool.records;
  uint32_t at = search->pool.runs[query].latest;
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
  const uint32_t *order = search->pool.order;
  if (step == 0) task->next = first;
  for (uint32_t i = first; step == 0 && order && i < end; i++) {
    prefetch_line(search->pool.runs + order[i]);
    prefetch_line(search->request.offsets + order[i]);
  }
  for (uint32_t hits = 0; task->next < end && hits < COLLECT_STEP_HITS; task->next++)
    hits += collect_query(search, order ? order[task->next] : task->next, task->hits);
  return task->next == end;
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
