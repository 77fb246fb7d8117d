// The memory of a k-means run, and how its passes are cut into tasks.
#include "cluster/bounds.h"

_Static_assert(sizeof(sd_kmeans) <= SD_KMEANS_BYTES, "the host must have room for the state");

enum { MAX_PARTS = 16 };

static void carve(sd_kmeans *km, sd_arena *workspace) {
  const uint64_t n = km->n;
  const uint64_t k = km->k;
  km->chunks = sd_carve(workspace, (uint64_t)km->chunk_count * sizeof(sd_chunk));
  km->sums = sd_carve(workspace, km->parts * k * km->width * sizeof(double));
  km->mean = sd_carve(workspace, km->width * sizeof(double));
  km->bounds = sd_carve(workspace, n * sizeof(sd_point_bounds));
  km->clusters = sd_carve(workspace, k * sizeof(sd_cluster));
  if (!km->has_init) {
    km->trials = sd_carve(workspace, (uint64_t)MAX_TRIALS * km->row_bytes);
    km->nearer = sd_carve(workspace, n * sizeof(uint16_t));
  }
  sd_carve_prepared_rows(km, workspace);
}

double sd_kmeans_init(sd_kmeans *km, const sd_kmeans_request *request) {
  *km = (sd_kmeans){
      .dtype = request->dtype,
      .n = request->n,
      .width = request->width,
      .k = request->k,
      .row_bytes = request->width * dtype_bytes(request->dtype),
      .has_init = request->has_init,
      .spherical = request->unit_points != NULL,
      .tolerance = request->tolerance,
      .given = request->points,
      .points = request->unit_points ? request->unit_points : request->points,
      .unit_points = request->unit_points,
      .centroids = request->centroids,
      .labels = request->labels,
      .chunk_points = max32(1, STEP_WORK / 32 / (request->width + 16)),
      .bad_point = UINT32_MAX,
      .bad_centroid = UINT32_MAX,
      .random = (uint64_t)request->seed,
  };
  km->chunk_count = ceil_div(km->n, km->chunk_points);
  // The number of threads has no say here, or it would change the rounding of the sums.
  km->parts = clamp32(min32(km->chunk_count, km->n / km->k / 8), 1, MAX_PARTS);
  sd_arena measure = {0};
  carve(km, &measure);
  return (double)measure.used;
}

void sd_kmeans_start(sd_kmeans *km, void *workspace) { carve(km, &(sd_arena){.base = workspace}); }

static uint32_t count_empty(const sd_kmeans *km) {
  uint32_t empty = 0;
  for (uint32_t j = 0; j < km->k; j++) empty += km->clusters[j].size == 0;
  return empty;
}

// Between unit rows the cosine distance is half the squared distance. From a zero row it is 1.
static double inertia(const sd_kmeans *km) {
  const double squares = sd_total_of_chunks(km) / km->scale / km->scale;
  if (!km->spherical) return squares;
  return km->left_out == km->n && !km->has_init ? 0 : squares / 2 + km->left_out;
}

double sd_kmeans_get(const sd_kmeans *km, sd_kmeans_property property) {
  switch (property) {
  case SD_KMEANS_BAD_POINT: return (int32_t)km->bad_point;
  case SD_KMEANS_BAD_CENTROID: return (int32_t)km->bad_centroid;
  case SD_KMEANS_EMPTY: return count_empty(km);
  case SD_KMEANS_SETTLED: return km->settled;
  case SD_KMEANS_INERTIA: return inertia(km);
  }
  return NAN;
}

void sd_begin_kmeans_job(sd_job *job, sd_kmeans *km) {
  sd_job_init(job, sizeof(sd_kmeans_job));
  ((sd_kmeans_job *)job)->kmeans = km;
  job->scratch_bytes = sd_batch_bytes(km);
}

void sd_add_point_pass(sd_job *job, sd_step_fn *step) {
  sd_job_add_phase(job, step, kmeans_of(job)->chunk_count, 0);
}

uint32_t sd_chunk_clusters(const sd_kmeans *km) { return ceil_div(km->chunk_points, km->parts); }

void sd_add_cluster_pass(sd_job *job, sd_step_fn *step) {
  const sd_kmeans *km = kmeans_of(job);
  sd_job_add_phase(job, step, ceil_div(km->k, sd_chunk_clusters(km)), 0);
}

double sd_total_of_chunks(const sd_kmeans *km) {
  double total = 0;
  for (uint32_t c = 0; c < km->chunk_count; c++) total += km->chunks[c].total;
  return total;
}
