// Runs a metric's pair kernel, and sends what that cannot get right to the reference path.
#include "distance/pairs.h"

#include "distance/kernels/kernels.h"
#include "distance/reference/reference.h"

// Measures again each pair whose distance is NaN, or every pair if `all`.
NOINLINE void measure_in_float64(const sd_metric *metric, sd_pairs pairs, bool all, void *out,
                                 void *scratch) {
  const void *x[MAX_PAIRS];
  const void *y[MAX_PAIRS];
  uint32_t positions[MAX_PAIRS];
  ALIGNED double distances[MAX_PAIRS];
  // A sum of 0 may have underflowed, but far more often the rows are equal.
  const bool may_be_equal = metric->pair_kernel == SD_SUM_PAIRS && metric->term != PRODUCT;
  uint32_t count = 0;
  for (uint32_t i = 0; i < pairs.count; i++) {
    if (!all && !isnan(value_at(metric->dtype, out, i))) continue;
    if (may_be_equal && metric->kernels->are_equal(pairs.x[i], pairs.y[i], metric->width)) {
      set_value(metric->dtype, out, i, 0);
      continue;
    }
    x[count] = pairs.x[i];
    y[count] = pairs.y[i];
    positions[count++] = i;
  }
  if (count) sd_reference_pairs(metric, (sd_pairs){x, y, count}, distances, scratch);
  for (uint32_t i = 0; i < count; i++) set_value(metric->dtype, out, positions[i], distances[i]);
}

void sd_pair_distances(const sd_metric *metric, const void *const *x, const void *const *y,
                       uint32_t count, void *out, void *scratch) {
  const sd_pairs pairs = {x, y, count};
  switch (metric->pair_kernel) {
  case SD_BIT_PAIRS: sd_bit_pairs(metric, pairs, out); break;
  case SD_SPHERE_PAIRS: sd_sphere_pairs(metric, pairs, out); break;
  case SD_REFERENCE_PAIRS: measure_in_float64(metric, pairs, true, out, scratch); break;
  default:
    if (metric->kernels->pairs(metric, pairs, out, scratch))
      measure_in_float64(metric, pairs, false, out, scratch);
  }
}

// `out` has room for 3 more.
INLINE void point_at_rows(const sd_metric *metric, sd_row_range rows, uint32_t first,
                          uint32_t count, const void **out) {
  if (rows.list || rows.pointers) {
    for (uint32_t i = 0; i < count; i++) out[i] = row_at(metric, rows, first + i);
  } else {
    space_pointers(out, row_at(metric, rows, first), metric->row_bytes, count);
  }
}

void sd_pair_grid(const sd_metric *metric, sd_row_range x, sd_row_range y, void *out,
                  uint32_t pitch, void *scratch) {
  const void *xs[MAX_PAIRS + 3];
  const void *ys[MAX_PAIRS + 3];
  if (y.count == 0) return;
  // Short rows of results that follow each other share a call.
  const uint32_t together = pitch == y.count ? max32(1, MAX_PAIRS / y.count) : 1;
  for (uint32_t i = 0; i < x.count; i += together) {
    const uint32_t rows = part_size(x.count, i, together);
    for (uint32_t j = 0; j < y.count; j += MAX_PAIRS) {
      const uint32_t columns = part_size(y.count, j, MAX_PAIRS);
      for (uint32_t r = 0; r < rows; r++) {
        space_pointers(xs + r * columns, row_at(metric, x, i + r), 0, columns);
        point_at_rows(metric, y, j, columns, ys + r * columns);
      }
      sd_pair_distances(metric, xs, ys, rows * columns,
                        (char *)out + (i * pitch + j) * dtype_bytes(metric->dtype), scratch);
    }
  }
}
