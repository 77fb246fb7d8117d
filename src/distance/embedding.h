// What a spatial index needs in order to prune: coordinates for each row, such that the distance
// grows with a p-norm of their difference.
#ifndef SD_EMBEDDING_H
#define SD_EMBEDDING_H

#include "distance/metric.h"

typedef struct {
  uint32_t axes;         // 0 if the metric has no such coordinates
  double p;              // at least 1, or INFINITY
  const double *weights; // NULL, or a factor for each axis of the difference
  bool squared;          // the distance is the square of the norm
  // 0 if the coordinates are the rows' own values. Otherwise they lie on the unit sphere, the norm
  // is a chord, and the distance is its arc on a sphere of this radius.
  double sphere_radius;
} sd_embedding;

sd_embedding sd_embedding_of(const sd_metric *metric);

// Writes out[rows.count][axes]: the very numbers that the pair kernel measures.
void sd_embed_rows(const sd_metric *metric, sd_row_range rows, double *out);

// The pair kernel's distances, bit for bit, between points of the unit sphere: from the three
// doubles at x[i] to those of y[i], where y is [count][3]. The count is at most MAX_PAIRS.
void sd_arcs(const sd_metric *metric, const void *const *x, const double *y, uint32_t count,
             void *out);

#endif
