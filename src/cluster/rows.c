// Float64 arithmetic on rows of either dtype, two columns at a time.
#include "cluster/kmeans.h"

INLINE f64x2 load_two(sd_dtype dtype, const void *row, uint32_t i) {
  if (dtype == SD_FLOAT64) return load((const double *)row + i);
  return promote_low((f32x4)load_words((const float *)row + i, 2));
}

INLINE double squared_distance(sd_dtype dtype, const sd_kmeans *km, const void *a, const void *b) {
  // The squares of float32 values are always in range, so their sum can be scaled instead.
  const double each = dtype == SD_FLOAT64 ? km->scale : 1;
  f64x2 sums[4] = {0};
  uint32_t i = 0;
  for (; i + 8 <= km->width; i += 8) {
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++) {
      const f64x2 difference =
          load_two(dtype, a, i + 2 * v) * each - load_two(dtype, b, i + 2 * v) * each;
      sums[v] += difference * difference;
    }
  }
  double sum = sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < km->width; i++) {
    const double difference = value_at(dtype, a, i) * each - value_at(dtype, b, i) * each;
    sum += difference * difference;
  }
  return dtype == SD_FLOAT64 ? sum : sum * km->scale * km->scale;
}

double sd_squared_distance(const sd_kmeans *km, const void *a, const void *b) {
  return km->dtype == SD_FLOAT32 ? squared_distance(SD_FLOAT32, km, a, b)
                                 : squared_distance(SD_FLOAT64, km, a, b);
}

INLINE void add_row(sd_dtype dtype, const sd_kmeans *km, const void *row, double *sums) {
  const uint32_t width = km->width;
  const double scale = km->scale;
  uint32_t i = 0;
  for (; i + 8 <= width; i += 8) {
    UNROLLED_FOR (uint32_t at = 0; at < 8; at += 2)
      store(sums + i + at, load(sums + i + at) + load_two(dtype, row, i + at) * scale);
  }
  for (; i < width; i++) sums[i] += value_at(dtype, row, i) * scale;
}

void sd_add_row(const sd_kmeans *km, const void *row, double *sums) {
  if (km->dtype == SD_FLOAT32) {
    add_row(SD_FLOAT32, km, row, sums);
  } else {
    add_row(SD_FLOAT64, km, row, sums);
  }
}

double sd_centre_row(const sd_kmeans *km, const void *row, float *out) {
  const sd_dtype dtype = km->dtype;
  const uint32_t width = km->width;
  const double scale = km->scale;
  const double *mean = km->mean;
  f64x2 squares = {0};
  for (uint32_t i = 0; i + 2 <= width; i += 2) {
    const f64x2 centred = load_two(dtype, row, i) * scale - load(mean + i);
    store_words(out + i, (v128_t)demote_low(centred), 2);
    squares += centred * centred;
  }
  if (width % 2 == 0) return sum_lanes(squares);
  const double last = value_at(dtype, row, width - 1) * scale - mean[width - 1];
  out[width - 1] = (float)last;
  return sum_lanes(squares) + last * last;
}

double sd_row_peak(const sd_kmeans *km, const void *row) {
  f64x2 peaks = splat(fabs(value_at(km->dtype, row, km->width - 1)));
  ivec nans = {0};
  for (uint32_t i = 0; i + 2 <= km->width; i += 2) {
    const f64x2 values = load_two(km->dtype, row, i);
    peaks = vmax(peaks, vabs(values));
    nans |= is_nan(values);
  }
  return any(nans) ? NAN : vmax(peaks, swap_halves(peaks))[0];
}

void sd_normalize_row(const sd_kmeans *km, const void *row, double peak, void *out) {
  const sd_dtype dtype = km->dtype;
  const uint32_t width = km->width;
  // The first factor keeps the squares in range. A subnormal peak has no inverse.
  const double first = 1 / (peak > 0x1p-1000 ? peak : 0x1p-1000);
  const double last = value_at(dtype, row, width - 1) * first;
  f64x2 squares = {width % 2 ? last * last : 0, 0};
  for (uint32_t i = 0; i + 2 <= width; i += 2) {
    const f64x2 values = load_two(dtype, row, i) * first;
    squares += values * values;
  }
  const double second = 1 / sqrt(sum_lanes(squares));
  for (uint32_t i = 0; i < width; i++)
    set_value(dtype, out, i, value_at(dtype, row, i) * first * second);
}
