// The prefilter's products with relaxed SIMD.
#include "search/products.inc"

void sd_relaxed_products(const sd_quantizer *quantizer, const int32_t *const *words,
                         uint32_t query_count, const sd_code_range *points, int32_t *out) {
  code_products(quantizer, words, query_count, points, out);
}
