// Combining and renumbering the ids of keys.
#include "core/simd.h"
#include "segdist/keys.h"

void sd_pair_ids(const int32_t *left, const int32_t *right, uint32_t right_size, uint32_t count,
                 int64_t *out) {
  const v128_t size = wasm_u32x4_splat(right_size);
  uint32_t i = 0;
  for (; i + 2 <= count; i += 2) {
    const v128_t rows = wasm_u64x2_extmul_low_u32x4(wasm_v128_load64_zero(left + i), size);
    wasm_v128_store(out + i, wasm_i64x2_add(rows, wasm_u64x2_load32x2(right + i)));
  }
  if (i < count) out[i] = (int64_t)left[i] * right_size + right[i];
}

void sd_map_ids(int32_t *ids, uint32_t count, const int32_t *map) {
  for (uint32_t i = 0; i < count; i++) ids[i] = map[ids[i]];
}
