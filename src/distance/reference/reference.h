// The reference path: float64 arithmetic, in forms that neither cancel, overflow nor underflow. It
// measures what no quicker kernel can be trusted with, and prepares most rows for the tiles.
//
// It works on two rows at once, as an array of vectors with one row in each lane.
#ifndef SD_REFERENCE_H
#define SD_REFERENCE_H

#include "distance/kernels/kernels.h"

// ---- sums.c ----

// The sum of a term along `count` vectors. For LOG_RATIO, the logarithms of `a` follow it.
// `limit` is that of TINY_VALUES.
vec sd_reference_sum(sd_term term, const vec *a, const vec *b, uint32_t count, double limit);

// The same for a term that takes one row, or a row with itself.
INLINE vec sum_of_row(sd_term term, const vec *rows, uint32_t count) {
  return sd_reference_sum(term, rows, rows, count, 0);
}

// The sum of rows[i] * weights[i].
vec sd_weighted_sum(const vec *rows, const double *weights, uint32_t count);
void sd_scale_rows(vec *rows, uint32_t count, vec factor);
// vlog and vexp out of line, for code that need not be quick.
vec sd_log(vec x, double of_zero);
vec sd_exp(vec x);

// ---- prepare.c ----

// Loads two stored rows into `rows` and prepares them, but for any linear map. Returns their
// squared lengths if the preparation is to unit length, and their counts of bits if it is to bits.
vec sd_prepare_rows(const sd_metric *metric, sd_side side, const void *const stored[LANES],
                    vec *rows);

// ---- norms.c ----

// Whether the metric is one that sd_norms_of_difference measures.
INLINE bool is_norm_of_difference(const sd_metric *metric) {
  const sd_metric_traits *traits = metric->traits;
  return has_linear_map(traits) ||
         (traits->preparation == AS_GIVEN &&
          (traits->term == POWERED_DIFFERENCE || traits->term == SQUARED_DIFFERENCE));
}

// The distances between x and y. `spare` has room for as many vectors as they do.
vec sd_norms_of_difference(const sd_metric *metric, const vec *x, const vec *y, vec *spare);

// ---- pairs.c ----

// `out` is aligned, and holds MAX_PAIRS.
void sd_reference_pairs(const sd_metric *metric, sd_pairs pairs, double *out, void *scratch);

#endif
