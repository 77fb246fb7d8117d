// SD_BIT_PAIRS: rows as sets of bits.
#include "core/convert.h"
#include "distance/kernels/kernels.h"

typedef uint32_t unaligned_uint32 __attribute__((aligned(1)));
typedef uint64_t unaligned_uint64 __attribute__((aligned(1)));

INLINE uint32_t word_of_bytes(const uint8_t *row, uint32_t width, uint32_t word) {
  const uint8_t *bytes = row + word * 4;
  const uint32_t count = min32(width - word * 4, 4);
  if (count == 4) return *(const unaligned_uint32 *)bytes;
  uint32_t bits = 0;
  for (uint32_t i = 0; i < count; i++) bits |= (uint32_t)bytes[i] << 8 * i;
  return bits;
}

INLINE uint32_t word_of_flags(sd_dtype dtype, const void *row, uint32_t width, uint32_t word) {
  const float *floats = (const float *)row + word * 32;
  const double *doubles = (const double *)row + word * 32;
  const uint32_t count = min32(width - word * 32, 32);
  uint32_t bits = 0;
  UNROLLED_FOR (uint32_t i = 0; i < 32; i += 4) {
    if (i + 4 > count) continue;
    bits |= (dtype == SD_FLOAT32
                 ? wasm_i32x4_bitmask((v128_t)((f32x4)load(floats + i) != 0))
                 : lane_bits(load(doubles + i) != 0) | lane_bits(load(doubles + i + 2) != 0) << 2)
            << i;
  }
  for (uint32_t i = count / 4 * 4; i < count; i++)
    bits |= (uint32_t)(value_at(dtype, row, word * 32 + i) != 0) << i;
  return bits;
}

uint32_t sd_word_of_bits(const sd_metric *metric, const void *row, uint32_t word) {
  switch (metric->stored) {
  case SD_FLOAT32: return word_of_flags(SD_FLOAT32, row, metric->width, word);
  case SD_FLOAT64: return word_of_flags(SD_FLOAT64, row, metric->width, word);
  default: return word_of_bytes(row, metric->width, word);
  }
}

INLINE int differing_bits(const uint8_t *x, const uint8_t *y, uint32_t width) {
  int count = 0;
  uint32_t at = 0;
  for (; at + 16 <= width; at += 16) {
    UNROLLED_FOR (uint32_t i = 0; i < 2; i++)
      count += __builtin_popcountll(((const unaligned_uint64 *)(x + at))[i] ^
                                    ((const unaligned_uint64 *)(y + at))[i]);
  }
  for (; at < width; at += 4)
    count += __builtin_popcount(word_of_bytes(x, width, at / 4) ^ word_of_bytes(y, width, at / 4));
  return count;
}

typedef struct {
  ALIGNED double sums[MAX_PAIRS + LANES];
  double x_bits[MAX_PAIRS + LANES];
  double y_bits[MAX_PAIRS + LANES];
} bit_counts;

INLINE void count_flags(sd_dtype dtype, const sd_metric *metric, sd_pairs pairs, bit_counts *out) {
  for (uint32_t i = 0; i < pairs.count; i++) {
    int both = 0;
    int in_x = 0;
    int in_y = 0;
    for (uint32_t word = 0; word < metric->depth; word++) {
      const uint32_t a = word_of_flags(dtype, pairs.x[i], metric->width, word);
      const uint32_t b = word_of_flags(dtype, pairs.y[i], metric->width, word);
      both += __builtin_popcount(a & b);
      in_x += __builtin_popcount(a);
      in_y += __builtin_popcount(b);
    }
    out->sums[i] = both;
    out->x_bits[i] = in_x;
    out->y_bits[i] = in_y;
  }
}

void sd_bit_pairs(const sd_metric *metric, sd_pairs pairs, void *out) {
  bit_counts counts;
  switch (metric->stored) {
  case SD_FLOAT32: count_flags(SD_FLOAT32, metric, pairs, &counts); break;
  case SD_FLOAT64: count_flags(SD_FLOAT64, metric, pairs, &counts); break;
  default:
    for (uint32_t i = 0; i < pairs.count; i++)
      counts.sums[i] = metric->gain * differing_bits(pairs.x[i], pairs.y[i], metric->width);
  }
  // Finishing in float64 rounds a float32 ratio correctly.
  const sd_sums sums = {
      .sums = counts.sums,
      .count = pairs.count,
      .x_bits = counts.x_bits,
      .y_bits = counts.y_bits,
  };
  sd_distance_kernels_f64.finish(metric, &sums, counts.sums);
  sd_narrow_block(counts.sums, pairs.count, out, metric->dtype);
}
