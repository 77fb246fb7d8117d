// SD_COSINE_PAIRS and SD_CENTRED_PAIRS, for one dtype. They build on sum_pairs.inc.

// Whether a sum of squares has neither overflowed nor lost terms to underflow.
INLINE ivec is_in_range(vec sum) { return (sum >= constant(TINY_SUM)) & is_finite(sum); }

// The squared lengths of up to a vector's lanes of rows.
INLINE vec squares_of(const sd_metric *metric, const void *const *rows, uint32_t count) {
  ALIGNED real squares[LANES];
  pair_sums_of[PRODUCT](metric, &(sd_pairs){rows, rows, count}, squares);
  return load(squares);
}

NOINLINE vec sum_scaled_differences(const pair_group *group, uint32_t width) {
  return sum_group(SCALED_SQUARED_DIFFERENCE, group, width).terms;
}

INLINE vec cosine_distances(const pair_group *group, uint32_t width, vec x_squares) {
  const group_sums sums = sum_group(PRODUCT, group, width);
  const vec x_length = vsqrt(x_squares);
  const vec y_length = vsqrt(sums.y_squares);
  vec distance = 1 - sums.terms / (x_length * y_length);
  // Below this the subtraction cancels too much, so the unit rows are subtracted instead.
  const ivec near = distance < (width <= 16 ? (real)0.015 : (real)0.06);
  if (any(near)) {
    pair_group scaled = *group;
    scaled.extras = (term_extras){.beside_a = 1 / x_length, .beside_b = 1 / y_length};
    distance = pick(near, sum_scaled_differences(&scaled, width) * (real)0.5, distance);
  }
  return nan_where(~(is_in_range(x_squares) & is_in_range(sums.y_squares)),
                   vmin(distance, splat(2)));
}

NOINLINE bool cosine_pairs(const sd_metric *metric, sd_pairs pairs, real *out) {
  ivec failed = mask_of(false);
  vec x_squares = splat(0);
  const real *squared = NULL; // the row whose squared length is in every lane of x_squares
  for (uint32_t first = 0; first < pairs.count; first += LANES) {
    const pair_group group = group_at(pairs, first);
    if (!group.same_x || squared != group.x[0])
      x_squares = squares_of(metric, pairs.x + first, min32(LANES, pairs.count - first));
    squared = group.same_x ? group.x[0] : NULL;
    failed |=
        store_before(out, first, pairs.count, cosine_distances(&group, metric->width, x_squares));
  }
  return any(failed);
}

// Writes whole vectors. Returns whether the mean's rounding is negligible.
NOINLINE bool subtract_mean(const real *row, uint32_t width, real *out) {
  const uint32_t whole = (width - 1) / LANES * LANES;
  const vec last = load_lanes(row + whole, width - whole);
  vec sum = last;
  for (uint32_t i = 0; i < whole; i += LANES) sum += load(row + i);
  const vec mean = splat(sum_lanes(sum) / (real)width);
  sum = only(first_lanes((int32_t)(width - whole)), last - mean);
  store(out + whole, sum);
  vec squares = sum * sum;
  for (uint32_t i = 0; i < whole; i += LANES) {
    const vec deviation = load(row + i) - mean;
    store(out + i, deviation);
    sum += deviation;
    squares += deviation * deviation;
  }
  const real excess = sum_lanes(sum);
  return excess / (real)width * excess <= BY_DTYPE(1e-7, 1e-16) * sum_lanes(squares);
}

// A row that two subtractions cannot centre becomes NaN.
static void centre(const real *row, uint32_t width, real *out) {
  if (!subtract_mean(row, width, out) && !subtract_mean(out, width, out)) out[0] = NAN;
}

// Centres the rows in their own dtype. docs/internals/distances.md says when that is good enough.
static bool centred_pairs(const sd_metric *metric, sd_pairs pairs, real *out, real *scratch) {
  const uint32_t width = metric->width;
  const uint32_t pitch = round_up(width, LANES);
  const void *x[LANES] = {0};
  const void *y[LANES];
  for (uint32_t first = 0; first < pairs.count; first += LANES) {
    const uint32_t count = min32(LANES, pairs.count - first);
    for (uint32_t i = 0; i < count; i++) {
      const uint32_t at = first + i;
      real *own = scratch + 2 * i * pitch;
      // A query is centred once, if its copy is still there.
      const bool repeats =
          at > 0 && pairs.x[at] == pairs.x[at - 1] && (i > 0 || x[LANES - 1] == scratch);
      if (!repeats) centre(pairs.x[at], width, own);
      x[i] = repeats && i > 0 ? x[i - 1] : own;
      centre(pairs.y[at], width, own + pitch);
      y[i] = own + pitch;
    }
    cosine_pairs(metric, (sd_pairs){x, y, count}, out + first);
  }
  // What is left of the means would matter beside a smaller distance.
  bool failed = false;
  for (uint32_t i = 0; i < pairs.count; i++) {
    if (out[i] >= (real)1e-3) continue;
    out[i] = NAN;
    failed = true;
  }
  return failed;
}
