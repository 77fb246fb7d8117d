// Known-answer tests of the relaxed instructions. That an engine accepts one does not show that it
// computes it rightly: without AVX, V8's baseline compiler has swapped the operands of the integer
// dot product, depending on which registers they were in.
#include "core/relaxed.h"
#include "core/simd.h"
#include "segdist/relaxed.h"

// The compiler must not work the answers out itself.
INLINE v128_t hidden(v128_t x) {
  __asm__ volatile("" : "+r"(x));
  return x;
}

INLINE bool same(v128_t a, v128_t b) { return !wasm_v128_any_true(a ^ b); }

typedef enum { DOT_I8, DOT_I8_ADD, MADD_F32, MADD_F64, INSTRUCTIONS } instruction;

INLINE v128_t apply(instruction which, v128_t a, v128_t b, v128_t c) {
  if (which == DOT_I8) return wasm_i16x8_add(wasm_i16x8_relaxed_dot_i8x16_i7x16(a, b), c);
  if (which == DOT_I8_ADD) return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(a, b, c);
  return which == MADD_F32 ? wasm_f32x4_relaxed_madd(a, b, c) : wasm_f64x2_relaxed_madd(a, b, c);
}

INLINE v128_t operand(instruction which, int8_t value) {
  if (which == DOT_I8 || which == DOT_I8_ADD) return hidden(wasm_i8x16_splat(value));
  return hidden(which == MADD_F32 ? wasm_f32x4_splat(value) : wasm_f64x2_splat(value));
}

// For operands of -3, 5 and 1.
INLINE v128_t answer(instruction which) {
  if (which == DOT_I8) return wasm_i16x8_splat(-30 + 0x101);
  return which == DOT_I8_ADD ? wasm_i32x4_splat(-60 + 0x1010101) : operand(which, -14);
}

// An operand that is not needed again may give its register to the result. Each bit of `kept` keeps
// one alive, so that every way to share registers is tried.
INLINE bool is_right(instruction which, uint32_t kept) {
  const v128_t a = operand(which, -3);
  const v128_t b = operand(which, 5);
  const v128_t c = operand(which, 1);
  const v128_t result = apply(which, kept & 1 ? a : operand(which, -3),
                              kept & 2 ? b : operand(which, 5), kept & 4 ? c : operand(which, 1));
  return same(result, answer(which)) && (!(kept & 1) || same(a, operand(which, -3))) &&
         (!(kept & 2) || same(b, operand(which, 5))) && (!(kept & 4) || same(c, operand(which, 1)));
}

bool sd_enable_relaxed_simd(void) {
  bool right = true;
  UNROLLED_FOR (instruction which = 0; which < INSTRUCTIONS; which++) {
    UNROLLED_FOR (uint32_t kept = 0; kept < 8; kept++) right &= is_right(which, kept);
  }
  sd_has_relaxed_simd = right;
  return right;
}
