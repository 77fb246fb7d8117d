// Compensated sums along two rows at once.
#include "distance/reference/reference.h"

INLINE vec add_term(sd_term term, vec sum, const vec *a, const vec *b, uint32_t count,
                    term_extras with) {
  if (term == LOG_RATIO) with.beside_a = a[count];
  if (term != RELATIVE_DIFFERENCE) return accumulate(term, sum, *a, *b, with);
  // Halving both leaves their ratio as it is, and keeps their sum finite.
  const vec scale = pick(is_finite(vabs(*a) + vabs(*b)), splat(1), splat(0.5));
  return accumulate(term, sum, *a * scale, *b * scale, with);
}

INLINE vec sum_along(sd_term term, const vec *a, const vec *b, uint32_t count, double limit) {
  const uint32_t block = is_maximum(term) ? count : min32(chain_length(term), 32);
  const term_extras with = {.beside_a = splat(limit)};
  vec high = splat(0);
  vec low = splat(0);
  for (uint32_t i = 0; i < count;) {
    vec sum = splat(0);
    for (const uint32_t end = i + min32(count - i, block); i < end; i++)
      sum = add_term(term, sum, a + i, b + i, count, with);
    if (count <= block) return settle(term, sum);
    add_compensated(&high, &low, settle(term, sum));
  }
  return compensated_sum(high, low);
}

#define EACH_REFERENCE_TERM(X)                                                                     \
  EACH_PLAIN_TERM(X)                                                                               \
  EACH_PREPARED_TERM(X)                                                                            \
  X(VALUE)                                                                                         \
  X(ABSOLUTE_PRODUCT)                                                                              \
  X(LARGEST_MAGNITUDE)                                                                             \
  X(TINY_VALUES)

#define SPECIALISE(term)                                                                           \
  NOINLINE vec reference_##term(const vec *a, const vec *b, uint32_t count, double limit) {        \
    return sum_along(term, a, b, count, limit);                                                    \
  }
EACH_REFERENCE_TERM(SPECIALISE)
#undef SPECIALISE

vec sd_reference_sum(sd_term term, const vec *a, const vec *b, uint32_t count, double limit) {
#define ENTRY(term) [term] = reference_##term,
  static vec (*const sums[])(const vec *, const vec *, uint32_t, double) = {
    EACH_REFERENCE_TERM(ENTRY)
  };
#undef ENTRY
  return sums[term](a, b, count, limit);
}

vec sd_weighted_sum(const vec *rows, const double *weights, uint32_t count) {
  vec sums[4] = {0};
  uint32_t i = 0;
  for (; i + 4 <= count; i += 4) {
    UNROLLED_FOR (uint32_t c = 0; c < 4; c++) sums[c] += rows[i + c] * weights[i + c];
  }
  for (; i < count; i++) sums[0] += rows[i] * weights[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void sd_scale_rows(vec *rows, uint32_t count, vec factor) {
  for (uint32_t i = 0; i < count; i++) rows[i] *= factor;
}

vec sd_log(vec x, double of_zero) { return vlog(x, of_zero); }
vec sd_exp(vec x) { return vexp(x); }
