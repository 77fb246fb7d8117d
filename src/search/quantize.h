// Scalar quantization for the int8 prefilter: a row, less a centre, as a scale times small whole
// numbers, with a bound on what they miss. docs/internals/prefilter.md proves the bounds.
#ifndef SD_QUANTIZE_H
#define SD_QUANTIZE_H

#include "core/simd.h"
#include "distance/metric.h"

typedef struct {
  sd_dtype dtype; // of the rows: float32 or float64
  uint32_t width;
  sd_geometry geometry;
  const void *centre; // a row of that dtype
  // Whether the points are stored as int8 and a scale. Those bytes then serve as their codes.
  bool int8_points;
} sd_quantizer;

// Points are kept in groups of CODE_ROWS. A group starts with [pairs of columns][CODE_ROWS][2]
// bytes, each a code + CODE_OFFSET; or, for int8 points, with the int32 sum of each row's bytes.
// Then come [CODE_STATS][CODE_ROWS] floats.
enum { CODE_ROWS = 16, CODE_OFFSET = 64, PAIR_BYTES = 2 * CODE_ROWS };
enum { CODE_SCALE, CODE_BIAS, CODE_LENGTH, CODE_RESIDUE, CODE_STATS };

// The product of two chunks of this many pairs of codes fits an int16.
enum { CHUNK_PAIRS = 32 };

// Covers every floating-point rounding, relative to the rows' lengths.
#define CODE_MARGIN 0x1p-11F

typedef struct {
  float stats[CODE_STATS];
  float spread; // what this query adds to the width of each of its intervals
  // For each chunk, a word that cancels CODE_OFFSET, and then a word for each pair: two int16, or
  // for relaxed SIMD the two int8 twice. Against int8 points it is simply each code + CODE_OFFSET,
  // as int16, or for relaxed SIMD as int8, padded with zeros to a multiple of 16.
  ALIGNED int32_t words[];
} sd_query_codes;

// Narrower rows are as cheap to compare in floating point.
enum { LEAST_PREFILTER_WIDTH = 24 };

// Beyond these widths an int32 product could overflow.
INLINE bool can_quantize(const sd_quantizer *quantizer) {
  return quantizer->geometry != SD_GEOMETRY_OTHER &&
         quantizer->width <= (quantizer->int8_points ? 1U << 17 : 1U << 21);
}

INLINE uint32_t code_pairs(const sd_quantizer *quantizer) {
  return round_up(quantizer->width, 8) / 2;
}

// Where the stats of a group start.
INLINE uint32_t code_stats_offset(const sd_quantizer *quantizer) {
  return quantizer->int8_points ? CODE_ROWS * sizeof(int32_t) : code_pairs(quantizer) * PAIR_BYTES;
}

INLINE uint32_t code_group_bytes(const sd_quantizer *quantizer) {
  return code_stats_offset(quantizer) + CODE_STATS * CODE_ROWS * sizeof(float);
}

// Also the offset of a row that starts a group.
INLINE uint64_t codes_bytes(const sd_quantizer *quantizer, uint64_t rows) {
  return (uint64_t)ceil_div(rows, CODE_ROWS) * code_group_bytes(quantizer);
}

INLINE uint32_t query_codes_bytes(const sd_quantizer *quantizer) {
  const uint32_t pairs = code_pairs(quantizer);
  return sizeof(sd_query_codes) + (pairs + round_up(ceil_div(pairs, CHUNK_PAIRS), 4)) * 4;
}

// The `scratch` of each function below.
INLINE uint64_t quantizer_scratch_bytes(const sd_quantizer *quantizer) {
  return (quantizer->width + 4ULL) * 4 * sizeof(double);
}

enum { MAX_CENTRE_SAMPLE = 96 };

// How many of some rows, evenly spaced, are enough to find their centre.
INLINE uint32_t centre_sample_size(const sd_quantizer *quantizer, uint32_t rows) {
  if (rows == 0 || quantizer->geometry == SD_GEOMETRY_INNER_PRODUCT) return 0;
  return 3 * clamp32(min32(rows / 3, (1 << 17) / quantizer->width), 1, MAX_CENTRE_SAMPLE / 3);
}

// Writes a centre for rows like the sample, whose size is as above. It ignores quantizer->centre.
void sd_find_centre(const sd_quantizer *quantizer, sd_row_range sample, void *centre,
                    void *scratch);

// Quantizes the rows as points `first` and on of `codes`. The points before them stay as they are.
void sd_quantize_points(const sd_quantizer *quantizer, sd_row_range rows, void *codes,
                        uint32_t first, void *scratch);
// The same for one int8 point, which is `scale` times `bytes`.
void sd_describe_int8_point(const sd_quantizer *quantizer, const int8_t *bytes, float scale,
                            void *codes, uint32_t point, void *scratch);

void sd_quantize_query(const sd_quantizer *quantizer, const void *row, sd_query_codes *out,
                       void *scratch);

// out = factor * row - centre, and returns the factor. That is 1, or for SD_GEOMETRY_ANGULAR what
// gives unit length, or NaN if none does. `out` may be the row.
double sd_centre_row_f32(const sd_quantizer *quantizer, const void *row, void *out);
double sd_centre_row_f64(const sd_quantizer *quantizer, const void *row, void *out);

#endif
