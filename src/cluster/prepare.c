// What is done once, before the rounds: check the rows, find their scale and mean, and encode them.
#include "cluster/bounds.h"

static void note_bad_row(_Atomic uint32_t *first, uint32_t row) {
  uint32_t known = *first;
  while (row < known && !atomic_compare_exchange_weak(first, &known, row)) {}
}

// Gives the largest magnitude in a row as it will be used, which for cosine is in `unit`. NaN if
// the row is of no use.
static double admit_row(const sd_kmeans *km, const void *row, double peak, void *unit) {
  if (!isfinite(peak)) return NAN;
  if (!km->spherical) return peak;
  if (peak == 0) {
    zero_bytes(unit, km->row_bytes);
    return NAN;
  }
  sd_normalize_row(km, row, peak, unit);
  return 1;
}

// Puts every usable point in cluster 0, whose mean is then that of all.
static bool check_points(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  const sd_range range = chunk_range(km, chunk);
  double largest = 0;
  for (uint32_t i = range.first; i < range.end; i++) {
    const size_t offset = (size_t)i * km->row_bytes;
    const double peak = sd_row_peak(km, km->given + offset);
    if (!isfinite(peak)) note_bad_row(&km->bad_point, i);
    const double used =
        admit_row(km, km->given + offset, peak, km->spherical ? km->unit_points + offset : NULL);
    const bool left_out = isnan(used);
    if (left_out) km->left_out++;
    if (used > largest) largest = used;
    km->labels[i] = left_out ? -1 : 0;
    km->bounds[i] = (sd_point_bounds){.upper = left_out ? -INFINITY : INFINITY};
  }
  km->chunks[chunk].peak = largest;
  return true;
}

// Leaves each centroid's largest magnitude in its `drift`, for choose_scale.
static bool check_clusters(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  const sd_range range = range_of(km->k, sd_chunk_clusters(km), chunk);
  for (uint32_t j = range.first; j < range.end; j++) {
    char *row = centroid_row(km, j);
    const double peak = km->has_init ? admit_row(km, row, sd_row_peak(km, row), row) : 0;
    if (isnan(peak)) note_bad_row(&km->bad_centroid, j);
    km->clusters[j] = (sd_cluster){.changed = j == 0, .drift = peak};
    for (uint32_t part = 0; part < km->parts; part++)
      zero_bytes(sums_of(km, part, j), km->width * sizeof(double));
  }
  return true;
}

// Brings the largest magnitude to about 2^30: no float32 sum of squares then overflows.
static bool choose_scale(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  double peak = km->dtype == SD_FLOAT32 ? 0x1p-149 : 0x1p-990;
  for (uint32_t c = 0; c < km->chunk_count; c++) {
    if (km->chunks[c].peak > peak) peak = km->chunks[c].peak;
  }
  for (uint32_t j = 0; j < km->k; j++) {
    if (km->clusters[j].drift > peak) peak = km->clusters[j].drift;
    km->clusters[j].drift = 0;
  }
  const double power_of_two = ((f64x2)((ivec)splat(peak) & (ivec)splat(INFINITY)))[0];
  km->scale = 0x1p30 / power_of_two;
  return true;
}

static bool find_mean(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  sd_take_mean(km, 0, max32(km->n - km->left_out, 1), km->mean);
  return true;
}

static bool encode_points(sd_job *job, uint32_t chunk, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  const sd_range range = chunk_range(km, chunk);
  const sd_batch *batch = sd_begin_batch(km, scratch);
  double total = 0;
  for (uint32_t i = range.first; i < range.end; i++) {
    km->labels[i] = -1;
    if (!is_left_out(km, i)) total += sd_prepare_point(km, batch, i);
  }
  km->chunks[chunk].total = total;
  return true;
}

static bool find_spread(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  km->spread = sd_total_of_chunks(km);
  return true;
}

void sd_plan_kmeans_prepare(sd_job *job, sd_kmeans *km) {
  sd_begin_kmeans_job(job, km);
  sd_add_point_pass(job, check_points);
  sd_add_cluster_pass(job, check_clusters);
  sd_job_add_phase(job, choose_scale, 1, 0);
  sd_add_sum_phase(job);
  sd_job_add_phase(job, find_mean, 1, 0);
  sd_add_point_pass(job, encode_points);
  sd_job_add_phase(job, find_spread, 1, 0);
}
