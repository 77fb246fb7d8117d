// Some queries against a block of points: each way gives values, and those within a query's bound
// become its candidates.
#include "search/screen.h"
#include "search/search.h"

// How a value that a tile or the screen gives relates to a key: the key lies within the errors of
// value / gain, or of its root.
typedef struct {
  bool root;
  double gain;
  double relative;
  double absolute;
  double least; // of any key
} scale;

INLINE double least_key(const sd_measure_job *job) {
  return job->metric == SD_DOT || job->metric == SD_KL_RAFT ? -INFINITY : 0;
}

// Whether a query has k neighbours that no later point can displace, as among many duplicates.
INLINE bool is_settled(const sd_search_job *search, const sd_candidates *found) {
  return found->bound == 0 && search->kept && found->heap_size == search->kept &&
         found->heap[0] == 0 && least_key(&search->measure) == 0 && search->self != SD_SELF_FIRST;
}

INLINE double value_limit(scale of, double bound) {
  const double limit =
      bound * (bound > 0 ? 1 + 2 * of.relative : 1 - 2 * of.relative) + 2 * of.absolute;
  return (of.root && limit > 0 ? limit * limit : limit) * of.gain;
}

// From bounds on a value to bounds on the key. Without errors they may be equal, and so a score.
INLINE vec key_bounds(scale of, vec values) {
  const ivec high_lane = ~real_parts();
  const ivec flip = high_lane & (ivec)constant(-0.0);
  const vec keys = of.root ? vsqrt(vmax(values, splat(0))) : values * (1 / of.gain);
  // Negating the upper bound lets one expression widen both.
  const vec outward = (vec)((ivec)keys ^ flip);
  const vec widened = vmin(outward * (1 - of.relative), outward * (1 + of.relative)) - of.absolute;
  return (vec)((ivec)vmax((vec){of.least, -INFINITY}, widened) ^ flip);
}

INLINE void offer_sifted(search_task *task, sd_candidates *found, sd_sieve *sieve,
                         const vec *bounds) {
  const int32_t *order = task->scorer.search->point_order;
  for (uint32_t i = 0; i < sieve->count; i++) {
    const uint32_t at = task->point + sieve->positions[i];
    sieve->positions[i] = order ? (uint32_t)order[at] : at;
  }
  sd_offer(&task->scorer, found, sieve->positions, bounds, sieve->count);
}

// Offers a row of values in the job's dtype, which are keys themselves if `scored`.
INLINE void offer_row(search_task *task, sd_candidates *found, const void *row, bool scored,
                      scale of) {
  const sd_search_job *search = task->scorer.search;
  const sd_measure_job *job = &search->measure;
  const bool negate = job->metric == SD_DOT;
  const uint32_t count = task->points.count;
  if (task->point == task->first_point && search->kept && !search->point_groups) {
    // A first bound spares the candidates that the heap would take only to drop them.
    const double value = job->kernels->rank_bound(
        row, count, negate, search->kept + (search->self == SD_SELF_LEFT_OUT));
    const double high = scored ? value : key_bounds(of, splat(value))[1];
    if (high < found->bound) found->bound = high;
  }
  sd_sieve sieve;
  vec bounds[SIEVE_ROOM];
  for (sieve.next = 0; sieve.next < count && !is_settled(search, found);) {
    job->kernels->sift(row, count, negate, scored ? found->bound : value_limit(of, found->bound),
                       &sieve);
    for (uint32_t i = 0; i < sieve.count; i++) {
      const vec value = splat(key_of(job, value_at(job, row, sieve.positions[i])));
      bounds[i] = scored ? value : key_bounds(of, value);
    }
    if (sieve.count) offer_sifted(task, found, &sieve, bounds);
  }
}

void sd_meet_by_pairs(search_task *task, uint32_t rows) {
  ALIGNED double values[STRIP_ROWS * MAX_BLOCK_COLUMNS];
  const sd_measure_job *job = &task->scorer.search->measure;
  const uint32_t count = task->points.count;
  sd_row_range queries = task->queries;
  queries.first += task->next;
  queries.count = rows;
  sd_pair_grid(job, queries, task->points, values, count, task->scorer.duos);
  task->scorer.scored += rows * count;
  for (uint32_t r = 0; r < rows; r++) {
    offer_row(task, &task->found[task->next + r],
              (char *)values + r * count * dtype_bytes(job->dtype), true, (scale){0});
  }
}

void sd_meet_by_tiles(search_task *task, uint32_t rows) {
  ALIGNED double values[STRIP_ROWS * MAX_BLOCK_COLUMNS];
  const sd_measure_job *job = &task->scorer.search->measure;
  const sd_metric_spec *spec = job->spec;
  const bool single = job->dtype == SD_FLOAT32;
  const char *strip = task->strips + panels_bytes(job, X_SIDE, task->next);
  job->kernels->tile(
      job,
      &(sd_tile){strip, rows, task->packed, task->points.count, values, MAX_BLOCK_COLUMNS, true},
      &task->direct_turns);
  // These count, or take a maximum, and round once: a tile gives what the single pair does.
  const bool exact = spec->direct == UNEQUAL || spec->direct == LARGEST_GAP ||
                     (spec->direct == COMMON_BITS && job->width <= 4096);
  // Below the normal range a relative bound says nothing.
  const double absolute =
      single ? spec->absolute_error + 0x1p-125 : spec->absolute_error * 1e-4 + 0x1p-1021;
  for (uint32_t r = 0; r < rows; r++) {
    const double own =
        value_at(job, strip, (plane_count_of(job, X_SIDE) * job->depth + SLACK) * STRIP_ROWS + r);
    const double slack =
        job->metric == SD_MAHALANOBIS ? own + task->point_slack : own * task->point_slack;
    const scale of =
        exact ? (scale){false, 1, 0, 0, 0}
              : (scale){spec->finish == ROOT, 1, single ? 2.5e-4 + spec->relative_error : 1e-6,
                        isnan(slack) ? INFINITY : absolute + slack, least_key(job)};
    offer_row(task, &task->found[task->next + r],
              (char *)values + r * MAX_BLOCK_COLUMNS * dtype_bytes(job->dtype), false, of);
  }
}

void sd_meet_by_screen(search_task *task, uint32_t rows) {
  ALIGNED int32_t products[STRIP_ROWS * MAX_BLOCK_COLUMNS];
  const sd_measure_job *job = &task->scorer.search->measure;
  const bool cosine = job->metric == SD_COSINE;
  const scale of = {job->metric == SD_EUCLIDEAN, cosine ? 2 : 1, 1e-6, cosine ? 1.5e-5 : 0x1p-1021,
                    least_key(job)};
  const uint32_t count = task->points.count;
  const char *strip = task->strips + queries_bytes(job, task->next);
  sd_code_products(job, strip, rows, task->packed, count, products);
  for (uint32_t r = 0; r < rows; r++) {
    sd_candidates *found = &task->found[task->next + r];
    sd_sieve sieve;
    vec bounds[SIEVE_ROOM];
    for (sieve.next = 0; sieve.next < count && !is_settled(task->scorer.search, found);) {
      sd_sift_codes(job, strip, r, task->packed, products + r * MAX_BLOCK_COLUMNS, count,
                    (float)value_limit(of, found->bound), &sieve, bounds);
      for (uint32_t i = 0; i < sieve.count; i++) bounds[i] = key_bounds(of, bounds[i]);
      if (sieve.count) offer_sifted(task, found, &sieve, bounds);
    }
  }
  task->screened += rows * count;
}
