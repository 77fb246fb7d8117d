#include "core/convert.h"

#include "core/simd.h"
#include "core/source.h"

typedef uint64_t u64x2 __attribute__((vector_size(16)));

// From halves that are sign-extended to 32 bits. Multiplying corrects the exponent's bias.
INLINE f32x4 decode_float16(i32x4 half) {
  const i32x4 hidden = (i32x4)wasm_i32x4_splat(sd_hidden_zero);
  const f32x4 moved = (f32x4)((i32x4)((u32x4)half << 13) & (hidden | ~0x70000000));
  const i32x4 special = (i32x4)opaque((ivec)((half & (hidden | 0x7c00)) == (hidden | 0x7c00)));
  return (f32x4)((i32x4)(moved * (f32x4)(hidden | 0x77800000)) | (special & (hidden | 0x7f800000)));
}

// Four elements of a dtype that float32 holds exactly.
INLINE f32x4 load_narrow(const char *in, sd_dtype from) {
  v128_t ints;
  switch (from) {
  case SD_FLOAT32: return (f32x4)wasm_v128_load(in);
  case SD_FLOAT16: return decode_float16((i32x4)wasm_i32x4_load16x4(in));
  case SD_INT16: ints = wasm_i32x4_load16x4(in); break;
  case SD_UINT16: ints = wasm_u32x4_load16x4(in); break;
  case SD_INT8:
    ints = wasm_i32x4_extend_low_i16x8(wasm_i16x8_extend_low_i8x16(wasm_v128_load32_zero(in)));
    break;
  default:
    ints = wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(in)));
  }
  return (f32x4)wasm_f32x4_convert_i32x4(ints);
}

// Two elements of a wider dtype.
INLINE vec load_wide(const char *in, sd_dtype from) {
  if (from == SD_FLOAT64) return load(in);
  if (from == SD_INT32) return (vec)wasm_f64x2_convert_low_i32x4(wasm_v128_load64_zero(in));
  if (from == SD_UINT32) return (vec)wasm_f64x2_convert_low_u32x4(wasm_v128_load64_zero(in));
  const v128_t words = wasm_v128_load(in);
  const vec low = (vec)wasm_f64x2_convert_low_u32x4(wasm_i32x4_shuffle(words, words, 0, 2, 0, 2));
  const v128_t high = wasm_i32x4_shuffle(words, words, 1, 3, 1, 3);
  return (vec)(from == SD_INT64 ? wasm_f64x2_convert_low_i32x4(high)
                                : wasm_f64x2_convert_low_u32x4(high)) *
             constant(0x1p32) +
         low;
}

INLINE void convert_four(const char *in, sd_dtype from, char *out, sd_dtype to) {
  if (dtype_bytes(from) < 4 || from == SD_FLOAT32) {
    const f32x4 x = load_narrow(in, from);
    if (to == SD_FLOAT32) {
      store(out, (vec)x);
    } else {
      store(out, promote_low(x));
      store(out + 16, promote_low((f32x4)swap_halves((vec)x)));
    }
    return;
  }
  const vec low = load_wide(in, from);
  const vec high = load_wide(in + 2 * dtype_bytes(from), from);
  if (to == SD_FLOAT32) {
    store(out, (vec)demote(low, high));
  } else {
    store(out, low);
    store(out + 16, high);
  }
}

INLINE void convert_fours(const char *in, sd_dtype from, uint32_t fours, char *out, sd_dtype to) {
  for (uint32_t i = 0; i < fours; i++) {
    convert_four(in + i * 4 * dtype_bytes(from), from, out + i * 4 * dtype_bytes(to), to);
  }
}

NOINLINE void convert_groups(const char *in, sd_dtype from, uint32_t fours, char *out,
                             sd_dtype to) {
#define CASE(dtype)                                                                                \
  case dtype:                                                                                      \
    if (to == SD_FLOAT32)                                                                          \
      convert_fours(in, dtype, fours, out, SD_FLOAT32);                                            \
    else                                                                                           \
      convert_fours(in, dtype, fours, out, SD_FLOAT64);                                            \
    break;
  switch (from) {
    CASE(SD_FLOAT32)
    CASE(SD_FLOAT64)
    CASE(SD_INT32)
    CASE(SD_INT8)
    CASE(SD_INT16)
    CASE(SD_UINT8)
    CASE(SD_UINT16)
    CASE(SD_UINT32)
    CASE(SD_INT64)
    CASE(SD_UINT64)
    CASE(SD_FLOAT16)
  }
#undef CASE
}

// Converts int64 to float64 if all lie within ±2^51, and says whether they did. Such an integer,
// added to the bits of 1.5 × 2^52, changes only the fraction, and by exactly its own value.
NOINLINE bool convert_small_integers(const int64_t *in, uint32_t count, double *out) {
  const vec offset = constant(0x1.8p52);
  ivec changed = {0};
  for (uint32_t i = 0; i < count; i += 4) {
    const ivec low = (ivec)((u64x2)load(in + i) + (u64x2)offset);
    const ivec high = (ivec)((u64x2)load(in + i + 2) + (u64x2)offset);
    changed |= (low ^ (ivec)offset) | (high ^ (ivec)offset);
    store(out + i, (vec)low - offset);
    store(out + i + 2, (vec)high - offset);
  }
  return !any(changed >> 52);
}

static uint32_t first_big_integer(const uint64_t *in, sd_dtype dtype, uint32_t count) {
  uint32_t i = 0;
  while (i < count && !is_big_integer(in[i], dtype)) i++;
  return i;
}

double sd_big_integer(const void *in, sd_dtype dtype, uint32_t position) {
  const uint64_t bits = ((const uint64_t *)in)[position];
  return dtype == SD_INT64 ? (double)(int64_t)bits : (double)bits;
}

uint32_t sd_convert_block(const void *in, sd_dtype from, uint32_t count, void *out, sd_dtype to) {
  if (from == to) {
    copy_bytes(out, in, count * dtype_bytes(to));
    return count;
  }
  const uint32_t whole = count / 4 * 4;
  const bool small = from == SD_INT64 && to == SD_FLOAT64 && convert_small_integers(in, whole, out);
  if (!small) convert_groups(in, from, count / 4, out, to);
  if (whole < count) {
    ALIGNED char last_in[32] = {0};
    ALIGNED char last_out[32];
    const uint32_t rest = count - whole;
    copy_bytes(last_in, (const char *)in + whole * dtype_bytes(from), rest * dtype_bytes(from));
    convert_groups(last_in, from, 1, last_out, to);
    copy_bytes((char *)out + whole * dtype_bytes(to), last_out, rest * dtype_bytes(to));
  }
  if (from != SD_INT64 && from != SD_UINT64) return count;
  const uint32_t checked = small ? whole : 0;
  return checked + first_big_integer((const uint64_t *)in + checked, from, count - checked);
}

void sd_narrow_block(const double *in, uint32_t count, void *out, sd_dtype to) {
  if (to == SD_FLOAT32 && count < 4) {
    for (uint32_t i = 0; i < count; i++) ((float *)out)[i] = (float)in[i];
    return;
  }
  if (to == SD_FLOAT32 || to == SD_FLOAT64) {
    sd_convert_block(in, SD_FLOAT64, count, out, to);
    return;
  }
  // After this addition the low bits hold the number in two's complement.
  const double rounder = 0x1.8p52;
  const uint32_t size = dtype_bytes(to);
  uint32_t i = 0;
  for (; size == 4 && i + 4 <= count; i += 4) {
    const vec shift = constant(rounder);
    store((int32_t *)out + i,
          (vec)wasm_i32x4_shuffle((v128_t)(load(in + i) + shift),
                                  (v128_t)(load(in + i + 2) + shift), 0, 2, 4, 6));
  }
  for (; i < count; i++) {
    const int32_t bits = ((i32x4)(load_lanes(in + i, 1) + rounder))[0];
    if (size == 4) {
      ((int32_t *)out)[i] = bits;
    } else if (size == 2) {
      ((uint16_t *)out)[i] = (uint16_t)bits;
    } else {
      ((uint8_t *)out)[i] = (uint8_t)bits;
    }
  }
}
