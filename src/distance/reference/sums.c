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

// The terms that preparing rows and the commonest fallbacks rest on take several accumulators.
INLINE bool is_interleaved(sd_term term) {
  return term == PRODUCT || term == SQUARED_DIFFERENCE || term == LOG_RATIO || term == VALUE ||
         term == LARGEST_MAGNITUDE || term == TINY_VALUES;
}

INLINE vec sum_along(sd_term term, const vec *a, const vec *b, uint32_t count, double limit) {
  enum { CHAINS = 4 };
  const uint32_t chains = is_interleaved(term) ? CHAINS : 1;
  const uint32_t block = min32(chain_length(term), 32) * chains;
  const term_extras with = {.beside_a = splat(limit)};
  vec high = splat(0);
  vec low = splat(0);
  for (uint32_t i = 0; i < count;) {
    const uint32_t end = i + min32(count - i, block);
    vec sums[CHAINS] = {0};
    for (; chains > 1 && i + chains <= end; i += chains) {
      UNROLLED_FOR (uint32_t c = 0; c < chains; c++)
        sums[c] = add_term(term, sums[c], a + i + c, b + i + c, count, with);
    }
    for (; i < end; i++) sums[0] = add_term(term, sums[0], a + i, b + i, count, with);
    vec sum = settle(term, sums[0]);
    if (chains > 1) sum = join(term, join(term, sum, sums[1]), join(term, sums[2], sums[3]));
    if (count <= block) return sum;
    if (is_maximum(term)) {
      high = join(term, high, sum);
    } else {
      add_compensated(&high, &low, sum);
    }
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
