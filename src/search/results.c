// From hits to results, and the pool that holds those whose number is not known.
#include "search/search.h"

enum { COUNT_STEP = 1 << 17, COLLECT_QUERIES = 256, COLLECT_BUDGET = 1 << 13 };

void sd_write_hits(const sd_search_job *search, uint32_t query, const sd_hit *hits,
                   uint32_t count) {
  const sd_measure_job *job = &search->measure;
  const uint32_t first = search->offsets ? (uint32_t)search->offsets[query] : query * search->k;
  const uint32_t length = search->offsets ? min32(count, search->k) : search->k;
  for (uint32_t i = 0; i < length; i++) {
    search->indices[first + i] = i < count ? hits[i].index : -1;
    set_value(job, search->distances, first + i, key_of(job, i < count ? hits[i].key : INFINITY));
  }
}

void sd_pool_hits(sd_search_job *search, uint32_t query, const sd_hit *hits, uint32_t count) {
  if (count == 0) return;
  const uint64_t at = atomic_fetch_add(&search->records, count + 1ULL);
  if (at + count + 1 > search->capacity) return;
  search->found[query] += count;
  search->pool[at].run =
      (sd_run){count, atomic_exchange(&search->latest_run[query], (uint32_t)at + 1)};
  copy_bytes(&search->pool[at + 1], hits, count * sizeof(sd_hit));
}

void sd_carve_search(sd_job *job, sd_arena *workspace) {
  sd_search_job *search = (sd_search_job *)job;
  sd_carve_preparation(job, workspace);
  if (!search->pooled) return;
  search->latest_run = sd_carve(workspace, (uint64_t)search->measure.m * sizeof(uint32_t));
  search->found = sd_carve(workspace, (uint64_t)search->measure.m * sizeof(uint32_t));
  search->pool = sd_carve(workspace, search->capacity * sizeof(sd_record));
}

static bool clear_pool(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_search_job *search = (sd_search_job *)job;
  const size_t bytes =
      part_size(search->measure.m, task * COUNT_STEP, COUNT_STEP) * sizeof(uint32_t);
  zero_bytes((void *)(search->latest_run + task * COUNT_STEP), bytes);
  zero_bytes((void *)(search->found + task * COUNT_STEP), bytes);
  return true;
}

void sd_add_clear_phase(sd_search_job *search) {
  sd_job_add_phase(&search->measure.job, clear_pool, ceil_div(search->measure.m, COUNT_STEP), 0);
}

static bool count_hits(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_search_job *search = (sd_search_job *)job;
  const uint32_t first = step * COUNT_STEP;
  const uint32_t end = first + part_size(search->measure.m, first, COUNT_STEP);
  if (step == 0) search->offsets[0] = 0;
  for (uint32_t query = first; query < end; query++) {
    const uint32_t found = search->found[query];
    search->most_found = max32(search->most_found, found);
    search->offsets[query + 1] = search->offsets[query] + (int32_t)min32(found, search->k);
  }
  job->outcome = search->records;
  return end == search->measure.m;
}

typedef struct {
  uint32_t query;
  ALIGNED sd_hit hits[];
} collect_task;

static bool collect_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  const sd_search_job *search = (sd_search_job *)job;
  collect_task *task = scratch;
  const uint32_t first = number * COLLECT_QUERIES;
  const uint32_t end = first + part_size(search->measure.m, first, COLLECT_QUERIES);
  if (step == 0) task->query = first;
  for (uint32_t work = 0; task->query < end && work < COLLECT_BUDGET; task->query++) {
    uint32_t count = 0;
    for (uint32_t at = search->latest_run[task->query]; at;
         at = search->pool[at - 1].run.previous) {
      const uint32_t length = search->pool[at - 1].run.count;
      copy_bytes(task->hits + count, &search->pool[at], length * sizeof(sd_hit));
      count += length;
    }
    sd_sort_hits(search, task->query, task->hits, count);
    sd_write_hits(search, task->query, task->hits, count);
    work += count;
  }
  return task->query == end;
}

static void add_collect_phase(sd_search_job *search, uint64_t most_found, uint64_t hits) {
  sd_job *job = &search->measure.job;
  job->scratch_bytes =
      max64(job->scratch_bytes, sizeof(collect_task) + most_found * sizeof(sd_hit));
  sd_job_add_phase(job, collect_step, ceil_div(search->measure.m, COLLECT_QUERIES),
                   hits / COLLECT_BUDGET);
}

void sd_add_result_phase(sd_search_job *search) {
  if (search->offsets) {
    sd_job_add_phase(&search->measure.job, count_hits, 1, ceil_div(search->measure.m, COUNT_STEP));
  } else {
    add_collect_phase(search, (uint64_t)search->splits * search->kept, search->capacity);
  }
}

void sd_collect(sd_job *job, const sd_job *search, int32_t *indices, void *distances) {
  sd_search_job *self = (sd_search_job *)job;
  copy_bytes(job, search, sizeof(sd_search_job));
  sd_job_init(job, sizeof(sd_job));
  self->indices = indices;
  self->distances = distances;
  add_collect_phase(self, self->most_found, self->records);
}
