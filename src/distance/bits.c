// Rows as sets of bits.
#include "core/convert.h"
#include "distance/duo.h"

typedef uint32_t loose_uint32 __attribute__((aligned(1)));
typedef uint64_t loose_uint64 __attribute__((aligned(1)));

// Bits 32 * word on of a row.
INLINE uint32_t word_of_bits(sd_dtype stored, const void *row, uint32_t width, uint32_t word) {
  uint32_t bits = 0;
  if (stored == SD_UINT8) {
    const uint8_t *bytes = (const uint8_t *)row + word * 4;
    const uint32_t count = part_size(width, word * 4, 4);
    if (count == 4) return *(const loose_uint32 *)bytes;
    for (uint32_t i = 0; i < count; i++) bits |= (uint32_t)bytes[i] << 8 * i;
    return bits;
  }
  const float *floats = (const float *)row + word * 32;
  const double *doubles = (const double *)row + word * 32;
  const uint32_t count = part_size(width, word * 32, 32);
  uint32_t i = 0;
  for (; i + 4 <= count; i += 4) {
    bits |= (stored == SD_FLOAT32
                 ? wasm_i32x4_bitmask((v128_t)((f32x4)load(floats + i) != 0))
                 : lane_bits(load(doubles + i) != 0) | lane_bits(load(doubles + i + 2) != 0) << 2)
            << i;
  }
  for (; i < count; i++)
    bits |= (uint32_t)(stored == SD_FLOAT32 ? floats[i] != 0 : doubles[i] != 0) << i;
  return bits;
}

vec sd_duo_bits(const sd_measure_job *job, const void *first, const void *second, vec *duo) {
  for (uint32_t i = 0; i < job->depth; i++) {
    duo[i] = (vec)(ivec){word_of_bits(job->stored, first, job->width, i),
                         word_of_bits(job->stored, second, job->width, i)};
  }
  return sd_duo_sum(COMMON_BITS, duo, duo, job->depth, 0);
}

typedef struct {
  double both[MAX_PAIRS + 1];
  double in_x[MAX_PAIRS + 1];
  double in_y[MAX_PAIRS + 1];
} bit_counts;

INLINE void count_flags(sd_dtype stored, const sd_measure_job *job, const void *const *x,
                        const void *const *y, uint32_t count, bit_counts *out) {
  for (uint32_t i = 0; i < count; i++) {
    int both = 0;
    int in_x = 0;
    int in_y = 0;
    for (uint32_t word = 0; word < job->depth; word++) {
      const uint32_t a = word_of_bits(stored, x[i], job->width, word);
      const uint32_t b = word_of_bits(stored, y[i], job->width, word);
      both += __builtin_popcount(a & b);
      in_x += __builtin_popcount(a);
      in_y += __builtin_popcount(b);
    }
    out->both[i] = both;
    out->in_x[i] = in_x;
    out->in_y[i] = in_y;
  }
}

INLINE int differing_bits(const char *x, const char *y, uint32_t width) {
  int count = 0;
  uint32_t at = 0;
  for (; at + 16 <= width; at += 16) {
    UNROLLED_FOR (uint32_t i = 0; i < 2; i++)
      count += __builtin_popcountll(((const loose_uint64 *)(x + at))[i] ^
                                    ((const loose_uint64 *)(y + at))[i]);
  }
  for (; at < width; at += 4)
    count += __builtin_popcount(word_of_bits(SD_UINT8, x, width, at / 4) ^
                                word_of_bits(SD_UINT8, y, width, at / 4));
  return count;
}

void sd_bit_pairs(const sd_measure_job *job, const void *const *x, const void *const *y,
                  uint32_t count, void *out) {
  if (job->stored == SD_UINT8) {
    for (uint32_t i = 0; i < count; i++)
      ((float *)out)[i] = (float)differing_bits(x[i], y[i], job->width);
    return;
  }
  bit_counts counts;
  if (job->stored == SD_FLOAT32) {
    count_flags(SD_FLOAT32, job, x, y, count, &counts);
  } else {
    count_flags(SD_FLOAT64, job, x, y, count, &counts);
  }
  counts.both[count] = counts.in_x[count] = counts.in_y[count] = 0;
  for (uint32_t i = 0; i < count; i += LANES) {
    store(counts.both + i,
          from_bit_counts(job->metric, load(counts.both + i), load(counts.in_x + i),
                          load(counts.in_y + i), job->width));
  }
  sd_narrow_block(counts.both, count, out, job->dtype);
}
