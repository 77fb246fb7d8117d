// The int8 prefilter: exact products of quantized rows give an interval for each distance, and a
// point whose whole interval lies beyond a query's bound need not be scored.
#ifndef SD_PREFILTER_H
#define SD_PREFILTER_H

#include "search/quantize.h"
#include "search/threshold.h"

// A call takes up to PRODUCT_QUERIES queries and PRODUCT_POINTS points, or one query and as many
// points as fill the same room.
enum {
  PRODUCT_QUERIES = 4,
  PRODUCT_POINTS = 512,
  PRODUCT_ROOM = PRODUCT_QUERIES * PRODUCT_POINTS,
};

// Some quantized points, from the start of a group on.
typedef struct {
  const void *codes;
  uint32_t count;
  const int8_t *int8_rows; // for int8 points: [count][width], with 15 readable bytes after them
} sd_code_range;

// out[query * PRODUCT_POINTS + point] = the product of their codes. `out` holds PRODUCT_ROOM.
void sd_code_products(const sd_quantizer *quantizer, const sd_query_codes *const *queries,
                      uint32_t query_count, const sd_code_range *points, int32_t *out);

// The same in src/relaxed/, from PRODUCT_QUERIES pointers to the queries' words.
void sd_relaxed_products(const sd_quantizer *quantizer, const int32_t *const *words,
                         uint32_t query_count, const sd_code_range *points, int32_t *out);

// One query against some points.
typedef struct {
  const sd_quantizer *quantizer;
  const sd_query_codes *query;
  const sd_code_range *points;
  const int32_t *products;
} sd_product_row;

// Goes on listing the points whose lower bounds are not above `limit`. Their lower and upper bounds
// go to `bounds`, where NaN means that there are none. They bound |x - y|^2, or for an inner
// product -x.y.
void sd_filter_codes(const sd_product_row *row, float limit, sd_survivors *survivors,
                     f64x2 *bounds);

// All the lower bounds of up to PRODUCT_QUERIES queries against any number of points, which are not
// int8 points: lows[query * pitch + point], for whole groups.
void sd_all_lower_bounds(const sd_quantizer *quantizer, const sd_query_codes *const *queries,
                         uint32_t query_count, const sd_code_range *points, float *lows,
                         uint32_t pitch);
// A bit for each of a group's bounds that is above `limit`.
INLINE uint32_t bits_above(const float *lows, float limit) {
  v128_t above[CODE_ROWS / 4];
  UNROLLED_FOR (uint32_t v = 0; v < CODE_ROWS / 4; v++)
    above[v] = wasm_f32x4_gt(wasm_v128_load(lows + 4 * v), wasm_f32x4_splat(limit));
  return wasm_i8x16_bitmask(wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(above[0], above[1]),
                                                    wasm_i16x8_narrow_i32x4(above[2], above[3])));
}
// The upper bound that goes with one of those.
float sd_code_upper_bound(const sd_quantizer *quantizer, const sd_query_codes *query,
                          const void *codes, uint32_t point, float low);

#endif
