// From hits to results: sorting them, and the pool that holds those whose number is not known.
#include "search/search.h"

enum { COUNT_STEP = 1 << 17, COLLECT_QUERIES = 256, COLLECT_BUDGET = 1 << 13, DEALT_HITS = 4096 };

INLINE bool precedes(sd_hit a, sd_hit b) {
  return (a.key < b.key) | ((a.key == b.key) & (a.index < b.index));
}

INLINE void swap_hits(sd_hit *a, sd_hit *b) {
  const sd_hit held = *a;
  *a = *b;
  *b = held;
}

static void sort_by_insertion(sd_hit *hits, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    if (!precedes(hits[i], hits[i - 1])) continue;
    const sd_hit hit = hits[i];
    uint32_t at = i;
    for (; at > 0 && precedes(hit, hits[at - 1]); at--) hits[at] = hits[at - 1];
    hits[at] = hit;
  }
}

// Deals hits into twice as many buckets, evenly by key, or by index if all keys are equal. Most are
// then in their places. Returns false, and leaves them, if the buckets would be crowded.
NOINLINE bool deal(sd_hit *hits, uint32_t count) {
  sd_hit dealt[DEALT_HITS];
  uint16_t bucket_of[DEALT_HITS];
  uint16_t starts[2 * DEALT_HITS];
  // Of the keys, and of the indices.
  vec least = splat(INFINITY);
  vec most = splat(-INFINITY);
  for (uint32_t i = 0; i < count; i++) {
    const vec both = {hits[i].key, hits[i].index};
    least = vmin(least, both);
    most = vmax(most, both);
  }
  const bool tied = least[0] == most[0];
  const double origin = least[tied];
  const double scale = (2 * count - 1) / (most[tied] - origin);
  if (!(scale > 0 && scale < INFINITY)) return false;
  zero_bytes(starts, 2 * count * sizeof(uint16_t));
  uint32_t crowding = 0;
  for (uint32_t i = 0; i < count; i++) {
    const double place = ((tied ? hits[i].index : hits[i].key) - origin) * scale;
    bucket_of[i] = (uint16_t)((ivec)splat(place + 0x1p52))[0];
    crowding += starts[bucket_of[i]]++;
  }
  if (crowding > 8 * count) return false;
  for (uint32_t i = 0, total = 0; i < 2 * count; i++) {
    total += starts[i];
    starts[i] = (uint16_t)(total - starts[i]);
  }
  for (uint32_t i = 0; i < count; i++) dealt[starts[bucket_of[i]]++] = hits[i];
  copy_bytes(hits, dealt, count * sizeof(sd_hit));
  return true;
}

// Returns where the pivot comes to lie, between the hits that precede it and the others.
static uint32_t partition(sd_hit *hits, uint32_t count, uint32_t chosen) {
  swap_hits(&hits[chosen], &hits[count - 1]);
  const sd_hit pivot = hits[count - 1];
  uint32_t before = 0;
  for (uint32_t i = 0; i + 1 < count; i++) {
    const bool goes_before = precedes(hits[i], pivot);
    swap_hits(&hits[i], &hits[before]);
    before += goes_before;
  }
  swap_hits(&hits[before], &hits[count - 1]);
  return before;
}

// Quicksort, down to parts that can be dealt. No two hits are equal, and the pivots are scattered,
// so no order of input is slow.
static void sort(sd_hit *hits, uint32_t count) {
  for (uint32_t random = count; count > 12 && !(count <= DEALT_HITS && deal(hits, count));) {
    random = random * 1664525 + 1013904223;
    const uint32_t before = partition(hits, count, (uint32_t)((uint64_t)random * count >> 32));
    const uint32_t after = count - before - 1;
    if (before < after) {
      sort(hits, before);
      hits += before + 1;
    } else {
      sort(hits + before + 1, after);
    }
    count = max32(before, after);
  }
  sort_by_insertion(hits, count);
}

void sd_sort_hits(const sd_search_job *search, uint32_t query, sd_hit *hits, uint32_t count) {
  sort(hits, count);
  for (uint32_t i = count; search->self == SD_SELF_FIRST && i-- > 1;) {
    if (hits[i].index == (int32_t)query && hits[i - 1].key == hits[i].key)
      swap_hits(&hits[i - 1], &hits[i]);
  }
}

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
