// From masks and batch ids to groups of queries and points.
#include "search/points.h"

enum { READ_IDS = 4096, STEP_IDS = 8 * READ_IDS, CLEAR_STEP = 1 << 18 };

typedef struct {
  sd_job job;
  sd_match_request request;
  // An open hash table from batch id to group.
  uint32_t table_bits;
  int32_t *table;
  double *id_of_group;
  int32_t groups;
  sd_walk unlisted; // the points that are still to be listed
} match_job;

_Static_assert(sizeof(match_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

static bool clear_table(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const match_job *self = (match_job *)job;
  fill_bytes(self->table + task * CLEAR_STEP, (vec)splat_int(-1),
             part_size(1ULL << self->table_bits, task * CLEAR_STEP, CLEAR_STEP) * sizeof(int32_t));
  return true;
}

static int32_t group_of(match_job *self, double id, bool adds) {
  const uint64_t bits = (uint64_t)((ivec)splat(id + 0.0))[0];
  const uint32_t last = (1U << self->table_bits) - 1;
  uint32_t at = (uint32_t)((bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - self->table_bits));
  while (self->table[at] >= 0 && self->id_of_group[self->table[at]] != id) at = (at + 1) & last;
  if (self->table[at] < 0 && adds) {
    self->id_of_group[self->groups] = id;
    self->table[at] = self->groups++;
  }
  return self->table[at];
}

// Queries that are points take their groups from those, so there every point makes a group.
static void look_up(match_job *self, bool of_queries, uint32_t first, uint32_t count) {
  const sd_match_request *request = &self->request;
  const sd_source *source = of_queries ? request->query_ids : request->point_ids;
  int32_t *groups = (of_queries ? request->query_groups : request->point_groups) + first;
  const bool adds = of_queries || request->query_indices;
  ALIGNED double buffer[READ_IDS + READ_SLACK / sizeof(double)];
  const double *ids = sd_read(&self->job, source, first, count, SD_FLOAT64, buffer);
  for (uint32_t i = 0; i < count; i++) {
    if (!isfinite(ids[i]) || ids[i] != floor(ids[i])) {
      sd_job_fail(&self->job, SD_FAULT_ID, source, first + i, ids[i]);
      return;
    }
    groups[i] = i && ids[i] == ids[i - 1] ? groups[i - 1] : group_of(self, ids[i], adds);
  }
}

static bool group_queries(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  match_job *self = (match_job *)job;
  const uint32_t end =
      step * STEP_IDS + part_size(self->request.queries, step * STEP_IDS, STEP_IDS);
  for (uint32_t first = step * STEP_IDS; first < end; first += READ_IDS)
    look_up(self, true, first, part_size(end, first, READ_IDS));
  return end == self->request.queries;
}

static bool copy_point_groups(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_match_request *request = &((match_job *)job)->request;
  const uint32_t end = task * STEP_IDS + part_size(request->queries, task * STEP_IDS, STEP_IDS);
  for (uint32_t query = task * STEP_IDS; query < end; query++)
    request->query_groups[query] = request->point_groups[request->query_indices[query]];
  return true;
}

static void apply_mask(match_job *self, uint32_t first, uint32_t count) {
  ALIGNED double buffer[READ_IDS + READ_SLACK / sizeof(double)];
  int32_t *groups = self->request.point_groups + first;
  const double *flags = sd_read(&self->job, self->request.mask, first, count, SD_FLOAT64, buffer);
  for (uint32_t i = 0; i < count; i += LANES) {
    const uint32_t lanes = min32(LANES, count - i);
    const v128_t falsy = (v128_t) ~(vabs(load_lanes(flags + i, lanes)) > 0);
    store_words(groups + i,
                load_words(groups + i, lanes) | wasm_i32x4_shuffle(falsy, falsy, 0, 2, 0, 2),
                lanes);
  }
}

static bool group_points(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  match_job *self = (match_job *)job;
  const sd_match_request *request = &self->request;
  const uint32_t end = step * STEP_IDS + part_size(request->indices, step * STEP_IDS, STEP_IDS);
  for (uint32_t first = step * STEP_IDS; first < end; first += READ_IDS) {
    const uint32_t count = part_size(end, first, READ_IDS);
    if (request->point_ids) {
      look_up(self, false, first, count);
    } else {
      zero_bytes(request->point_groups + first, count * sizeof(int32_t));
    }
    if (request->mask) apply_mask(self, first, count);
  }
  return end == request->indices;
}

// `indices` are those of the span's slots, or NULL if they must be looked up.
INLINE uint32_t list_span(const sd_match_request *request, sd_span span, const int32_t *indices,
                          uint32_t listed) {
  const int32_t *groups = request->point_groups;
  int32_t *slots = request->slots;
  for (uint32_t i = 0; i < span.count; i++) {
    const uint32_t slot = indices ? span.first + i : slot_at(span, i);
    slots[listed] = (int32_t)slot;
    listed += groups[indices ? indices[i] : sd_index_of(&request->points, slot)] >= 0;
  }
  return listed;
}

static bool list_points(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  match_job *self = (match_job *)job;
  const sd_match_request request = self->request;
  const sd_points *points = &request.points;
  const uint32_t first = step ? (uint32_t)request.offsets[1] : 0;
  uint32_t listed = first;
  for (uint32_t seen = 0; seen < STEP_IDS && !sd_walk_is_over(&self->unlisted);) {
    const sd_span span = sd_walk_next(points, &self->unlisted, STEP_IDS);
    if (points->matrix || span.list) {
      listed = list_span(&request, span, NULL, listed);
    } else {
      const int32_t *indices =
          block_indices(block_of(points, span.first)) + position_of(span.first);
      __builtin_assume(indices);
      listed = list_span(&request, span, indices, listed);
    }
    seen += span.count;
  }
  for (uint32_t i = first; request.slot_groups && i < listed; i++)
    request.slot_groups[i] = request.point_groups[sd_index_of(points, (uint32_t)request.slots[i])];
  request.offsets[0] = 0;
  request.offsets[1] = (int32_t)listed;
  job->outcome = max32(1, (uint32_t)self->groups);
  return sd_walk_is_over(&self->unlisted);
}

static uint32_t most_groups(const sd_match_request *request) {
  return request->query_indices ? request->indices : request->queries;
}

static void carve_table(sd_job *job, sd_arena *workspace) {
  match_job *self = (match_job *)job;
  self->table = sd_carve(workspace, (uint64_t)sizeof(int32_t) << self->table_bits);
  self->id_of_group = sd_carve(workspace, (uint64_t)most_groups(&self->request) * sizeof(double));
}

void sd_plan_match(sd_job *job, const sd_match_request *request) {
  match_job *self = (match_job *)job;
  sd_job_init(job, sizeof(match_job));
  self->request = *request;
  self->table_bits = 33 - (uint32_t)__builtin_clz(most_groups(request) | 1);
  self->unlisted = request->only
                       ? (sd_walk){.rest = {.list = request->only, .count = request->only_count}}
                       : sd_walk_all(&request->points);
  if (request->query_ids) {
    sd_job_add_phase(job, clear_table, ceil_div(1ULL << self->table_bits, CLEAR_STEP), 0);
    sd_job_set_layout(job, carve_table);
  }
  const uint32_t query_steps = ceil_div(request->queries, STEP_IDS);
  if (request->query_ids && !request->query_indices)
    sd_job_add_phase(job, group_queries, 1, query_steps);
  sd_job_add_phase(job, group_points, 1, ceil_div(request->indices, STEP_IDS));
  if (request->query_indices) sd_job_add_phase(job, copy_point_groups, query_steps, 0);
  sd_job_add_phase(job, list_points, 1, ceil_div(request->points.count, STEP_IDS));
}
