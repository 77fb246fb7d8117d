// The screen's products with relaxed SIMD.
#define SD_BITS 32
#include "core/relaxed.h"
#include "search/screen.h"

// Which query meets which block of codes in each of a tile's rows: STRIP_ROWS queries and one
// block, or one query and two distant blocks, which main memory gives faster than one after the
// other.
typedef struct {
  uint32_t rows;
  uint32_t query_step;
  uint32_t codes_step;
  uint32_t out_step;
} tile_shape;

// One chunk of sixteen points a row. The 16-bit sums may wrap on the way, but the
// chunks are short enough for the final ones to fit.
INLINE void multiply_chunk(tile_shape tile, const int32_t *query, const char *codes, uint32_t pairs,
                           bool first, int32_t *out) {
  v128_t sums[STRIP_ROWS][2];
  UNROLLED_FOR (uint32_t r = 0; r < tile.rows; r++)
    sums[r][0] = sums[r][1] = wasm_v128_load32_splat(query + r * tile.query_step);
  for (const char *end = codes + pairs * PAIR_BYTES; codes != end; codes += 2 * PAIR_BYTES) {
    UNROLLED_FOR (uint32_t next = 0; next < 2; next++) {
      query += STRIP_ROWS;
      UNROLLED_FOR (uint32_t r = 0; r < tile.rows; r++) {
        const v128_t pair = wasm_v128_load32_splat(query + r * tile.query_step);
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
    store_i32(at, first ? low : low + load_i32(at));
    store_i32(at + 4, first ? high : high + load_i32(at + 4));
  }
}

INLINE void multiply_block(tile_shape tile, const int32_t *query, const char *codes, uint32_t pairs,
                           int32_t *out) {
  multiply_chunk(tile, query, codes, min32(pairs, CHUNK_PAIRS), true, out);
  for (uint32_t done = CHUNK_PAIRS; done < pairs; done += CHUNK_PAIRS) {
    query += (CHUNK_PAIRS + 1) * STRIP_ROWS;
    multiply_chunk(tile, query, codes + done * PAIR_BYTES, min32(pairs - done, CHUNK_PAIRS), false,
                   out);
  }
}

void sd_relaxed_products(const void *queries, uint32_t rows, const void *codes, uint32_t blocks,
                         uint32_t block_bytes, uint32_t pairs, int32_t *out) {
  // Of an odd number of blocks, the middle one is in both halves.
  const uint32_t apart = rows == 1 ? blocks / 2 : 0;
  for (uint32_t block = 0; block + apart < blocks; block++, out += CODE_ROWS) {
    const char *from = (const char *)codes + block * block_bytes;
    if (apart) {
      multiply_block((tile_shape){2, 0, apart * block_bytes, apart * CODE_ROWS}, queries, from,
                     pairs, out);
    } else {
      multiply_block((tile_shape){STRIP_ROWS, 1, 0, MAX_BLOCK_COLUMNS}, queries, from, pairs, out);
    }
  }
}
