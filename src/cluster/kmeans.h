// The state of a k-means run, which lasts from job to job. docs/internals/clustering.md has the
// plan.
//
// All distances here are between rows multiplied by `scale`, a power of two that keeps their
// squares within range.
#ifndef SD_KMEANS_H
#define SD_KMEANS_H

#include "core/job.h"
#include "core/simd.h"
#include "distance/metric.h"
#include "segdist/cluster.h"

// The most candidates that k-means++ tries for one centroid.
enum { MAX_TRIALS = 16 };

// Widens a bound on a distance by more than all the rounding in it.
#define SLACK 1e-6

// Hamerly's bounds. A point whose `upper` is below its `lower` keeps its label.
typedef struct {
  double upper; // on the distance to its centroid; -INFINITY if the point is left out
  double lower; // on the distance to any other
} sd_point_bounds;

typedef struct {
  _Atomic uint32_t size;
  _Atomic bool changed; // whether it has gained or lost a point since the last update
  double drift;         // how far that update moved its centroid
  double safe_square;   // no trial of k-means++ takes a point within this squared distance
} sd_cluster;

// What a pass found in one chunk of points.
typedef struct {
  double total;
  double peak;
  uint32_t farthest;
  double gains[MAX_TRIALS];
} sd_chunk;

// The rows with which points are compared: the centroids, or the trials of k-means++.
typedef struct {
  const char *rows;
  uint32_t count;
  char *codes;
  char *panels;
  float *biases;
} sd_targets;

struct sd_kmeans {
  sd_dtype dtype;
  uint32_t n, width, k, row_bytes;
  bool has_init, spherical;
  double tolerance;
  const char *given;
  const char *points; // `given`, or `unit_points`
  char *unit_points;
  char *centroids;
  int32_t *labels;

  uint32_t chunk_points; // how many points one step of a pass takes
  uint32_t chunk_count;
  uint32_t parts; // runs of chunks that are summed apart
  sd_chunk *chunks;
  double *sums; // [parts][k][width], all zero between updates

  _Atomic uint32_t bad_point;
  _Atomic uint32_t bad_centroid;
  _Atomic uint32_t left_out;
  double scale;
  double *mean;
  double spread; // the sum of the points' squared distances from their mean

  char *point_codes;            // NULL if the rows are too narrow to gain by codes
  _Atomic bool codes_are_loose; // they have proved to rule out too little
  float *origin;                // a row of zeros
  sd_targets targets;

  sd_point_bounds *bounds;
  sd_cluster *clusters;
  uint32_t fastest; // the cluster with the largest drift
  double second_drift;
  bool settled;

  // For k-means++, which keeps each point's least squared distance in bounds[].lower, and
  // that centroid in labels[].
  uint64_t random;
  uint32_t seeded;
  uint32_t winner;
  char *trials;
  uint16_t *nearer; // for each point, a bit for each trial that is nearer than that
};

// ---- state.c ----

typedef struct {
  sd_job job;
  sd_kmeans *kmeans;
  uint32_t task_points; // of the assignment step
} sd_kmeans_job;

INLINE sd_kmeans *kmeans_of(sd_job *job) { return ((sd_kmeans_job *)job)->kmeans; }

typedef struct {
  uint32_t first, end;
} sd_range;

INLINE sd_range range_of(uint32_t total, uint32_t size, uint32_t number) {
  return (sd_range){number * size, number * size + part_size(total, number * size, size)};
}

INLINE sd_range chunk_range(const sd_kmeans *km, uint32_t chunk) {
  return range_of(km->n, km->chunk_points, chunk);
}

INLINE const char *point_row(const sd_kmeans *km, uint32_t i) {
  return km->points + (size_t)i * km->row_bytes;
}

INLINE char *centroid_row(const sd_kmeans *km, uint32_t j) {
  return km->centroids + (size_t)j * km->row_bytes;
}

INLINE double *sums_of(const sd_kmeans *km, uint32_t part, uint32_t j) {
  return km->sums + ((size_t)part * km->k + j) * km->width;
}

INLINE bool is_left_out(const sd_kmeans *km, uint32_t i) {
  return km->bounds[i].upper == -INFINITY;
}

void sd_begin_kmeans_job(sd_job *job, sd_kmeans *km);
// Adds a phase with one task of one step for each chunk of points.
void sd_add_point_pass(sd_job *job, sd_step_fn *step);
// The same for clusters, in chunks of sd_chunk_clusters.
void sd_add_cluster_pass(sd_job *job, sd_step_fn *step);
uint32_t sd_chunk_clusters(const sd_kmeans *km);
double sd_total_of_chunks(const sd_kmeans *km);

// ---- rows.c: float64 arithmetic on rows of either dtype ----

double sd_squared_distance(const sd_kmeans *km, const void *a, const void *b);
// sums += scale * row
void sd_add_row(const sd_kmeans *km, const void *row, double *sums);
// out = scale * row - mean. Returns its squared length.
double sd_centre_row(const sd_kmeans *km, const void *row, float *out);
// The largest magnitude, which is not finite if some value is not.
double sd_row_peak(const sd_kmeans *km, const void *row);
// `peak` is the row's, and is not 0. `out` may be `row`.
void sd_normalize_row(const sd_kmeans *km, const void *row, double peak, void *out);

// ---- assign.c and update.c ----

void sd_move_point(sd_kmeans *km, uint32_t i, uint32_t cluster);
// Adds the phase that sums the points of each changed cluster.
void sd_add_sum_phase(sd_job *job);
// Gives the mean of a cluster's summed points, still scaled, and clears its sums.
void sd_take_mean(const sd_kmeans *km, uint32_t cluster, uint32_t size, double *mean);

#endif
