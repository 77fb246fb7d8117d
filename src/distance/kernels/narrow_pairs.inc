// SD_NARROW_PAIRS, for one dtype. A row of one or two values cannot fill a vector. But where such
// rows follow each other, their terms can be found as if they were one long row.

// One row, repeated to fill a vector.
INLINE vec repeated(const real *row, uint32_t width) {
  return width == 1 ? splat(*row) : (LANES == 4 ? low_twice(load_lanes(row, 2)) : load(row));
}

// Writes the term of each of `length` elements, which fill whole vectors.
static void find_terms(sd_term term, const sd_metric *metric, const sd_dense_pairs *pairs,
                       uint32_t length, real *terms) {
  const vec single[] = {repeated(pairs->x, metric->width), repeated(pairs->y, metric->width)};
  const vec *x = pairs->x_pitch ? pairs->x : &single[X_SIDE];
  const vec *y = pairs->y_pitch ? pairs->y : &single[Y_SIDE];
  const uint32_t x_stride = pairs->x_pitch != 0;
  const uint32_t y_stride = pairs->y_pitch != 0;
  const real *weights = metric->tables.weights;
  const term_extras with = {.beside_a = weights ? repeated(weights, metric->width) : splat(0)};
#define CASE(term)                                                                                 \
  case term:                                                                                       \
    for (uint32_t i = 0; i < length; i += LANES, x += x_stride, y += y_stride)                     \
      store(terms + i, accumulate(term, splat(0), load(x), load(y), with));                        \
    break;
  switch (term) {
    EACH_PAIR_TERM(CASE)
  default: __builtin_unreachable();
  }
#undef CASE
}

// `sums` has room for twice the pairs.
NOINLINE void sum_narrow_pairs(sd_term term, const sd_metric *metric, const sd_dense_pairs *pairs,
                               real *sums) {
  const uint32_t count = pairs->count;
  const uint32_t length = count * metric->width;
  find_terms(term == POWERED_DIFFERENCE ? ABSOLUTE_DIFFERENCE : term, metric, pairs, length, sums);
  if (term == POWERED_DIFFERENCE) raise_to_power((vec *)sums, length / LANES, metric->p, false);
  for (uint32_t i = 0; metric->width == 2 && i < count; i += LANES) {
    const v128_t a = (v128_t)load(sums + 2 * i);
    const v128_t b = (v128_t)load(sums + 2 * i + LANES);
    const v128_t firsts =
        LANES == 4 ? wasm_i32x4_shuffle(a, b, 0, 2, 4, 6) : wasm_i64x2_shuffle(a, b, 0, 2);
    const v128_t seconds =
        LANES == 4 ? wasm_i32x4_shuffle(a, b, 1, 3, 5, 7) : wasm_i64x2_shuffle(a, b, 1, 3);
    store(sums + i, join(term, (vec)firsts, (vec)seconds));
  }
}

static bool narrow_pairs(const sd_metric *metric, const sd_dense_pairs *pairs, void *out) {
  ALIGNED real sums[2 * MAX_PAIRS];
  ALIGNED real absolute_sums[2 * MAX_PAIRS];
  sum_narrow_pairs(stored_term(metric), metric, pairs, sums);
  if (metric->traits->finish == OVER_ABSOLUTE_SUM)
    sum_narrow_pairs(ABSOLUTE_SUM, metric, pairs, absolute_sums);
  return finish_raw_sums(
      metric, &(sd_sums){.sums = sums, .count = pairs->count, .absolute_sums = absolute_sums}, out);
}
