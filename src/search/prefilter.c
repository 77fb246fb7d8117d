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

// What a query brings to its bounds.
typedef struct {
  vec scale, length, residue, bias;
  float spread;
} query_terms;

INLINE query_terms terms_of(const sd_quantizer *quantizer, const sd_query_codes *query) {
  const float gain = quantizer->geometry == SD_GEOMETRY_INNER_PRODUCT ? 1 : 2;
  return (query_terms){.scale = splat(gain * query->stats[CODE_SCALE]),
                       .length = splat(gain * query->stats[CODE_LENGTH]),
                       .residue = splat(gain * query->stats[CODE_RESIDUE]),
                       .bias = splat(query->stats[CODE_BIAS]),
                       .spread = query->spread};
}

// Of four points. `stats` is the first one's scale, in its group.
INLINE vec lower_bounds(query_terms query, const float *stats, const int32_t *products) {
  const vec product =
      ints_to_reals(load_i32(products)) * load(stats + CODE_SCALE * CODE_ROWS) * query.scale;
  const vec error = query.residue * load(stats + CODE_LENGTH * CODE_ROWS) +
                    query.length * load(stats + CODE_RESIDUE * CODE_ROWS);
  return query.bias + load(stats + CODE_BIAS * CODE_ROWS) - product - error;
}

INLINE float upper_bound(query_terms query, const float *stats, float low) {
  const float error = query.residue[0] * stats[CODE_LENGTH * CODE_ROWS] +
                      query.length[0] * stats[CODE_RESIDUE * CODE_ROWS];
  return low + 2 * error + (query.spread + 3 * CODE_MARGIN * stats[CODE_BIAS * CODE_ROWS]);
}

INLINE const float *stats_of(const sd_quantizer *quantizer, const void *codes, uint32_t point) {
  const char *group = (const char *)codes + point / CODE_ROWS * code_group_bytes(quantizer);
  return (const float *)(group + code_stats_offset(quantizer)) + point % CODE_ROWS;
}

void sd_filter_codes(const sd_product_row *row, float limit, sd_survivors *survivors,
                     f64x2 *bounds) {
  const sd_quantizer *quantizer = row->quantizer;
  const query_terms query = terms_of(quantizer, row->query);
  const int32_t *products = row->products;
  const uint32_t count = row->points->count;
  const uint32_t group_floats = code_group_bytes(quantizer) / sizeof(float);
  uint32_t first = survivors->next;
  uint32_t found = 0;
  const float *stats = stats_of(quantizer, row->points->codes, first);
  for (; first < count && found < ENOUGH_SURVIVORS; first += CODE_ROWS, stats += group_floats) {
    ALIGNED float lows[CODE_ROWS];
    UNROLLED_FOR (uint32_t i = 0; i < CODE_ROWS; i += 4)
      store(lows + i, lower_bounds(query, stats + i, products + first + i));
    uint32_t bits = bits_above(lows, limit) ^ 0xffff;
    if (!bits) continue;
    for (bits &= (1U << min32(count - first, CODE_ROWS)) - 1; bits; bits &= bits - 1) {
      const uint32_t lane = (uint32_t)__builtin_ctz(bits);
      bounds[found] = (f64x2){lows[lane], upper_bound(query, stats + lane, lows[lane])};
      survivors->positions[found++] = first + lane;
    }
  }
  survivors->next = first;
  survivors->count = found;
}

void sd_all_lower_bounds(const sd_quantizer *quantizer, const sd_query_codes *const *queries,
                         uint32_t query_count, const sd_code_range *points, float *lows,
                         uint32_t pitch) {
  ALIGNED int32_t products[PRODUCT_ROOM];
  const uint32_t group_floats = code_group_bytes(quantizer) / sizeof(float);
  for (uint32_t first = 0; first < points->count; first += PRODUCT_POINTS) {
    const sd_code_range some = {.codes =
                                    (const char *)points->codes + codes_bytes(quantizer, first),
                                .count = part_size(points->count, first, PRODUCT_POINTS)};
    sd_code_products(quantizer, queries, query_count, &some, products);
    for (uint32_t q = 0; q < query_count; q++) {
      const query_terms query = terms_of(quantizer, queries[q]);
      const float *stats = stats_of(quantizer, some.codes, 0);
      for (uint32_t at = 0; at < some.count; at += CODE_ROWS, stats += group_floats) {
        UNROLLED_FOR (uint32_t i = 0; i < CODE_ROWS; i += 4) {
          store(lows + q * pitch + first + at + i,
                lower_bounds(query, stats + i, products + q * PRODUCT_POINTS + at + i));
        }
      }
    }
  }
}

float sd_code_upper_bound(const sd_quantizer *quantizer, const sd_query_codes *query,
                          const void *codes, uint32_t point, float low) {
  return upper_bound(terms_of(quantizer, query), stats_of(quantizer, codes, point), low);
}
