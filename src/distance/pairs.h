// The pair kernel: distances from the rows as they are stored. A result depends on its two rows
// alone, so search returns these values however it found the pair.
#ifndef SD_PAIRS_H
#define SD_PAIRS_H

#include "distance/metric.h"

enum { MAX_PAIRS = 256 };

// out[i] = d(x[i], y[i]) in the metric's dtype, for up to MAX_PAIRS pairs.
void sd_pair_distances(const sd_metric *metric, const void *const *x, const void *const *y,
                       uint32_t count, void *out, void *scratch);

// Up to MAX_PAIRS pairs, whose rows on each side follow each other or are all one row.
typedef struct {
  const void *x;
  const void *y;
  uint32_t x_pitch; // the metric's row_bytes, or 0
  uint32_t y_pitch;
  uint32_t count;
} sd_dense_pairs;

void sd_dense_distances(const sd_metric *metric, const sd_dense_pairs *pairs, void *out,
                        void *scratch);

// out[i * pitch + j] = d(x[i], y[j]), for any numbers of rows.
void sd_pair_grid(const sd_metric *metric, sd_row_range x, sd_row_range y, void *out,
                  uint32_t pitch, void *scratch);

#endif
