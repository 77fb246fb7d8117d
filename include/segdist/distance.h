// Distances.
//
// Call sd_measure, then the function of one verb. Rows are checked on the way.
#ifndef SEGDIST_DISTANCE_H
#define SEGDIST_DISTANCE_H

#include "segdist/core.h"

typedef enum {
  SD_EUCLIDEAN,
  SD_SQEUCLIDEAN,
  SD_CITYBLOCK,
  SD_CHEBYSHEV,
  SD_MINKOWSKI,
  SD_CANBERRA,
  SD_BRAYCURTIS,
  SD_HAMMING,
  SD_SEUCLIDEAN,
  SD_MAHALANOBIS,
  SD_COSINE,
  SD_CORRELATION,
  SD_DOT,
  SD_JACCARD,
  SD_DICE,
  SD_RUSSELLRAO,
  SD_ROGERSTANIMOTO,
  SD_SOKALSNEATH,
  SD_YULE,
  SD_BITHAMMING,
  SD_HAVERSINE,
  SD_KL,
  SD_JENSENSHANNON,
  SD_HELLINGER,
  SD_KL_RAFT,
} sd_metric;

// x is [m][width] and y is [n][width], both stored as `dtype` (SD_BITHAMMING: as bytes, with
// float32 results). `p` is Minkowski's; `parameter` is a positive V[width], or VI[width][width].
// `prepared` is NULL, or what sd_prepare made of y. y may be a stream if sd_can_stream(metric, m);
// in sd_paired, both may if sd_can_stream(metric, 1).
void SD_API(sd_measure)(sd_job *job, sd_metric metric, sd_dtype dtype, uint32_t width, double p,
                const double *parameter, const sd_source *x, uint32_t m, const sd_source *y,
                uint32_t n, void *prepared);
// Whether m queries take only about one pass over y.
bool SD_API(sd_can_stream)(sd_metric metric, uint32_t m);

// Supplied by the host, for SD_HAVERSINE beyond a million radians: the same angle within -pi...pi.
__attribute__((import_name("wrap_angle"))) double sd_host_wrap(double angle);

double SD_API(sd_prepared_bytes)(sd_metric metric, sd_dtype dtype, uint32_t width, double capacity);
// Checks and prepares rows `first` to n of y. What was made of the earlier rows stays valid
// throughout, unless `first` is 0.
void SD_API(sd_prepare)(sd_job *job, uint32_t first);

typedef enum {
  SD_FULL,      // out[m][n]
  SD_SYMMETRIC, // out[n][n], where x is y
  SD_CONDENSED, // out[n (n - 1) / 2], where x is y
} sd_matrix_form;
void SD_API(sd_matrix)(sd_job *job, sd_matrix_form form, void *out);
// out[i] = d(x[i], y[i]) for i below `count`; a side with one row meets every row of the other.
void SD_API(sd_paired)(sd_job *job, uint32_t count, void *out);

#endif
