// The two uses of each point's distance from its centroid: to refill empty clusters, and the
// inertia.
#include "cluster/kmeans.h"

static void find_farthest(sd_kmeans *km, uint32_t number) {
  sd_chunk *chunk = &km->chunks[number];
  const sd_range range = chunk_range(km, number);
  chunk->peak = 0;
  for (uint32_t i = range.first; i < range.end; i++) {
    const double distance = km->bounds[i].upper;
    if (distance <= chunk->peak || distance == INFINITY) continue;
    chunk->peak = distance;
    chunk->farthest = i;
  }
}

// Leaves the distances in the upper bounds.
static bool measure_points(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  const sd_range range = chunk_range(km, chunk);
  double total = 0;
  for (uint32_t i = range.first; i < range.end; i++) {
    if (is_left_out(km, i)) continue;
    const double square =
        sd_squared_distance(km, point_row(km, i), centroid_row(km, (uint32_t)km->labels[i]));
    km->bounds[i].upper = sqrt(square);
    total += square;
  }
  km->chunks[chunk].total = total;
  find_farthest(km, chunk);
  return true;
}

// Returns false if every point lies on its centroid.
static bool refill_cluster(sd_kmeans *km, uint32_t cluster) {
  uint32_t best = 0;
  for (uint32_t c = 1; c < km->chunk_count; c++) {
    if (km->chunks[c].peak > km->chunks[best].peak) best = c;
  }
  if (km->chunks[best].peak == 0) return false;
  const uint32_t i = km->chunks[best].farthest;
  sd_move_point(km, i, cluster);
  km->bounds[i] = (sd_point_bounds){.upper = INFINITY};
  find_farthest(km, best);
  return true;
}

static bool refill_clusters(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  enum { STEP_CLUSTERS = 16 };
  sd_kmeans *km = kmeans_of(job);
  // The empty ones are listed first. One that gives up its only point waits for the next round.
  uint32_t *count = scratch;
  uint32_t *empty = count + 1;
  if (step == 0) {
    *count = 0;
    for (uint32_t j = 0; j < km->k; j++) {
      if (km->clusters[j].size == 0) empty[(*count)++] = j;
    }
  }
  const sd_range range = range_of(*count, STEP_CLUSTERS, step);
  for (uint32_t e = range.first; e < range.end; e++) {
    if (!refill_cluster(km, empty[e])) return true;
  }
  return range.end == *count;
}

void sd_plan_kmeans_refill(sd_job *job, sd_kmeans *km) {
  sd_begin_kmeans_job(job, km);
  job->scratch_bytes = (km->k + 1ULL) * sizeof(uint32_t);
  sd_add_point_pass(job, measure_points);
  sd_job_add_phase(job, refill_clusters, 1, 0);
}

static bool label_left_out(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  const sd_kmeans *km = kmeans_of(job);
  const sd_range range = chunk_range(km, chunk);
  for (uint32_t i = range.first; i < range.end; i++) {
    if (km->labels[i] < 0) km->labels[i] = 0;
  }
  return true;
}

void sd_plan_kmeans_finish(sd_job *job, sd_kmeans *km) {
  sd_begin_kmeans_job(job, km);
  sd_add_point_pass(job, measure_points);
  if (km->left_out) sd_add_point_pass(job, label_left_out);
}
