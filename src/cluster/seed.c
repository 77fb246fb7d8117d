// The first centroids. Greedy k-means++ draws a few trial points, each with a chance that follows
// its squared distance from the centroids so far, and keeps the trial that lowers the inertia most.
#include "cluster/bounds.h"
#include "search/prefilter.h"

_Static_assert(MAX_TRIALS == CODE_ROWS, "the trials are one group of targets");

// Uniform in [0, 1), by SplitMix64.
static double random_fraction(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15U;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

// As in scikit-learn: 2 + floor(ln k).
static uint32_t trial_count(const sd_kmeans *km) {
  const double e = 2.718281828459045;
  uint32_t trials = 2;
  for (double power = e; power <= km->k && trials < MAX_TRIALS; power *= e) trials++;
  return trials;
}

// The first point from `i` on that is not left out; `i` if all are.
static uint32_t usable_point(const sd_kmeans *km, uint32_t i) {
  if (km->left_out == km->n) return i;
  while (is_left_out(km, i)) i = (i + 1) % km->n;
  return i;
}

static uint32_t draw_point(sd_kmeans *km) {
  const double fraction = random_fraction(&km->random);
  const double total = km->seeded ? sd_total_of_chunks(km) : 0;
  if (total == 0) return usable_point(km, (uint32_t)(fraction * km->n));
  // Rounding may leave some of `rest` at the end, so each loop keeps its last choice with any
  // weight.
  double rest = fraction * total;
  uint32_t chunk = 0;
  for (uint32_t c = 0; c < km->chunk_count && rest >= 0; c++) {
    if (km->chunks[c].total > 0) chunk = c;
    rest -= km->chunks[c].total;
  }
  rest += km->chunks[chunk].total;
  const sd_range range = chunk_range(km, chunk);
  for (uint32_t i = range.first, drawn = i;; i++) {
    if (km->bounds[i].lower > 0) drawn = i;
    rest -= km->bounds[i].lower;
    if (i + 1 == range.end || (rest < 0 && km->bounds[drawn].lower > 0)) return drawn;
  }
}

static bool draw_trials(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  for (uint32_t t = 0; t < (km->seeded ? trial_count(km) : 1); t++)
    copy_bytes(km->trials + t * km->row_bytes, point_row(km, draw_point(km)), km->row_bytes);
  return true;
}

static uint32_t task_centroids(const sd_kmeans *km) {
  return ceil_div(km->chunk_points, MAX_TRIALS);
}

// By the triangle inequality, no trial is nearer to a point than its own centroid is, if the point
// lies within half the distance from that centroid to the nearest trial.
static bool find_safe_radii(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  enum { LEAST_POINTS = 32 }; // for each centroid, or this costs more than it can save
  const sd_kmeans *km = kmeans_of(job);
  const sd_range range = range_of(km->seeded, task_centroids(km), task);
  for (uint32_t j = range.first; j < range.end; j++) {
    double least = km->seeded <= km->n / LEAST_POINTS ? INFINITY : 0;
    for (uint32_t t = 0; least > 0 && t < km->targets.count; t++) {
      const double square =
          sd_squared_distance(km, centroid_row(km, j), km->trials + t * km->row_bytes);
      least = square < least ? square : least;
    }
    km->clusters[j].safe_square = least / 4 * (1 - SLACK);
  }
  return true;
}

static void try_batch(sd_kmeans *km, sd_batch *batch, double *gains) {
  sd_find_lower_bounds(km, batch);
  int32_t promising[MAX_BATCH];
  uint32_t count = 0;
  uint32_t masks[MAX_BATCH]; // of the trials that may be nearer
  for (uint32_t row = 0; row < batch->count; row++) {
    const uint32_t i = batch->points[row];
    promising[count] = (int32_t)i;
    masks[count] =
        ~bits_above(batch->lows + row * batch->pitch, (float)km->bounds[i].lower) & 0xffff;
    count += masks[count] != 0;
  }
  sd_prefetch_rows(km->points, km->row_bytes, km->row_bytes, promising, count);
  uint32_t in_vain = 0;
  for (uint32_t p = 0; p < count; p++) {
    const uint32_t i = (uint32_t)promising[p];
    const double least = km->bounds[i].lower;
    for (uint32_t bits = masks[p]; bits; bits &= bits - 1) {
      const uint32_t t = (uint32_t)__builtin_ctz(bits);
      const double gain =
          least - sd_squared_distance(km, point_row(km, i), km->trials + t * km->row_bytes);
      in_vain += gain <= 0;
      if (gain <= 0) continue;
      gains[t] += gain;
      km->nearer[i] |= 1U << t;
    }
  }
  sd_review_codes(km, batch, in_vain);
  batch->count = 0;
}

static bool try_trials(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  const sd_range range = chunk_range(km, chunk);
  sd_batch *batch = sd_begin_batch(km, scratch);
  double *gains = km->chunks[chunk].gains;
  zero_bytes(gains, MAX_TRIALS * sizeof(double));
  zero_bytes(km->nearer + range.first, (range.end - range.first) * sizeof(uint16_t));
  const sd_point_bounds *bounds = km->bounds;
  const sd_cluster *clusters = km->clusters;
  const int32_t *labels = km->labels;
  for (uint32_t i = range.first; i < range.end;) {
    uint32_t count = 0;
    for (const uint32_t capacity = batch->capacity; i < range.end && count < capacity; i++) {
      batch->points[count] = i;
      count += bounds[i].lower > clusters[labels[i]].safe_square;
    }
    batch->count = count;
    if (count) try_batch(km, batch, gains);
  }
  return true;
}

static bool choose_winner(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  double best = 0;
  km->winner = 0;
  for (uint32_t t = 0; km->seeded && t < km->targets.count; t++) {
    double gain = 0;
    for (uint32_t c = 0; c < km->chunk_count; c++) gain += km->chunks[c].gains[t];
    if (gain <= best) continue;
    best = gain;
    km->winner = t;
  }
  copy_bytes(centroid_row(km, km->seeded++), km->trials + km->winner * km->row_bytes,
             km->row_bytes);
  return true;
}

static bool adopt_winner(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  const sd_range range = chunk_range(km, chunk);
  const char *centroid = centroid_row(km, km->seeded - 1);
  const uint32_t label = km->seeded - 1;
  const uint32_t winner_bit = 1U << km->winner;
  const uint16_t *nearer = km->nearer;
  sd_point_bounds *bounds = km->bounds;
  double total = 0;
  for (uint32_t i = range.first; i < range.end; i++) {
    if (label == 0 || nearer[i] & winner_bit) {
      km->labels[i] = (int32_t)label;
      if (!is_left_out(km, i))
        bounds[i].lower = sd_squared_distance(km, point_row(km, i), centroid);
    }
    total += bounds[i].lower;
  }
  // The rounds start with no labels, and with `lower` as one of Hamerly's bounds again.
  for (uint32_t i = range.first; km->seeded == km->k && i < range.end; i++) {
    km->labels[i] = -1;
    bounds[i].lower = 0;
  }
  km->chunks[chunk].total = total;
  return true;
}

void sd_plan_kmeans_seed(sd_job *job, sd_kmeans *km) {
  sd_begin_kmeans_job(job, km);
  sd_job_add_phase(job, draw_trials, 1, 0);
  if (km->seeded) {
    sd_add_target_phase(job, km->trials, trial_count(km));
    sd_job_add_phase(job, find_safe_radii, ceil_div(km->seeded, task_centroids(km)), 0);
    sd_add_point_pass(job, try_trials);
  }
  sd_job_add_phase(job, choose_winner, 1, 0);
  sd_add_point_pass(job, adopt_winner);
}

static bool sample_points(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  const sd_kmeans *km = kmeans_of(job);
  const sd_range range = range_of(km->k, sd_chunk_clusters(km), chunk);
  for (uint32_t j = range.first; j < range.end; j++) {
    const uint32_t i = usable_point(km, (uint32_t)((uint64_t)j * km->n / km->k));
    copy_bytes(centroid_row(km, j), point_row(km, i), km->row_bytes);
  }
  return true;
}

void sd_plan_kmeans_sample(sd_job *job, sd_kmeans *km) {
  sd_begin_kmeans_job(job, km);
  sd_add_cluster_pass(job, sample_points);
}
