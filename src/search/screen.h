// The integer screen: rows as small integers, whose products bound the distance from both sides.
// docs/screen.md proves the bounds.
#ifndef SD_SCREEN_H
#define SD_SCREEN_H

#include "distance/measure.h"

// A block of codes is [pairs of columns][CODE_ROWS][2] bytes, each a code + CODE_OFFSET, and then
// [CODE_STATS][CODE_ROWS] floats.
//
// A strip of queries has, for each chunk of CHUNK_PAIRS pairs, STRIP_ROWS words that cancel the
// offset and then STRIP_ROWS words a pair; and at its end [CODE_STATS][STRIP_ROWS] floats. A word
// holds the pair as two int16, or for relaxed SIMD twice as two int8.
enum { CODE_ROWS = 16, CODE_OFFSET = 64, CHUNK_PAIRS = 32, PAIR_BYTES = 2 * CODE_ROWS };
enum { CODE_SCALE, CODE_BIAS, CODE_LENGTH, CODE_RESIDUE, CODE_STATS };

INLINE bool can_screen(const sd_measure_job *job) {
  const sd_metric metric = job->metric;
  // Past the upper limit an int32 product could overflow.
  return job->width >= 24 && job->width <= 1 << 21 &&
         (metric == SD_EUCLIDEAN || metric == SD_SQEUCLIDEAN || metric == SD_COSINE ||
          metric == SD_DOT);
}

INLINE uint32_t code_pairs(const sd_measure_job *job) { return round_up(job->width, 8) / 2; }

INLINE uint32_t code_block_bytes(const sd_measure_job *job) {
  return code_pairs(job) * PAIR_BYTES + CODE_STATS * CODE_ROWS * sizeof(float);
}

INLINE uint64_t codes_bytes(const sd_measure_job *job, uint64_t rows) {
  return (uint64_t)ceil_div(rows, CODE_ROWS) * code_block_bytes(job);
}

INLINE uint32_t query_words(const sd_measure_job *job) {
  return (code_pairs(job) + ceil_div(code_pairs(job), CHUNK_PAIRS)) * STRIP_ROWS;
}

INLINE uint64_t queries_bytes(const sd_measure_job *job, uint64_t rows) {
  return (uint64_t)ceil_div(rows, STRIP_ROWS) * (query_words(job) + CODE_STATS * STRIP_ROWS) *
         sizeof(int32_t);
}

// Each takes sd_duo_bytes of scratch. Points before `kept` are already encoded.
void sd_find_centre(const sd_measure_job *job, void *scratch);
void sd_encode_points(const sd_measure_job *job, sd_row_range rows, uint32_t kept, void *codes,
                      void *scratch);
void sd_encode_queries(const sd_measure_job *job, sd_row_range rows, void *strips, void *scratch);

// out = row (at unit length for cosine) - basis.origin. NaN if that cannot be had.
void sd_centre_row_f32(const sd_measure_job *job, const void *row, void *out);
void sd_centre_row_f64(const sd_measure_job *job, const void *row, void *out);

// out[query][MAX_BLOCK_COLUMNS]: the products of a strip's codes with those of `points` points.
void sd_code_products(const sd_measure_job *job, const void *strip, uint32_t rows,
                      const void *codes, uint32_t points, int32_t *out);

// Goes on listing the points whose lower bounds for query `row` are not above `limit`. Their lower
// and upper bounds, on |x - y|^2 or on -x.y for dot, go to `bounds`; NaN means that there are none.
void sd_sift_codes(const sd_measure_job *job, const void *strip, uint32_t row, const void *codes,
                   const int32_t *products, uint32_t points, float limit, sd_sieve *sieve,
                   f64x2 *bounds);

#endif
