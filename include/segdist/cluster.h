// k-means. The host keeps an sd_kmeans and its workspace for the whole run, and runs these jobs:
//
//   prepare;  seed k times, or sample, unless it has written the first centroids itself;
//   do { assign; refill if a cluster is empty; update } until that settles;  assign;  finish
//
// Every label is decided by float64 distances, and every sum is taken in a fixed order, so the
// result depends on neither the threads nor the engine.
#ifndef SEGDIST_CLUSTER_H
#define SEGDIST_CLUSTER_H

#include "segdist/core.h"

typedef struct {
  sd_dtype dtype; // float32 or float64
  uint32_t n;
  uint32_t width;
  uint32_t k;
  const void *points; // [n][width]
  void *centroids;    // [k][width]
  int32_t *labels;    // [n]; -1 for a row that is left out: not finite, or zero under cosine
  bool has_init;      // whether `centroids` holds the start
  // For cosine ("spherical") k-means, room for the points at unit length. It may be `points`.
  void *unit_points;
  double tolerance; // of the centroids' squared movement, relative to the columns' mean variance
  double seed;      // a whole number
} sd_kmeans_request;

typedef struct sd_kmeans sd_kmeans;
enum { SD_KMEANS_BYTES = 512 };

typedef enum {
  SD_KMEANS_BAD_POINT,    // the first row that is not finite, or -1; known after prepare
  SD_KMEANS_BAD_CENTROID, // the first of the start that is not finite, or zero under cosine
  SD_KMEANS_EMPTY,        // how many clusters assign left empty
  SD_KMEANS_SETTLED,      // 1 if update moved the centroids by no more than the tolerance
  SD_KMEANS_INERTIA,      // known after finish
} sd_kmeans_property;

// Returns the size of the workspace.
double SD_API(sd_kmeans_init)(sd_kmeans *kmeans, const sd_kmeans_request *request);
void SD_API(sd_kmeans_start)(sd_kmeans *kmeans, void *workspace);
double SD_API(sd_kmeans_get)(const sd_kmeans *kmeans, sd_kmeans_property property);

// Checks the rows, and makes of them all that the rounds need.
void SD_API(sd_plan_kmeans_prepare)(sd_job *job, sd_kmeans *kmeans);
// Chooses the next centroid by greedy k-means++.
void SD_API(sd_plan_kmeans_seed)(sd_job *job, sd_kmeans *kmeans);
// Starts from k rows spread evenly over the points.
void SD_API(sd_plan_kmeans_sample)(sd_job *job, sd_kmeans *kmeans);
// Labels each point with its nearest centroid, the first of equals.
void SD_API(sd_plan_kmeans_assign)(sd_job *job, sd_kmeans *kmeans);
// Gives each empty cluster the point that is farthest from its own centroid.
void SD_API(sd_plan_kmeans_refill)(sd_job *job, sd_kmeans *kmeans);
// Moves each centroid to the mean of its points.
void SD_API(sd_plan_kmeans_update)(sd_job *job, sd_kmeans *kmeans);
// Finds the inertia, and gives label 0 to the rows that were left out.
void SD_API(sd_plan_kmeans_finish)(sd_job *job, sd_kmeans *kmeans);

#endif
