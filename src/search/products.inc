// The prefilter's integer products. This file is compiled twice: with relaxed SIMD, and without.
#define SD_BITS 32
#include "search/prefilter.h"

// The rows of a register tile. Each is a query against a group of points.
typedef struct {
  uint32_t rows;
  uint32_t codes_step; // from one row's group to the next row's
  uint32_t out_step;
} tile_shape;

#ifdef __wasm_relaxed_simd__

// One chunk, which starts at `word` of each query. The 16-bit sums may wrap on the way, but the
// final ones fit.
INLINE void multiply_chunk(tile_shape tile, const int32_t *const *queries, uint32_t word,
                           const char *codes, uint32_t pairs, int32_t *out) {
  const bool first = word == 0;
  v128_t sums[PRODUCT_QUERIES][2];
  UNROLLED_FOR (uint32_t r = 0; r < tile.rows; r++)
    sums[r][0] = sums[r][1] = wasm_v128_load32_splat(queries[r] + word);
  for (const char *end = codes + pairs * PAIR_BYTES; codes != end;
       codes += 2 * PAIR_BYTES, word += 2) {
    UNROLLED_FOR (uint32_t next = 0; next < 2; next++) {
      UNROLLED_FOR (uint32_t r = 0; r < tile.rows; r++) {
        const v128_t pair = wasm_v128_load32_splat(queries[r] + word + 1 + next);
        UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
          const v128_t points =
              wasm_v128_load(codes + r * tile.codes_step + next * PAIR_BYTES + 16 * half);
          sums[r][half] =
              wasm_i16x8_add(sums[r][half], wasm_i16x8_relaxed_dot_i8x16_i7x16(pair, points));
        }
      }
    }
  }
  UNROLLED_FOR (uint32_t i = 0; i < 2 * tile.rows; i++) {
    int32_t *at = out + i / 2 * tile.out_step + i % 2 * 8;
    const i32x4 low = (i32x4)wasm_i32x4_extend_low_i16x8(sums[i / 2][i % 2]);
    const i32x4 high = (i32x4)wasm_i32x4_extend_high_i16x8(sums[i / 2][i % 2]);
    // Volatile, or the compiler keeps all these totals in registers from chunk to chunk, and
    // spills.
    const volatile i32x4 *totals = (i32x4 *)at;
    store_i32(at, first ? low : low + totals[0]);
    store_i32(at + 4, first ? high : high + totals[1]);
  }
}

INLINE void multiply_group(tile_shape tile, const int32_t *const *queries, const char *codes,
                           uint32_t pairs, int32_t *out) {
  multiply_chunk(tile, queries, 0, codes, min32(pairs, CHUNK_PAIRS), out);
  for (uint32_t done = CHUNK_PAIRS; done < pairs; done += CHUNK_PAIRS) {
    multiply_chunk(tile, queries, done + done / CHUNK_PAIRS, codes + done * PAIR_BYTES,
                   min32(pairs - done, CHUNK_PAIRS), out);
  }
}

// Adds the products of 16 columns of an int8 point and of a query to four sums.
INLINE v128_t add_products(v128_t sums, const int8_t *point, const void *query, uint32_t column) {
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(
      wasm_v128_load(point + column), wasm_v128_load((const int8_t *)query + column), sums);
}

#else

// The sums are 32 bits wide, so the registers hold half a group at a time.
INLINE void multiply_group(tile_shape tile, const int32_t *const *queries, const char *group,
                           uint32_t pairs, int32_t *out) {
  for (uint32_t half = 0; half < 2; half++, out += CODE_ROWS / 2) {
    const char *codes = group + half * (PAIR_BYTES / 2);
    i32x4 sums[PRODUCT_QUERIES][2] = {0};
    for (uint32_t done = 0, word = 0; done < pairs; done += CHUNK_PAIRS) {
      UNROLLED_FOR (uint32_t i = 0; i < 2 * tile.rows; i++)
        sums[i / 2][i % 2] += queries[i / 2][word];
      word++;
      const uint32_t end = word + part_size(pairs, done, CHUNK_PAIRS);
      for (; word != end; word++, codes += PAIR_BYTES) {
        UNROLLED_FOR (uint32_t i = 0; i < 2 * tile.rows; i++) {
          const v128_t pair = wasm_v128_load32_splat(queries[i / 2] + word);
          const v128_t points = wasm_u16x8_load8x8(codes + i / 2 * tile.codes_step + i % 2 * 8);
          sums[i / 2][i % 2] += (i32x4)wasm_i32x4_dot_i16x8(pair, points);
        }
      }
    }
    UNROLLED_FOR (uint32_t i = 0; i < 2 * tile.rows; i++)
      store_i32(out + i / 2 * tile.out_step + i % 2 * 4, sums[i / 2][i % 2]);
  }
}

INLINE v128_t add_products(v128_t sums, const int8_t *point, const void *query, uint32_t column) {
  UNROLLED_FOR (uint32_t at = column; at != column + 16; at += 8) {
    const v128_t codes = wasm_v128_load((const int16_t *)query + at);
    sums = wasm_i32x4_add(sums, wasm_i32x4_dot_i16x8(wasm_i16x8_load8x8(point + at), codes));
  }
  return sums;
}

#endif

NOINLINE void multiply_codes(const sd_quantizer *quantizer, const int32_t *const *given,
                             uint32_t query_count, const sd_code_range *points, int32_t *out) {
  const uint32_t groups = ceil_div(points->count, CODE_ROWS);
  const uint32_t group_bytes = code_group_bytes(quantizer);
  const uint32_t pairs = code_pairs(quantizer);
  const int32_t *const queries[] = {given[0], given[1], given[2], given[3]};
  // One query takes both halves of the points at once, as memory gives two distant streams faster
  // than one. Of an odd number of groups, the middle one is in both halves.
  const uint32_t apart = query_count == 1 ? groups / 2 : 0;
  const char *codes = points->codes;
  for (uint32_t group = 0; group + apart < groups; group++, codes += group_bytes) {
    if (apart) {
      multiply_group((tile_shape){2, apart * group_bytes, apart * CODE_ROWS},
                     (const int32_t *[]){queries[0], queries[0]}, codes, pairs, out);
    } else {
      multiply_group((tile_shape){PRODUCT_QUERIES, 0, PRODUCT_POINTS}, queries, codes, pairs, out);
    }
    out += CODE_ROWS;
  }
}

// Lane i of the result is the sum of the lanes of v[i].
INLINE i32x4 sum_across(const v128_t *v) {
  const v128_t ab =
      wasm_i32x4_shuffle(v[0], v[1], 0, 4, 1, 5) + wasm_i32x4_shuffle(v[0], v[1], 2, 6, 3, 7);
  const v128_t cd =
      wasm_i32x4_shuffle(v[2], v[3], 0, 4, 1, 5) + wasm_i32x4_shuffle(v[2], v[3], 2, 6, 3, 7);
  return wasm_i64x2_shuffle(ab, cd, 0, 2) + wasm_i64x2_shuffle(ab, cd, 1, 3);
}

// One or two queries against int8 points, taken from the four quarters of the range at once. The
// last quarters may overlap.
INLINE void multiply_int8(uint32_t query_count, const int32_t *const *given, uint32_t width,
                          const sd_code_range *points, int32_t *out) {
  const int32_t *const queries[] = {given[0], given[1]};
  const uint32_t quarter = ceil_div(points->count, 4);
  uint32_t starts[4];
  UNROLLED_FOR (uint32_t r = 0; r < 4; r++) starts[r] = min32(r * quarter, points->count - quarter);
  const int8_t *row = points->int8_rows;
  for (const int32_t *end = out + quarter; out != end; out++, row += width) {
    v128_t sums[2][4] = {0};
    for (uint32_t column = 0; column < width; column += 16) {
      UNROLLED_FOR (uint32_t i = 0; i < 4 * query_count; i++) {
        const uint32_t q = i % query_count;
        const uint32_t r = i / query_count;
        sums[q][r] = add_products(sums[q][r], row + starts[r] * width, queries[q], column);
      }
    }
    UNROLLED_FOR (uint32_t q = 0; q < query_count; q++) {
      const i32x4 totals = sum_across(sums[q]);
      UNROLLED_FOR (uint32_t r = 0; r < 4; r++) out[q * PRODUCT_POINTS + starts[r]] = totals[r];
    }
  }
}

NOINLINE void multiply_int8_rows(const sd_quantizer *quantizer, const int32_t *const *queries,
                                 uint32_t query_count, const sd_code_range *points, int32_t *out) {
  if (query_count == 1) multiply_int8(1, queries, quantizer->width, points, out);
  for (uint32_t q = 0; query_count > 1 && q < query_count; q += 2)
    multiply_int8(2, queries + q, quantizer->width, points, out + q * PRODUCT_POINTS);
  // Each of the queries' codes has CODE_OFFSET added, which the points' sums cancel.
  const uint32_t group_bytes = code_group_bytes(quantizer);
  for (uint32_t q = 0; q < query_count; q++) {
    const char *sums = points->codes;
    int32_t *at = out + q * PRODUCT_POINTS;
    for (const int32_t *end = at + points->count; at < end; at += CODE_ROWS, sums += group_bytes) {
      UNROLLED_FOR (uint32_t i = 0; i < CODE_ROWS; i += 4) {
        const u32x4 offsets = (u32x4)load_i32((const int32_t *)sums + i) * CODE_OFFSET;
        store_i32(at + i, (i32x4)((u32x4)load_i32(at + i) - offsets));
      }
    }
  }
}

// As sd_code_products.
INLINE void code_products(const sd_quantizer *quantizer, const int32_t *const *words,
                          uint32_t query_count, const sd_code_range *points, int32_t *out) {
  (quantizer->int8_points ? multiply_int8_rows : multiply_codes)(quantizer, words, query_count,
                                                                 points, out);
}
