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
  const bool may_be_equal = sums_stored_rows(metric) && metric->term != PRODUCT;
  uint32_t doubtful = 0;
  for (uint32_t i = 0; i < pairs.count; i++) {
    positions[doubtful] = i;
    doubtful += all || isnan(value_at(metric->dtype, out, i));
  }
  uint32_t count = 0;
  for (uint32_t j = 0; j < doubtful; j++) {
    const uint32_t i = positions[j];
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

void sd_dense_distances(const sd_metric *metric, const sd_dense_pairs *pairs, void *out,
                        void *scratch) {
  sd_dense_pairs whole = *pairs; // those that the narrow kernel takes
  whole.count = metric->pair_kernel == SD_NARROW_PAIRS ? pairs->count / 4 * 4 : 0;
  const bool failed = whole.count && metric->kernels->narrow_pairs(metric, &whole, out);
  if (!failed && whole.count == pairs->count) return;
  const void *x[MAX_PAIRS + 3];
  const void *y[MAX_PAIRS + 3];
  space_pointers(x, pairs->x, pairs->x_pitch, pairs->count);
  space_pointers(y, pairs->y, pairs->y_pitch, pairs->count);
  if (failed) measure_in_float64(metric, (sd_pairs){x, y, whole.count}, false, out, scratch);
  sd_pair_distances(metric, x + whole.count, y + whole.count, pairs->count - whole.count,
                    (char *)out + whole.count * dtype_bytes(metric->dtype), scratch);
}

void sd_pair_grid(const sd_metric *metric, sd_row_range x, sd_row_range y, void *out,
                  uint32_t pitch, void *scratch) {
  const void *xs[MAX_PAIRS + 3];
  const void *ys[MAX_PAIRS + 3];
  if (y.count == 0) return;
  const uint32_t size = dtype_bytes(metric->dtype);
  // Short rows of results that follow each other share a call.
  const uint32_t together = pitch == y.count ? clamp32(MAX_PAIRS / y.count, 1, x.count) : 1;
  const bool is_dense = together == 1 && !y.list && !y.pointers;
  for (uint32_t j = 0; j < y.count; j += MAX_PAIRS) {
    const uint32_t columns = min32(y.count - j, MAX_PAIRS);
    for (uint32_t i = 0; i < (is_dense ? 1 : columns); i++) ys[i] = row_at(metric, y, j + i);
    for (uint32_t i = columns; i < together * columns; i++) ys[i] = ys[i - columns];
    for (uint32_t i = 0; i < x.count; i += together) {
      const uint32_t rows = min32(x.count - i, together);
      char *to = (char *)out + (i * pitch + j) * size;
      if (is_dense) {
        const sd_dense_pairs pairs = {
            .x = row_at(metric, x, i), .y = ys[0], .y_pitch = metric->row_bytes, .count = columns};
        sd_dense_distances(metric, &pairs, to, scratch);
        continue;
      }
      for (uint32_t r = 0; r < rows; r++)
        space_pointers(xs + r * columns, row_at(metric, x, i + r), 0, columns);
      sd_pair_distances(metric, xs, ys, rows * columns, to, scratch);
    }
  }
}
