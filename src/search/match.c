// From masks and batch ids to groups of queries and points.
#include "core/simd.h"
#include "core/source.h"
#include "segdist/search.h"

enum { BLOCK = 4096, BLOCKS_PER_STEP = 8, STEP = BLOCK * BLOCKS_PER_STEP, CLEAR_STEP = 1 << 18 };

typedef struct {
  sd_job job;
  const sd_source *query_ids;
  const sd_source *point_ids;
  const sd_source *mask;
  uint32_t m;
  uint32_t n;
  int32_t *query_groups;
  int32_t *point_groups;
  int32_t *point_order;
  int32_t *offsets;
  // An open hash table from id to group.
  uint32_t table_bits;
  int32_t *table;
  double *id_of_group;
  int32_t groups;
  uint32_t matched;
} match_job;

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

static void look_up(match_job *self, const sd_source *source, uint32_t first, uint32_t count,
                    bool adds, int32_t *groups) {
  ALIGNED double buffer[BLOCK + READ_SLACK / sizeof(double)];
  const double *ids = sd_read(&self->job, source, first, count, SD_FLOAT64, buffer);
  for (uint32_t i = 0; i < count; i++) {
    if (!isfinite(ids[i]) || ids[i] != floor(ids[i])) {
      sd_job_fail(&self->job, SD_FAULT_ID, source, first + i, ids[i]);
      return;
    }
    groups[first + i] =
        i && ids[i] == ids[i - 1] ? groups[first + i - 1] : group_of(self, ids[i], adds);
  }
}

static bool number_queries(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  match_job *self = (match_job *)job;
  const uint32_t end = step * STEP + part_size(self->m, step * STEP, STEP);
  for (uint32_t first = step * STEP; first < end; first += BLOCK) {
    look_up(self, self->query_ids, first, part_size(end, first, BLOCK), true, self->query_groups);
  }
  return end == self->m;
}

static void match_block(match_job *self, uint32_t first, uint32_t count) {
  ALIGNED double buffer[BLOCK + READ_SLACK / sizeof(double)];
  int32_t *groups = self->point_groups + first;
  if (self->point_ids) {
    look_up(self, self->point_ids, first, count, false, self->point_groups);
  } else {
    zero_bytes(groups, count * sizeof(int32_t));
  }
  const double *flags =
      self->mask ? sd_read(&self->job, self->mask, first, count, SD_FLOAT64, buffer) : NULL;
  for (uint32_t i = 0; flags && i < count; i += LANES) {
    const uint32_t lanes = min32(LANES, count - i);
    const v128_t falsy = (v128_t) ~(vabs(load_lanes(flags + i, lanes)) > 0);
    store_words(groups + i,
                load_words(groups + i, lanes) | wasm_i32x4_shuffle(falsy, falsy, 0, 2, 0, 2),
                lanes);
  }
  int32_t *order = self->point_order;
  uint32_t matched = self->matched;
  for (uint32_t i = 0; i < count; i++) {
    order[matched] = (int32_t)(first + i);
    matched += groups[i] >= 0;
  }
  self->matched = matched;
}

static bool match_points(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  match_job *self = (match_job *)job;
  const uint32_t end = step * STEP + part_size(self->n, step * STEP, STEP);
  for (uint32_t first = step * STEP; first < end; first += BLOCK) {
    match_block(self, first, part_size(end, first, BLOCK));
  }
  self->offsets[0] = 0;
  self->offsets[1] = (int32_t)self->matched;
  job->outcome = max32(1, (uint32_t)self->groups);
  return end == self->n;
}

static void carve_table(sd_job *job, sd_arena *workspace) {
  match_job *self = (match_job *)job;
  self->table = sd_carve(workspace, (uint64_t)sizeof(int32_t) << self->table_bits);
  self->id_of_group = sd_carve(workspace, (uint64_t)self->m * sizeof(double));
}

void sd_match(sd_job *job, const sd_source *query_ids, uint32_t m, int32_t *query_groups,
              const sd_source *point_ids, const sd_source *mask, uint32_t n, int32_t *point_groups,
              int32_t *point_order, int32_t *offsets) {
  const uint32_t table_bits = 33 - (uint32_t)__builtin_clz(m | 1);
  *(match_job *)job = (match_job){.query_ids = query_ids,
                                  .point_ids = point_ids,
                                  .mask = mask,
                                  .m = m,
                                  .n = n,
                                  .query_groups = query_groups,
                                  .point_groups = point_groups,
                                  .point_order = point_order,
                                  .offsets = offsets,
                                  .table_bits = table_bits};
  if (query_ids) {
    sd_job_add_phase(job, clear_table, ceil_div(1ULL << table_bits, CLEAR_STEP), 0);
    sd_job_add_phase(job, number_queries, 1, ceil_div(m, STEP));
    sd_job_set_layout(job, carve_table);
  }
  sd_job_add_phase(job, match_points, 1, ceil_div(n, STEP));
}
