// The screen's products with relaxed SIMD.
#define SD_BITS 32
#include "core/relaxed.h"
#include "search/screen.h"

// The main module has its own, but for a build that links the two.
__attribute__((weak)) const int32_t sd_hidden_zero = 0;

// One chunk of sixteen points against `rows` queries. The 16-bit sums may wrap on the way, but the
// chunks are short enough for the final ones to fit.
INLINE void multiply_chunk(uint32_t rows, const int32_t *query, const char *codes, uint32_t pairs,
                           bool first, int32_t *out) {
  v128_t sums[STRIP_ROWS][2];
  UNROLLED_FOR (uint32_t r = 0; r < rows; r++)
    sums[r][0] = sums[r][1] = wasm_v128_load32_splat(query + r);
  for (const char *end = codes + pairs * PAIR_BYTES; codes != end; codes += 2 * PAIR_BYTES) {
    UNROLLED_FOR (uint32_t next = 0; next < 2; next++) {
      query += STRIP_ROWS;
      const v128_t left = wasm_v128_load(codes + next * PAIR_BYTES);
      const v128_t right = wasm_v128_load(codes + next * PAIR_BYTES + 16);
      UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
        const v128_t pair = wasm_v128_load32_splat(query + r);
        sums[r][0] = wasm_i16x8_add(sums[r][0], wasm_i16x8_relaxed_dot_i8x16_i7x16(pair, left));
        sums[r][1] = wasm_i16x8_add(sums[r][1], wasm_i16x8_relaxed_dot_i8x16_i7x16(pair, right));
      }
    }
  }
  UNROLLED_FOR (uint32_t i = 0; i < 2 * rows; i++) {
    int32_t *at = out + i / 2 * MAX_BLOCK_COLUMNS + i % 2 * 8;
    const i32x4 low = (i32x4)wasm_i32x4_extend_low_i16x8(sums[i / 2][i % 2]);
    const i32x4 high = (i32x4)wasm_i32x4_extend_high_i16x8(sums[i / 2][i % 2]);
    store_i32(at, first ? low : low + load_i32(at));
    store_i32(at + 4, first ? high : high + load_i32(at + 4));
  }
}

INLINE void multiply_block(uint32_t rows, const int32_t *query, const char *codes, uint32_t pairs,
                           int32_t *out) {
  multiply_chunk(rows, query, codes, min32(pairs, CHUNK_PAIRS), true, out);
  for (uint32_t done = CHUNK_PAIRS; done < pairs; done += CHUNK_PAIRS) {
    query += (CHUNK_PAIRS + 1) * STRIP_ROWS;
    multiply_chunk(rows, query, codes + done * PAIR_BYTES, min32(pairs - done, CHUNK_PAIRS), false,
                   out);
  }
}

void sd_relaxed_products(const void *queries, uint32_t rows, const void *codes, uint32_t blocks,
                         uint32_t block_bytes, uint32_t pairs, int32_t *out) {
  for (uint32_t block = 0; block < blocks; block++, out += CODE_ROWS) {
    const char *from = (const char *)codes + block * block_bytes;
    if (rows == 1) {
      multiply_block(1, queries, from, pairs, out);
    } else {
      multiply_block(STRIP_ROWS, queries, from, pairs, out);
    }
  }
}
