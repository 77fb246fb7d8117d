#include "core/relaxed.h"
#include "search/products.inc"

void sd_code_products(const sd_quantizer *quantizer, const sd_query_codes *const *queries,
                      uint32_t query_count, const sd_code_range *points, int32_t *out) {
  const int32_t *words[PRODUCT_QUERIES];
  for (uint32_t q = 0; q < PRODUCT_QUERIES; q++)
    words[q] = queries[min32(q, query_count - 1)]->words;
  if (sd_has_relaxed_simd) {
    sd_relaxed_products(quantizer, words, query_count, points, out);
  } else {
    code_products(quantizer, words, query_count, points, out);
  }
}

void sd_filter_codes(const sd_product_row *row, float limit, sd_survivors *survivors,
                     f64x2 *bounds) {
  const sd_quantizer *quantizer = row->quantizer;
  const float *query = row->query->stats;
  const float gain = quantizer->geometry == SD_GEOMETRY_INNER_PRODUCT ? 1 : 2;
  const vec scale = splat(gain * query[CODE_SCALE]);
  const vec length = splat(gain * query[CODE_LENGTH]);
  const vec residue = splat(gain * query[CODE_RESIDUE]);
  const vec bias = splat(query[CODE_BIAS]);
  const int32_t *products = row->products;
  const uint32_t count = row->points->count;
  const uint32_t group_bytes = code_group_bytes(quantizer);
  uint32_t first = survivors->next;
  uint32_t found = 0;
  const char *group = (const char *)row->points->codes + first / CODE_ROWS * group_bytes +
                      code_stats_offset(quantizer);
  for (; first < count && found < ENOUGH_SURVIVORS; first += CODE_ROWS, group += group_bytes) {
    const float *stats = (const float *)group;
    ALIGNED float lows[CODE_ROWS];
    ivec above[CODE_ROWS / 4];
    UNROLLED_FOR (uint32_t v = 0; v < CODE_ROWS / 4; v++) {
      const float *at = stats + 4 * v;
      const vec product = ints_to_reals(load_i32(products + first + 4 * v)) *
                          load(at + CODE_SCALE * CODE_ROWS) * scale;
      const vec error = residue * load(at + CODE_LENGTH * CODE_ROWS) +
                        length * load(at + CODE_RESIDUE * CODE_ROWS);
      const vec low = bias + load(at + CODE_BIAS * CODE_ROWS) - product - error;
      store(lows + 4 * v, low);
      above[v] = low > limit;
    }
    const v128_t flags =
        wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4((v128_t)above[0], (v128_t)above[1]),
                                wasm_i16x8_narrow_i32x4((v128_t)above[2], (v128_t)above[3]));
    uint32_t bits = wasm_i8x16_bitmask(flags) ^ 0xffff;
    if (!bits) continue;
    for (bits &= (1U << min32(count - first, CODE_ROWS)) - 1; bits; bits &= bits - 1) {
      const uint32_t lane = (uint32_t)__builtin_ctz(bits);
      const float *at = stats + lane;
      const float error =
          residue[0] * at[CODE_LENGTH * CODE_ROWS] + length[0] * at[CODE_RESIDUE * CODE_ROWS];
      const float spread = row->query->spread + 3 * CODE_MARGIN * at[CODE_BIAS * CODE_ROWS];
      bounds[found] = (f64x2){lows[lane], lows[lane] + 2 * error + spread};
      survivors->positions[found++] = first + lane;
    }
  }
  survivors->next = first;
  survivors->count = found;
}
