#include "core/simd.h"
#include "rank/filter.h"

// The next real below `key`; NaN, which nothing passes, below -infinity.
INLINE real just_below(real key) {
  const ivec bits = (ivec)splat(key == 0 ? -(real)0 : key);
  return ((vec)(bits + (key > 0 ? -1 : 1)))[0];
}

INLINE void tighten(sd_rank_cells *cells, uint32_t cell, real key) {
  real *threshold = (real *)cells->thresholds + cell;
  if (key < *threshold || isnan(key)) *threshold = key;
}

// Rows come in order, so a later one that ties with the last of k hits has lost.
INLINE void exclude_from(sd_rank_cells *cells, uint32_t cell, sd_hit last) {
  tighten(cells, cell, just_below((real)last.key));
}

NOINLINE void append_hit(sd_rank_cells *cells, uint32_t cell, real key, uint32_t row) {
  sd_hit *hits = cells->hits + cell * cells->capacity;
  hits[cells->counts[cell]++] = (sd_hit){.key = key, .index = (int32_t)row};
  if (cells->counts[cell] < cells->capacity) return;
  exclude_from(cells, cell, sd_select_hits(hits, cells->capacity, cells->k));
  cells->counts[cell] = cells->k;
}

// Takes a key that has passed its cell's present threshold.
INLINE void admit(sd_rank_cells *cells, uint32_t cell, real key, uint32_t row) {
  const uint32_t k = cells->k;
  cells->work += HIT_WORK;
  if (k > MAX_INSERTION_K) {
    append_hit(cells, cell, key, row);
    return;
  }
  sd_hit *hits = cells->hits + cell * cells->capacity;
  const uint32_t count = cells->counts[cell] = min32(cells->counts[cell] + 1, k);
  uint32_t at = count - 1;
  for (; at > 0 && key < hits[at - 1].key; at--) hits[at] = hits[at - 1];
  hits[at] = (sd_hit){.key = key, .index = (int32_t)row};
  if (count == k) exclude_from(cells, cell, hits[k - 1]);
}

// The greatest key among the last k values, which those k reach. Few others of a rising run do.
INLINE real worst_of_last(const real *values, uint32_t count, uint32_t k, real sign) {
  if (count < k) return INFINITY;
  real worst = -INFINITY;
  for (uint32_t i = count - k; i < count; i++) {
    if (isnan(values[i])) return INFINITY;
    if (values[i] * sign > worst) worst = values[i] * sign;
  }
  return worst;
}

enum { MAX_STRIPES = 96 };

// A key that k of the values are sure to reach, found without a branch: they are dealt into a few
// more than k stripes, and it is the k-th least of the stripes' least keys. Few others pass it.
NOINLINE real estimate_threshold(const real *values, uint32_t count, uint32_t k, real sign) {
  const uint32_t stripes = min32(round_up(k + k / 2, 16), count / LANES * LANES);
  if (stripes > MAX_STRIPES) return worst_of_last(values, count, k, sign);
  ALIGNED real least[MAX_STRIPES];
  const vec signs = splat(sign);
  const vec infinity = constant(INFINITY);
  for (uint32_t stripe = 0; stripe < stripes; stripe += LANES) {
    vec keys = infinity;
    for (uint32_t i = stripe; i + LANES <= count; i += stripes) {
      keys = vmin(keys, load(values + i) * signs);
    }
    store(least + stripe, keys);
  }
  vec best = infinity;
  for (uint32_t stripe = 0; stripe < stripes; stripe += LANES) {
    const vec keys = load(least + stripe);
    ivec reached = splat_int(0);
    for (uint32_t i = 0; i < stripes; i++) reached -= splat(least[i]) <= keys;
    best = vmin(best, pick(reached >= (lane_int)k, keys, infinity));
  }
  best = vmin(best, swap_halves(best));
  return vmin(best, other_parts(best))[0];
}

// One column of one group: many values against one threshold.
NOINLINE void filter_run(sd_rank_cells *cells, sd_rank_rows rows, real sign) {
  enum { VECTORS = 4, STRIDE = VECTORS * LANES };
  const real *values = rows.values;
  const real *threshold = cells->thresholds;
  // A new run has no threshold yet, and a rising one outruns it.
  if (values[rows.count - 1] * sign <= *threshold) {
    tighten(cells, 0, estimate_threshold(values, rows.count, cells->k, sign));
  }
  const vec signs = splat(sign);
  uint32_t i = 0;
  for (; i + STRIDE <= rows.count; i += STRIDE) {
    const vec limit = splat(*threshold);
    uint32_t passed = 0;
    UNROLLED_FOR (uint32_t v = 0; v < STRIDE; v += LANES) {
      passed |= lane_bits(load(values + i + v) * signs <= limit) << v;
    }
    for (; passed; passed &= passed - 1) {
      const uint32_t at = i + (uint32_t)__builtin_ctz(passed);
      if (values[at] * sign <= *threshold) admit(cells, 0, values[at] * sign, rows.first + at);
    }
  }
  for (; i < rows.count; i++) {
    if (values[i] * sign <= *threshold) admit(cells, 0, values[i] * sign, rows.first + i);
  }
}

// One column by id, as a table has.
NOINLINE void filter_by_id(sd_rank_cells *cells, sd_rank_rows rows, real sign) {
  const real *values = rows.values;
  const real *thresholds = cells->thresholds;
  for (uint32_t i = 0; i < rows.count; i++) {
    const int32_t id = rows.ids[i];
    const real key = values[i] * sign;
    if (RARELY(id >= 0 && key <= thresholds[id])) admit(cells, (uint32_t)id, key, rows.first + i);
  }
}

// Several columns: a vector of values against a vector of thresholds.
NOINLINE void filter_columns(sd_rank_cells *cells, sd_rank_rows rows, real sign) {
  const uint32_t columns = cells->columns;
  const real *thresholds = cells->thresholds;
  const vec signs = splat(sign);
  for (uint32_t i = 0; i < rows.count; i++) {
    if (rows.ids && rows.ids[i] < 0) continue;
    const uint32_t first_cell = rows.ids ? (uint32_t)rows.ids[i] * columns : 0;
    const real *row = (const real *)rows.values + i * columns;
    const real *limits = thresholds + first_cell;
    uint32_t c = 0;
    for (; c + LANES <= columns; c += LANES) {
      uint32_t passed = lane_bits(load(row + c) * signs <= load(limits + c));
      for (; RARELY(passed); passed &= passed - 1) {
        const uint32_t at = c + (uint32_t)__builtin_ctz(passed);
        admit(cells, first_cell + at, row[at] * sign, rows.first + i);
      }
    }
    for (; c < columns; c++) {
      if (row[c] * sign <= limits[c]) admit(cells, first_cell + c, row[c] * sign, rows.first + i);
    }
  }
}

void TYPED(sd_filter_rows)(sd_rank_cells *cells, const sd_rank_rows *rows) {
  const real sign = cells->negate ? -1 : 1;
  if (cells->columns > 1) {
    filter_columns(cells, *rows, sign);
  } else if (rows->ids) {
    filter_by_id(cells, *rows, sign);
  } else {
    filter_run(cells, *rows, sign);
  }
}
