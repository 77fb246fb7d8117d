// The update step. Only the clusters that have gained or lost a point are summed again.
#include "cluster/kmeans.h"

// Part p sums every `parts`-th chunk from chunk p on.
static bool sum_points(sd_job *job, uint32_t part, uint32_t step, void *scratch) {
  const sd_kmeans *km = kmeans_of(job);
  const uint32_t chunk = part + step * km->parts;
  const sd_range range = chunk_range(km, chunk);
  for (uint32_t i = range.first; i < range.end; i++) {
    const int32_t label = km->labels[i];
    if (label >= 0 && km->clusters[label].changed)
      sd_add_row(km, point_row(km, i), sums_of(km, part, (uint32_t)label));
  }
  return chunk + km->parts >= km->chunk_count;
}

void sd_add_sum_phase(sd_job *job) {
  const sd_kmeans *km = kmeans_of(job);
  sd_job_add_phase(job, sum_points, km->parts, km->chunk_count);
}

void sd_take_mean(const sd_kmeans *km, uint32_t cluster, uint32_t size, double *mean) {
  zero_bytes(mean, km->width * sizeof(double));
  for (uint32_t part = 0; part < km->parts; part++) {
    double *sums = sums_of(km, part, cluster);
    for (uint32_t i = 0; i < km->width; i++) mean[i] += sums[i];
    zero_bytes(sums, km->width * sizeof(double));
  }
  for (uint32_t i = 0; i < km->width; i++) mean[i] /= size;
}

// Returns how far it moved. Points whose directions cancel leave it where it is.
static double move_centroid(const sd_kmeans *km, uint32_t j, double *mean) {
  void *row = mean + km->width;
  sd_take_mean(km, j, km->clusters[j].size, mean);
  for (uint32_t i = 0; i < km->width; i++) set_value(km->dtype, row, i, mean[i] / km->scale);
  if (km->spherical) {
    const double peak = sd_row_peak(km, row);
    if (peak == 0) return 0;
    sd_normalize_row(km, row, peak, row);
  }
  const double drift = sqrt(sd_squared_distance(km, row, centroid_row(km, j)));
  copy_bytes(centroid_row(km, j), row, km->row_bytes);
  return drift;
}

static bool move_centroids(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  const sd_kmeans *km = kmeans_of(job);
  const sd_range range = range_of(km->k, sd_chunk_clusters(km), chunk);
  for (uint32_t j = range.first; j < range.end; j++) {
    sd_cluster *cluster = &km->clusters[j];
    cluster->drift = cluster->changed && cluster->size ? move_centroid(km, j, scratch) : 0;
    cluster->changed = false;
  }
  return true;
}

static bool review_drift(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  double shift = 0;
  double largest = 0;
  km->second_drift = 0;
  for (uint32_t j = 0; j < km->k; j++) {
    const double drift = km->clusters[j].drift;
    shift += drift * drift;
    if (drift > km->second_drift) km->second_drift = drift < largest ? drift : largest;
    if (drift <= largest) continue;
    largest = drift;
    km->fastest = j;
  }
  const double variance = km->spread / max32(km->n - km->left_out, 1) / km->width;
  km->settled = shift == 0 || shift <= km->tolerance * variance;
  return true;
}

void sd_plan_kmeans_update(sd_job *job, sd_kmeans *km) {
  sd_begin_kmeans_job(job, km);
  job->scratch_bytes = 2ULL * km->width * sizeof(double);
  sd_add_sum_phase(job);
  sd_add_cluster_pass(job, move_centroids);
  sd_job_add_phase(job, review_drift, 1, 0);
}
