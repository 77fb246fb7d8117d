// Vectors of `real`, which is float or double as SD_BITS says (double by default).
// Arithmetic and comparisons are C operators on these types; the rest is named here.
#ifndef SD_SIMD_H
#define SD_SIMD_H

#include <wasm_simd128.h>

#include "core/base.h"

#ifndef SD_BITS
#define SD_BITS 64
#endif

#if SD_BITS == 32
typedef float real;
typedef int32_t lane_int;
enum { LANES = 4, REAL_DTYPE = SD_FLOAT32 };
#define FLOAT_OP(name) wasm_f32x4_##name
#define INT_OP(name) wasm_i32x4_##name
#define TYPED(name) name##_f32
#define BY_DTYPE(float32, float64) ((real)(float32))
#else
typedef double real;
typedef int64_t lane_int;
enum { LANES = 2, REAL_DTYPE = SD_FLOAT64 };
#define FLOAT_OP(name) wasm_f64x2_##name
#define INT_OP(name) wasm_i64x2_##name
#define TYPED(name) name##_f64
#define BY_DTYPE(float32, float64) ((real)(float64))
#endif

typedef real vec __attribute__((vector_size(16)));
typedef lane_int ivec __attribute__((vector_size(16))); // also the result of a comparison
typedef float f32x4 __attribute__((vector_size(16)));
typedef double f64x2 __attribute__((vector_size(16)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));

INLINE vec splat(real x) { return (vec)FLOAT_OP(splat)(x); }
INLINE ivec splat_int(lane_int x) { return (ivec)INT_OP(splat)(x); }
INLINE ivec mask_of(bool flag) { return splat_int(flag ? -1 : 0); }
INLINE vec load(const void *p) { return (vec)wasm_v128_load(p); }
INLINE void store(void *p, vec v) { wasm_v128_store(p, (v128_t)v); }
INLINE i32x4 load_i32(const void *p) { return (i32x4)wasm_v128_load(p); }
INLINE void store_i32(void *p, i32x4 v) { wasm_v128_store(p, (v128_t)v); }

// A constant for a hot loop. V8 rebuilds a literal vector at each use, in three instructions, but
// keeps one in a register if it cannot see what it is.
extern const int32_t sd_hidden_zero;
INLINE ivec constant_bits(lane_int x) { return splat_int(x ^ sd_hidden_zero); }
INLINE vec constant(double x) { return (vec)constant_bits(((ivec)splat((real)x))[0]); }

// The first `words` 32-bit words, 1 to 4; the rest are zero.
INLINE v128_t load_words(const void *p, uint32_t words) {
  if (words == 4) return wasm_v128_load(p);
  if (words == 1) return wasm_v128_load32_zero(p);
  v128_t low = wasm_v128_load64_zero(p);
  return words == 2 ? low : wasm_v128_load32_lane((const int32_t *)p + 2, low, 2);
}

INLINE void store_words(void *p, v128_t v, uint32_t words) {
  if (words == 4) {
    wasm_v128_store(p, v);
  } else if (words == 1) {
    wasm_v128_store32_lane(p, v, 0);
  } else {
    wasm_v128_store64_lane(p, v, 0);
    if (words == 3) wasm_v128_store32_lane((int32_t *)p + 2, v, 2);
  }
}

INLINE uint32_t words_of(uint32_t lanes) { return LANES == 4 ? lanes : (lanes == 2 ? 4 : 2); }
INLINE vec load_lanes(const real *p, uint32_t lanes) { return (vec)load_words(p, words_of(lanes)); }
INLINE void store_lanes(real *p, vec v, uint32_t lanes) {
  store_words(p, (v128_t)v, words_of(lanes));
}

// a * b + c, which the relaxed kernels may round only once.
INLINE vec multiply_add(vec a, vec b, vec c) {
#ifdef __wasm_relaxed_simd__
  return (vec)FLOAT_OP(relaxed_madd)((v128_t)a, (v128_t)b, (v128_t)c);
#else
  return c + a * b;
#endif
}

INLINE vec vabs(vec x) { return (vec)FLOAT_OP(abs)((v128_t)x); }
INLINE vec vsqrt(vec x) { return (vec)FLOAT_OP(sqrt)((v128_t)x); }
// One instruction each. Where either operand is NaN they give the first.
INLINE vec vmin(vec a, vec b) { return (vec)FLOAT_OP(pmin)((v128_t)a, (v128_t)b); }
INLINE vec vmax(vec a, vec b) { return (vec)FLOAT_OP(pmax)((v128_t)a, (v128_t)b); }

INLINE u32x4 min_u32(u32x4 a, u32x4 b) { return (u32x4)wasm_u32x4_min((v128_t)a, (v128_t)b); }
INLINE u32x4 max_u32(u32x4 a, u32x4 b) { return (u32x4)wasm_u32x4_max((v128_t)a, (v128_t)b); }

// Hides that a vector is a mask, or the compiler turns logic on it into longer selections and
// shifts.
INLINE ivec opaque(ivec mask) {
  __asm__("" : "+r"(mask));
  return mask;
}

// A mask of the first `count` lanes. The count may be up to four vectors, or down to minus three.
INLINE ivec first_lanes(int32_t count) {
  static const int32_t words[32] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
  return opaque((ivec)load(words + 16 - count * (4 / LANES)));
}

INLINE vec pick(ivec where, vec yes, vec no) {
  return (vec)(((ivec)yes & where) | ((ivec)no & ~where));
}
INLINE vec only(ivec where, vec x) { return (vec)(where & (ivec)x); }
INLINE vec nan_where(ivec where, vec x) { return (vec)(where | (ivec)x); }
INLINE ivec is_nan(vec x) { return x != x; }
INLINE ivec is_infinite(vec x) { return vabs(x) == constant(INFINITY); }
INLINE ivec is_finite(vec x) { return vabs(x) < constant(INFINITY); }
INLINE bool any(ivec m) { return wasm_v128_any_true((v128_t)m); }
INLINE uint32_t lane_bits(ivec m) { return INT_OP(bitmask)((v128_t)m); }

INLINE vec swap_halves(vec x) { return (vec)wasm_i64x2_shuffle((v128_t)x, (v128_t)x, 1, 0); }
INLINE vec low_twice(vec x) { return (vec)wasm_i64x2_shuffle((v128_t)x, (v128_t)x, 0, 0); }
INLINE vec swap_words(vec x) { return (vec)wasm_i32x4_shuffle((v128_t)x, (v128_t)x, 1, 0, 3, 2); }

// Exchanges lane j of v[i] and lane i of v[j].
INLINE void transpose(vec *v) {
  v128_t rows[4];
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i += 2) {
    const v128_t a = (v128_t)v[i];
    const v128_t b = (v128_t)v[i + 1];
    rows[i] = LANES == 4 ? wasm_i32x4_shuffle(a, b, 0, 4, 1, 5) : a;
    rows[i + 1] = LANES == 4 ? wasm_i32x4_shuffle(a, b, 2, 6, 3, 7) : b;
  }
  UNROLLED_FOR (uint32_t i = 0; i < LANES / 2; i++) {
    v[2 * i] = (vec)wasm_i64x2_shuffle(rows[i], rows[i + LANES / 2], 0, 2);
    v[2 * i + 1] = (vec)wasm_i64x2_shuffle(rows[i], rows[i + LANES / 2], 1, 3);
  }
}

// For lanes that hold `re, im` pairs.
INLINE vec other_parts(vec x) { return LANES == 4 ? swap_words(x) : swap_halves(x); }
INLINE ivec real_parts(void) {
  return (ivec)(LANES == 4 ? (i32x4){-1, 0, -1, 0} : (i32x4){-1, -1, 0, 0});
}

INLINE real sum_lanes(vec x) {
  x += swap_halves(x);
  return LANES == 4 ? x[0] + x[1] : x[0];
}

INLINE real least_lane(vec x) {
  x = vmin(x, swap_halves(x));
  return vmin(x, other_parts(x))[0];
}

INLINE f64x2 promote_low(f32x4 x) { return (f64x2)wasm_f64x2_promote_low_f32x4((v128_t)x); }
INLINE f64x2 low_doubles(vec x) { return LANES == 4 ? promote_low((f32x4)x) : (f64x2)x; }
INLINE f32x4 demote_low(f64x2 x) { return (f32x4)wasm_f32x4_demote_f64x2_zero((v128_t)x); }
INLINE f32x4 demote(f64x2 low, f64x2 high) {
  return (f32x4)wasm_i64x2_shuffle((v128_t)demote_low(low), (v128_t)demote_low(high), 0, 2);
}

// LANES int32 values, each in all the words of its lane.
INLINE ivec load_ints(const void *p) {
  const v128_t words = load_words(p, LANES);
  return (ivec)(LANES == 4 ? words : wasm_i32x4_shuffle(words, words, 0, 0, 1, 1));
}

// Whole numbers below 2^31, one a lane, as reals.
INLINE vec ints_to_reals(ivec x) {
  if (LANES == 4) return (vec)wasm_f32x4_convert_i32x4((v128_t)x);
  return (vec)wasm_f64x2_convert_low_i32x4(wasm_i32x4_shuffle((v128_t)x, (v128_t)x, 0, 2, 0, 2));
}

// The engines call out of line for memory.copy and memory.fill, which is slow for short lengths.
INLINE void copy_bytes(void *to, const void *from, size_t bytes) {
  char *out = to;
  const char *in = from;
  if (bytes >= 16) {
    for (size_t i = 0; i + 16 < bytes; i += 16) store(out + i, load(in + i));
    store(out + bytes - 16, load(in + bytes - 16));
  } else if (bytes % 4 == 0) {
    if (bytes) store_words(out, load_words(in, bytes / 4), bytes / 4);
  } else {
    for (size_t i = 0; i < bytes; i++) out[i] = in[i];
  }
}

// Repeats the 16 bytes of `pattern`.
INLINE void fill_bytes(void *to, vec pattern, size_t bytes) {
  char *out = to;
  size_t i = 0;
  for (; i + 16 <= bytes; i += 16) store(out + i, pattern);
  for (; i + 4 <= bytes; i += 4) {
    store_words(out + i, (v128_t)pattern, 1);
    pattern = (vec)wasm_i32x4_shuffle((v128_t)pattern, (v128_t)pattern, 1, 2, 3, 0);
  }
  for (; i < bytes; i++) out[i] = (char)wasm_i8x16_extract_lane((v128_t)pattern, 0);
}

INLINE void zero_bytes(void *to, size_t bytes) { fill_bytes(to, splat(0), bytes); }
INLINE void fill(real *to, real x, size_t count) { fill_bytes(to, splat(x), count * sizeof(real)); }

INLINE void fill_doubles(double *to, double x, size_t count) {
  fill_bytes(to, (vec)wasm_f64x2_splat(x), count * sizeof(double));
}

// out[i] = first + i * step, as 32-bit words. `out` has room for 3 more.
INLINE void fill_sequence(void *out, uint32_t first, uint32_t step, uint32_t count) {
  u32x4 next = (u32x4){0, 1, 2, 3} * step + first;
  for (uint32_t i = 0; i < count; i += 4, next += 4 * step)
    store_i32((uint32_t *)out + i, (i32x4)next);
}

// The same for pointers to rows that are `pitch` bytes apart.
INLINE void space_pointers(const void **out, const void *first, uint32_t pitch, uint32_t count) {
  fill_sequence((void *)out, (uint32_t)(uintptr_t)first, pitch, count);
}

// WebAssembly has no prefetch, but a burst of plain loads overlaps its cache misses just as well.
INLINE void prefetch_line(const void *p) { (void)*(const volatile char *)p; }

// Prefetches up to 2 KiB of each row `base + rows[i] * pitch`; a row of -1 counts as 0.
void sd_prefetch_rows(const void *base, size_t pitch, size_t row_bytes, const int32_t *rows,
                      uint32_t count);

// Prefetches `bytes` of each of `count` rows, several at a time.
void sd_prefetch_streams(const void *first, size_t pitch, uint32_t count, size_t bytes);

// For a reader that goes through a large array part by part, but jumps about within each part,
// which the CPU cannot foresee. Call it before reading the `bytes` from `first` on.
void sd_prefetch_ahead(const void *array, size_t array_bytes, size_t first, size_t bytes);

#endif
