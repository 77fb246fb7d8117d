// The loops that fold rows into slots, for one dtype.
#include "reduce/families.h"

enum { SHORT_RUN = 16, MAX_VECTORS = 8 };

INLINE real *partial_at(sd_family family, const sd_slots *slots, uint32_t slot) {
  return (real *)slots->partials + slot * plane_count(family) * slots->width;
}

// The item whose values are at `x`. It is element `element` of a dense block, in row `row`.
INLINE item item_at(sd_family family, const sd_rows *rows, const real *x, uint32_t element,
                    uint32_t row, uint32_t lanes) {
  item in = {load_lanes(x, lanes)};
  if (family == WEIGHTED_SUM) in.weight = load_lanes((const real *)rows->weights + element, lanes);
  if (family == ARG_EXTREME) in.position = splat_int(rows->positions[row]);
  return in;
}

INLINE item dense_item(sd_family family, const sd_rows *rows, uint32_t element, uint32_t row,
                       uint32_t lanes) {
  if (family == ROWS) return (item){0};
  return item_at(family, rows, (const real *)rows->values + element, element, row, lanes);
}

// Reading an array in order keeps fewer cache lines in flight than four distant streams do. So
// while the kernels read one block, they touch as many lines of the next, in its four quarters by
// turns.
enum { AHEAD_BLOCK = 1 << 17, LINE = 64 };

// Where the lines that go with those from `at` on begin, or NULL.
INLINE const char *look_ahead(const sd_rows *rows, const void *at) {
  if (!rows->last_byte || (size_t)(rows->last_byte - (const char *)at) < 3 * AHEAD_BLOCK)
    return NULL;
  const size_t within = (uintptr_t)at % AHEAD_BLOCK;
  return (const char *)at - within + AHEAD_BLOCK + within / 4;
}

INLINE uint32_t touch_ahead(const char *ahead, uint32_t line) {
  touch(ahead + line);
  line += AHEAD_BLOCK / 4;
  return line >= AHEAD_BLOCK ? line - (AHEAD_BLOCK - LINE) : line;
}

// ---- A run of wide rows: a few vectors of columns stay in registers down the rows ----

INLINE void fold_columns(sd_family family, uint32_t vectors, uint32_t lanes, const context *c,
                         real *partial, uint32_t width, uint32_t column, const sd_rows *rows,
                         uint32_t first, uint32_t end, const char *ahead, uint32_t *line) {
  state s[MAX_VECTORS];
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
    const uint32_t at = column + v * LANES;
    s[v] = load_state(family, partial + at, width, lanes);
    s[v] = anchor(family, s[v], load_lanes((const real *)rows->pointers[first] + at, lanes));
  }
  for (uint32_t row = first; row < end; row++) {
    const real *x = (const real *)rows->pointers[row] + column;
    UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
      const uint32_t element = row * width + column + v * LANES;
      if (v % 4 == 3 && ahead) *line = touch_ahead(ahead, *line);
      s[v] = step(family, c, s[v], item_at(family, rows, x + v * LANES, element, row, lanes));
    }
    if (family == NARROW_PRODUCT && row % 4 == 3) {
      UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) s[v] = tidy(family, s[v]);
    }
  }
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
    store_state(family, partial + column + v * LANES, width, tidy(family, s[v]), lanes);
  }
}

INLINE void fold_wide(sd_family family, sd_slots *slots, sd_rows rows, uint32_t slot,
                      uint32_t first, uint32_t end) {
  const context c = context_of(slots->of);
  const uint32_t width = slots->width;
  real *partial = partial_at(family, slots, slot);
  const uint32_t vectors = plane_count(family) == 1 || family == NARROW_PRODUCT ? 4 : 2;
  const char *ahead = look_ahead(&rows, rows.pointers[first]);
  uint32_t line = 0;
  uint32_t column = 0;
  for (; family == SUM && column + MAX_VECTORS * LANES <= width; column += MAX_VECTORS * LANES) {
    fold_columns(family, MAX_VECTORS, LANES, &c, partial, width, column, &rows, first, end, ahead,
                 &line);
  }
  for (; column + vectors * LANES <= width; column += vectors * LANES) {
    fold_columns(family, vectors, LANES, &c, partial, width, column, &rows, first, end, ahead,
                 &line);
  }
  for (; column < width; column += LANES) {
    fold_columns(family, 1, min32(LANES, width - column), &c, partial, width, column, &rows, first,
                 end, ahead, &line);
  }
}

// ---- A run of narrow rows: interleaved chains of rows, several rows a vector if they fit ----

INLINE uint32_t chain_count(sd_family family) {
  return plane_count(family) == 1 || family == MOMENTS || family == NARROW_PRODUCT ? 4 : 2;
}
INLINE uint32_t rows_per_vector(uint32_t width) { return width <= 2 ? LANES >> (width - 1) : 1; }

// Chains are combined after a lap of 64 steps, so a partial that holds 48 laps is still no more
// than a piece of additions deep. Moments take fewer, since they all keep one centre.
INLINE uint32_t lap_rows(sd_family family, uint32_t width) {
  return 64 * chain_count(family) * rows_per_vector(width);
}
INLINE uint32_t laps_per_piece(sd_family family) { return is_moments(family) ? 4 : 48; }

INLINE item chain_item(sd_family family, const sd_rows *rows, uint32_t element, uint32_t row,
                       uint32_t together) {
  item in = dense_item(family, rows, element, row, LANES);
  if (family == ARG_EXTREME && together == LANES) {
    in.position = load_ints(rows->positions + row, LANES);
  } else if (family == ARG_EXTREME && together == 2) {
    const v128_t two = load_words(rows->positions + row, 2);
    in.position = (ivec)wasm_i32x4_shuffle(two, two, 0, 0, 1, 1);
  }
  return in;
}

INLINE state combine_lanes(sd_family family, context *c, state s, bool halves) {
  state other = {0};
  UNROLLED_FOR (uint32_t p = 0; p < plane_count(family); p++) {
    other.plane[p] = halves ? swap_halves(s.plane[p]) : swap_words(s.plane[p]);
  }
  return combine(family, c, s, other);
}

// Folds whole vectors from rows `first` to `end`, which hold a whole number of them.
INLINE state fold_chains(sd_family family, context *c, state seed, const sd_rows *rows,
                         uint32_t width, uint32_t column, uint32_t first, uint32_t end) {
  const uint32_t chains = chain_count(family);
  const uint32_t together = rows_per_vector(width);
  const uint32_t pitch = together * width;
  state s[4];
  UNROLLED_FOR (uint32_t i = 0; i < chains; i++) s[i] = seed;
  uint32_t row = first;
  uint32_t element = first * width + column;
  const char *ahead = look_ahead(rows, (const real *)rows->values + element);
  for (uint32_t turn = 1, line = 0; row + chains * together <= end; turn++) {
    if (chains == 4 && ahead) line = touch_ahead(ahead, line);
    UNROLLED_FOR (uint32_t i = 0; i < chains; i++, row += together, element += pitch) {
      s[i] = step(family, c, s[i], chain_item(family, rows, element, row, together));
      // One register serves all the chains.
      if (family == MOMENTS) s[(i + 1) % chains].plane[MOVED] = s[i].plane[MOVED];
    }
    if (family == NARROW_PRODUCT && turn % 4 == 0) {
      UNROLLED_FOR (uint32_t i = 0; i < chains; i++) s[i] = tidy(family, s[i]);
    }
  }
  for (; row < end; row += together, element += pitch) {
    s[0] = step(family, c, s[0], chain_item(family, rows, element, row, together));
  }
  UNROLLED_FOR (uint32_t i = 0; i < chains; i++) s[i] = tidy(family, s[i]);
  UNROLLED_FOR (uint32_t i = 1; i < chains; i++) s[0] = combine(family, c, s[0], s[i]);
  if (together > 1) s[0] = combine_lanes(family, c, s[0], true);
  if (LANES == 4 && together == 4) s[0] = combine_lanes(family, c, s[0], false);
  return s[0];
}

// Gives the chains' moments one centre. With `afresh`, it is the mean of at least a quarter of the
// rows, so that a long run cancels no more than a short one.
INLINE vec shared_centre(sd_family family, context *c, state s, const sd_rows *rows, uint32_t width,
                         uint32_t column, uint32_t first, uint32_t end, bool afresh) {
  const uint32_t lanes = min32(LANES, width - column);
  for (uint32_t row = first; row < end && any(is_nan(s.plane[CENTRE])); row++) {
    s = anchor(family, s, dense_item(family, rows, row * width + column, row, lanes).x);
  }
  vec centre = s.plane[CENTRE];
  if (width <= 2)
    centre = width == 1 ? splat(centre[0]) : (LANES == 4 ? low_twice(centre) : centre);
  if (!afresh) return centre;
  if (family == MOMENTS) end = first + round_up((end - first) / 4, LANES);
  const state sums = fold_chains(family, c, (state){{centre}}, rows, width, column, first, end);
  const vec samples = family == MOMENTS ? splat((real)(end - first)) : sums.plane[SAMPLES];
  const vec mean = centre + sums.plane[FIRST] / samples;
  return pick(is_finite(mean), mean, centre);
}

INLINE state fold_singly(sd_family family, const context *c, state s, const sd_rows *rows,
                         uint32_t width, uint32_t column, uint32_t lanes, uint32_t first,
                         uint32_t end) {
  for (uint32_t row = first; row < end; row++) {
    const item in = dense_item(family, rows, row * width + column, row, lanes);
    s = step(family, c, anchor(family, s, in.x), in);
    if (family == NARROW_PRODUCT && (row - first) % 6 == 5) s = tidy(family, s);
  }
  return tidy(family, s);
}

INLINE void fold_narrow(sd_family family, sd_slots *slots, sd_rows rows, uint32_t slot,
                        uint32_t first, uint32_t end) {
  context c = context_of(slots->of);
  const uint32_t width = slots->width;
  const uint32_t together = rows_per_vector(width);
  real *partial = partial_at(family, slots, slot);
  for (uint32_t column = 0; column < width; column += LANES) {
    const uint32_t lanes = min32(LANES, width - column);
    state s = load_state(family, partial + column, width, lanes);
    uint32_t chained = first;
    if (end - first >= SHORT_RUN) {
      // A whole vector at a ragged edge reaches into the next row, so the last row goes singly.
      chained = together > 1 ? end - ((end - first) & (together - 1)) : end - (lanes < LANES);
      state seed = identity(family);
      if (is_moments(family)) {
        context unheeded = c;
        const double *total = total_at(slots, slot);
        const bool knows_mean = family == MOMENTS && total && 4 * *total >= end - first;
        const bool afresh = !rows_held(slots, slot) && !knows_mean;
        s.plane[CENTRE] = seed.plane[CENTRE] =
            shared_centre(family, &unheeded, s, &rows, width, column, first, chained, afresh);
      }
      for (uint32_t row = first; row < chained; row += lap_rows(family, width)) {
        const uint32_t stop = row + part_size(chained, row, lap_rows(family, width));
        s = combine(family, &c, s, fold_chains(family, &c, seed, &rows, width, column, row, stop));
      }
    }
    s = fold_singly(family, &c, s, &rows, width, column, lanes, chained, end);
    store_state(family, partial + column, width, s, lanes);
  }
  slots->overflowed |= any(c.overflow);
}

// Folds runs from `run` on while they are short and their pieces have room. Returns the next run.
INLINE uint32_t fold_short_runs(sd_family family, uint32_t width, sd_slots slots, sd_rows rows,
                                sd_runs runs, uint32_t run) {
  const context c = context_of(slots.of);
  slots.width = width;
  for (uint32_t first = run ? runs.ends[run - 1] : 0; run < runs.count; first = runs.ends[run++]) {
    const uint32_t end = runs.ends[run];
    const int32_t slot = runs.slots ? runs.slots[run] : (int32_t)run;
    if (slot < 0 || end - first >= SHORT_RUN) break;
    const uint32_t held = slots.held[slot] + (end - first);
    if (held > piece_rows(family, REAL_DTYPE)) break;
    slots.held[slot] = held;
    real *partial = partial_at(family, &slots, (uint32_t)slot);
    const state s = load_state(family, partial, width, width);
    store_state(family, partial, width,
                fold_singly(family, &c, s, &rows, width, 0, width, first, end), width);
  }
  return run;
}

// ---- Rows in any order: the state stays in memory ----

INLINE void scatter_item(sd_family family, const context *c, real *partial, uint32_t width, item in,
                         uint32_t lanes) {
  const state s = anchor(family, load_state(family, partial, width, lanes), in.x);
  store_state(family, partial, width, tidy(family, step(family, c, s, in)), lanes);
}

// Folds rows from `row` on while their pieces have room. Returns the next row.
INLINE uint32_t scatter_rows(sd_family family, uint32_t width, sd_slots slots, sd_rows rows,
                             const int32_t *ids, uint32_t row, uint32_t end) {
  const context c = context_of(slots.of);
  slots.width = width;
  for (; row < end; row++) {
    const int32_t slot = ids[row];
    if (RARELY(slot < 0)) continue;
    const uint32_t held = slots.held[slot];
    if (RARELY(held >= piece_rows(family, REAL_DTYPE))) break;
    slots.held[slot] = held + 1;
    if (family == ROWS) continue;
    real *partial = partial_at(family, &slots, (uint32_t)slot);
    const real *x = width >= WIDE ? rows.pointers[row] : (const real *)rows.values + row * width;
    uint32_t column = 0;
    for (; plane_count(family) == 1 && column + 4 * LANES <= width; column += 4 * LANES) {
      UNROLLED_FOR (uint32_t v = 0; v < 4; v++) {
        const uint32_t at = column + v * LANES;
        scatter_item(family, &c, partial + at, width,
                     item_at(family, &rows, x + at, row * width + at, row, LANES), LANES);
      }
    }
    for (; column + LANES <= width; column += LANES) {
      scatter_item(family, &c, partial + column, width,
                   item_at(family, &rows, x + column, row * width + column, row, LANES), LANES);
    }
    if (column < width) {
      const uint32_t lanes = width % LANES;
      scatter_item(family, &c, partial + column, width,
                   item_at(family, &rows, x + column, row * width + column, row, lanes), lanes);
    }
  }
  return row;
}

// ---- Each loop, specialised for each family ----

typedef struct {
  void (*wide)(sd_slots *, const sd_rows *, uint32_t slot, uint32_t first, uint32_t end);
  void (*narrow)(sd_slots *, const sd_rows *, uint32_t slot, uint32_t first, uint32_t end);
  uint32_t (*short_runs)(sd_slots *, const sd_rows *, const sd_runs *, uint32_t run);
  uint32_t (*scatter)(sd_slots *, const sd_rows *, const int32_t *ids, uint32_t row, uint32_t end);
} family_kernels;

INLINE uint32_t short_runs_by_width(sd_family family, sd_slots *slots, const sd_rows *rows,
                                    const sd_runs *runs, uint32_t run) {
  if (slots->width == 1) return fold_short_runs(family, 1, *slots, *rows, *runs, run);
  return fold_short_runs(family, LANES == 2 ? 2 : slots->width, *slots, *rows, *runs, run);
}

INLINE uint32_t scatter_by_width(sd_family family, sd_slots *slots, const sd_rows *rows,
                                 const int32_t *ids, uint32_t row, uint32_t end) {
  const uint32_t width = family == ROWS ? 1 : slots->width;
  if (width == 1) return scatter_rows(family, 1, *slots, *rows, ids, row, end);
  if (width == 2) return scatter_rows(family, 2, *slots, *rows, ids, row, end);
  if (width == 3 && LANES == 4) return scatter_rows(family, 3, *slots, *rows, ids, row, end);
  return scatter_rows(family, width, *slots, *rows, ids, row, end);
}

#define SPECIALISE(F)                                                                              \
  NOINLINE void TYPED(wide_##F)(sd_slots * s, const sd_rows *r, uint32_t slot, uint32_t first,     \
                                uint32_t end) {                                                    \
    if ((F) != ROWS) fold_wide(F, s, *r, slot, first, end);                                        \
  }                                                                                                \
  NOINLINE void TYPED(narrow_##F)(sd_slots * s, const sd_rows *r, uint32_t slot, uint32_t first,   \
                                  uint32_t end) {                                                  \
    if ((F) != ROWS) fold_narrow(F, s, *r, slot, first, end);                                      \
  }                                                                                                \
  NOINLINE uint32_t TYPED(short_runs_##F)(sd_slots * s, const sd_rows *r, const sd_runs *runs,     \
                                          uint32_t run) {                                          \
    return short_runs_by_width(F, s, r, runs, run);                                                \
  }                                                                                                \
  NOINLINE uint32_t TYPED(scatter_##F)(sd_slots * s, const sd_rows *r, const int32_t *ids,         \
                                       uint32_t row, uint32_t end) {                               \
    return scatter_by_width(F, s, r, ids, row, end);                                               \
  }
EACH_FAMILY(SPECIALISE)
#undef SPECIALISE

#define ENTRY(F)                                                                                   \
  [F] = {TYPED(wide_##F), TYPED(narrow_##F), TYPED(short_runs_##F), TYPED(scatter_##F)},
static const family_kernels kernels_of[] = {EACH_FAMILY(ENTRY)};
#undef ENTRY
