// The loops that fold rows into slots, for one dtype.
#include "reduce/families.h"

enum { SHORT_RUN = 16, ABREAST_ROWS = 64, MAX_VECTORS = 8 };

INLINE real *partial_at(const sd_slots *slots, uint32_t slot) {
  return (real *)slots->partials + slot * slots->slot_pitch;
}

// These have only the general loops.
INLINE bool is_rare(sd_family family) {
  return family == PRESENT_WEIGHTED_SUM || family == PRODUCT || family == COMPLEX_PRODUCT;
}

// A step that is long enough to keep the CPU busy gains nothing from unrolling.
INLINE bool has_long_step(sd_family family) { return family == EXP_SUM || is_rare(family); }

// The item whose values are at `x`. It is element `element` of a dense block, in row `row`.
INLINE item item_at(sd_family family, const sd_rows *rows, const real *x, uint32_t element,
                    uint32_t row, uint32_t lanes) {
  item in = {load_lanes(x, lanes)};
  if (is_weighted(family)) in.weight = load_lanes((const real *)rows->weights + element, lanes);
  if (family == ARG_EXTREME) in.position = (ivec)wasm_i32x4_splat(rows->positions[row]);
  return in;
}

INLINE item dense_item(sd_family family, const sd_rows *rows, uint32_t element, uint32_t row,
                       uint32_t lanes) {
  if (family == ROWS) return (item){0};
  return item_at(family, rows, (const real *)rows->values + element, element, row, lanes);
}

// A whole vector of a dense block, which holds `together` rows.
INLINE item packed_item(sd_family family, const sd_rows *rows, uint32_t element, uint32_t row,
                        uint32_t together) {
  item in = dense_item(family, rows, element, row, LANES);
  if (family == ARG_EXTREME) {
    // Word i takes the position of row i * together / 4.
    const u32x4 bytes = ((u32x4){0, 1, 2, 3} * together >> 2) * 0x04040404 + 0x03020100;
    in.position = (ivec)wasm_i8x16_swizzle(wasm_v128_load(rows->positions + row), (v128_t)bytes);
  }
  return in;
}

// ---- A run of wide rows: a few vectors of columns stay in registers down the rows ----

INLINE void fold_columns(sd_family family, uint32_t vectors, uint32_t lanes, context *c,
                         const sd_slots *slots, real *partial, uint32_t column, const sd_rows *rows,
                         uint32_t first, uint32_t end) {
  state s[MAX_VECTORS];
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
    const uint32_t at = column + v * LANES;
    s[v] = anchor(family, load_state(family, partial + at, slots->plane_pitch, lanes),
                  item_at(family, rows, (const real *)rows->pointers[first] + at, 0, first, lanes));
  }
  for (uint32_t row = first; row < end; row++) {
    const real *x = (const real *)rows->pointers[row] + column;
    UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
      const uint32_t element = row * slots->width + column + v * LANES;
      s[v] = step(family, c, s[v], item_at(family, rows, x + v * LANES, element, row, lanes));
    }
  }
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
    store_state(family, partial + column + v * LANES, slots->plane_pitch, s[v], lanes);
  }
}

// How many states fill the registers.
INLINE uint32_t state_count(sd_family family) {
  if (has_long_step(family)) return 1;
  return plane_count(family) == 1 || family == MOMENTS ? 4 : 2;
}

INLINE void fold_wide(sd_family family, context *c, sd_slots slots, sd_rows rows, uint32_t slot,
                      uint32_t first, uint32_t end) {

  const uint32_t width = slots.width;
  real *partial = partial_at(&slots, slot);
  const uint32_t vectors =
      family == MOMENTS ? 2 : state_count(family); // each has a centre of its own
  uint32_t column = 0;
  for (; family == SUM && column + MAX_VECTORS * LANES <= width; column += MAX_VECTORS * LANES) {
    fold_columns(family, MAX_VECTORS, LANES, c, &slots, partial, column, &rows, first, end);
  }
  for (; vectors > 1 && column + vectors * LANES <= width; column += vectors * LANES) {
    fold_columns(family, vectors, LANES, c, &slots, partial, column, &rows, first, end);
  }
  for (; column < width; column += LANES) {
    fold_columns(family, 1, min32(LANES, width - column), c, &slots, partial, column, &rows, first,
                 end);
  }
}

// ---- A run of narrow rows: interleaved chains of rows, several rows a vector if they fit ----

INLINE uint32_t rows_per_vector(uint32_t width) { return width <= 2 ? LANES >> (width - 1) : 1; }

// Chains are combined after a lap of 64 steps, so a partial that holds 48 laps is still no more
// than a piece of additions deep. Moments take fewer, since they all keep one centre.
INLINE uint32_t lap_rows(sd_family family, uint32_t width) {
  return 64 * state_count(family) * rows_per_vector(width);
}
INLINE uint32_t laps_per_piece(sd_family family) {
  return family == STATISTICS ? 8 : (has_moments(family) ? 4 : 48);
}

INLINE state combine_lanes(sd_family family, context *c, state s, bool halves) {
  state other = {0};
  UNROLLED_FOR (uint32_t p = 0; p < MAX_PLANES; p++) {
    other.plane[p] = halves ? swap_halves(s.plane[p]) : swap_words(s.plane[p]);
  }
  return combine(family, c, s, other);
}

// Folds whole vectors from rows `first` to `end`, which hold a whole number of them.
INLINE state fold_chains(sd_family family, context *c, state seed, const sd_rows *rows,
                         uint32_t width, uint32_t column, uint32_t first, uint32_t end) {
  const uint32_t chains = state_count(family);
  const uint32_t together = rows_per_vector(width);
  const uint32_t pitch = together * width;
  state s[4];
  UNROLLED_FOR (uint32_t i = 0; i < chains; i++) s[i] = seed;
  uint32_t row = first;
  uint32_t element = first * width + column;
  while (chains > 1 && row + chains * together <= end) {
    UNROLLED_FOR (uint32_t i = 0; i < chains; i++, row += together, element += pitch) {
      s[i] = step(family, c, s[i], packed_item(family, rows, element, row, together));
      // One register serves two chains.
      if (family == MOMENTS) s[i ^ 1].plane[MOVED] = s[i].plane[MOVED];
    }
  }
  for (; row < end; row += together, element += pitch) {
    s[0] = step(family, c, s[0], packed_item(family, rows, element, row, together));
  }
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
    s = anchor(family, s, dense_item(family, rows, row * width + column, row, lanes));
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

INLINE state fold_singly(sd_family family, context *c, state s, const sd_rows *rows, uint32_t width,
                         uint32_t column, uint32_t lanes, uint32_t first, uint32_t end) {
  for (uint32_t row = first; row < end; row++) {
    s = step(family, c, s, dense_item(family, rows, row * width + column, row, lanes));
  }
  return s;
}

// The state with which a run that is not empty begins.
INLINE state resume(sd_family family, const sd_slots *slots, const real *partial,
                    const sd_rows *rows, uint32_t column, uint32_t lanes, uint32_t first) {
  return anchor(family, load_state(family, partial + column, slots->plane_pitch, lanes),
                dense_item(family, rows, first * slots->width + column, first, lanes));
}

// Combining chains may need the exponent that a partial of QUICK_PRODUCT lacks.
INLINE void keep_exponent(context *c, sd_slots *slots, uint32_t slot, uint32_t column,
                          uint32_t lanes, uint32_t rows, vec exponent) {
  if (!any(exponent != 0)) return;
  if (rows <= PRODUCT_PIECE) {
    c->overflow = mask_of(true);
    return;
  }
  real *at = (real *)sd_open_total(slots, slot) + 1 + EXPONENT * slots->width + column;
  store_lanes(at, load_lanes(at, lanes) + exponent, lanes);
}

INLINE void fold_narrow(sd_family family, context *c, sd_slots *slots, sd_rows rows, uint32_t slot,
                        uint32_t first, uint32_t end) {

  const uint32_t width = slots->width;
  const uint32_t together = rows_per_vector(width);
  real *partial = partial_at(slots, slot);
  for (uint32_t column = 0; column < width; column += LANES) {
    const uint32_t lanes = min32(LANES, width - column);
    state s = resume(family, slots, partial, &rows, column, lanes, first);
    uint32_t chained = first;
    if (end - first >= SHORT_RUN) {
      // A whole vector at a ragged edge reaches into the next row, so the last row goes singly.
      chained = together > 1 ? end - ((end - first) & (together - 1)) : end - (lanes < LANES);
      state seed = identity(family);
      if (has_moments(family)) {
        context unheeded = *c;
        const double *total = total_at(slots, slot);
        const bool knows_mean = has_plain_moments(family) && total && 4 * *total >= end - first;
        const bool afresh = !rows_held(slots, slot) && !knows_mean;
        s.plane[CENTRE] = seed.plane[CENTRE] =
            shared_centre(family == STATISTICS ? MOMENTS : family, &unheeded, s, &rows, width,
                          column, first, chained, afresh);
      }
      for (uint32_t row = first; row < chained; row += lap_rows(family, width)) {
        const uint32_t stop = row + part_size(chained, row, lap_rows(family, width));
        // Few laps of a long run hold a new extreme, and its value is much cheaper than its
        // position.
        if (family == ARG_EXTREME && row - first > 2 * lap_rows(family, width)) {
          const vec peak =
              fold_chains(EXTREME, c, identity(EXTREME), &rows, width, column, row, stop)
                  .plane[PEAK];
          if (!(lane_bits(~(peak <= s.plane[PEAK])) & ((1U << lanes) - 1))) continue;
        }
        s = combine(family, c, s, fold_chains(family, c, seed, &rows, width, column, row, stop));
      }
    }
    if (family == QUICK_PRODUCT)
      keep_exponent(c, slots, slot, column, lanes, end - first, s.plane[EXPONENT]);
    s = fold_singly(family, c, s, &rows, width, column, lanes, chained, end);
    store_state(family, partial + column, slots->plane_pitch, s, lanes);
  }
}

// ---- Many short runs of narrow rows. Each loop goes on from `run`, and returns the next. ----

// Stops at a run that is long, or too long for its piece.
INLINE uint32_t fold_short_runs(sd_family family, context *c, sd_slots slots, sd_rows rows,
                                sd_runs runs, uint32_t run) {

  const uint32_t width = slots.width;
  for (; run < runs.count; run++) {
    const uint32_t first = runs.bounds[run];
    const uint32_t end = runs.bounds[run + 1];
    const int32_t slot = runs.slots ? runs.slots[run] : (int32_t)run;
    if (slot < 0 || first == end) continue;
    const uint32_t held = slots.held[slot] + (end - first);
    if (end - first >= SHORT_RUN || held > piece_rows(family, REAL_DTYPE)) break;
    // Whole vectors are read, which at a ragged edge reach into the next rows.
    if (end + LANES > runs.bounds[runs.count]) break;
    slots.held[slot] = held;
    real *partial = partial_at(&slots, (uint32_t)slot);
    for (uint32_t column = 0; family != ROWS && column < width; column += LANES) {
      const uint32_t lanes = min32(LANES, width - column);
      const state s = resume(family, &slots, partial, &rows, column, lanes, first);
      store_state(family, partial + column, slots.plane_pitch,
                  fold_singly(family, c, s, &rows, width, column, LANES, first, end), lanes);
    }
  }
  return run;
}

// Rows `at` to `at + LANES` of LANES runs of one column, with a run in each lane.
INLINE void load_abreast(sd_family family, const sd_rows *rows, const uint32_t *starts, uint32_t at,
                         item *out) {
  vec x[LANES];
  vec weights[LANES];
  vec positions[LANES];
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
    const item in = packed_item(family, rows, starts[i] + at, starts[i] + at, LANES);
    x[i] = in.x;
    weights[i] = in.weight;
    positions[i] = (vec)in.position;
  }
  transpose(x);
  transpose(weights);
  transpose(positions);
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++)
    out[i] = (item){x[i], weights[i], (ivec)positions[i]};
}

// Folds a run of one column in each lane, into new slots, so that no run needs a branch of its own.
INLINE uint32_t fold_abreast(sd_family family, context *c, sd_slots slots, sd_rows rows,
                             sd_runs runs, uint32_t run) {

  const int32_t most =
      (int32_t)min32(ABREAST_ROWS, first_piece_rows(family, REAL_DTYPE)) + sd_hidden_zero;
  const i32x4 one = (i32x4)wasm_i32x4_splat(1 + sd_hidden_zero);
  // Each lane reads as far as the longest run.
  const uint32_t rows_in_all = runs.bounds[runs.count];
  for (; run + LANES <= runs.count && runs.bounds[run + LANES - 1] + most <= rows_in_all;
       run += LANES) {
    const uint32_t *bounds = runs.bounds + run;
    const i32x4 lengths = (i32x4)load_ints(bounds + 1) - (i32x4)load_ints(bounds);
    if (any((ivec)(lengths > most))) break;
    state s = identity(family);
    i32x4 left = lengths;
    uint32_t at = 0;
    do {
      item items[LANES];
      load_abreast(family, &rows, bounds, at, items);
      if (at == 0) s = anchor(family, s, items[0]);
      UNROLLED_FOR (uint32_t i = 0; i < LANES; i++, left -= one) {
        items[i].absent = opaque((ivec)(one > left));
        s = step(family, c, s, items[i]);
      }
      at += LANES;
    } while (any((ivec)(left > 0)));
    store_state(family, (real *)slots.partials + run, slots.plane_pitch, s, LANES);
    const v128_t held = (v128_t)(lengths + (int32_t)head_start(family, REAL_DTYPE));
    store_words(slots.held + run, LANES == 4 ? held : wasm_i32x4_shuffle(held, held, 0, 2, 0, 2),
                LANES);
  }
  return run;
}

// ---- Rows in any order: the state stays in memory ----

INLINE void scatter_item(sd_family family, context *c, real *partial, uint32_t width, item in,
                         uint32_t lanes, bool anchors) {
  const state s = load_state(family, partial, width, lanes);
  store_state(family, partial, width, step(family, c, anchors ? anchor(family, s, in) : s, in),
              lanes);
}

INLINE void anchor_row(sd_family family, real *partial, const real *x, uint32_t columns) {
  for (uint32_t i = 0; i < columns; i += LANES) {
    store(partial + i,
          anchor(family, (state){{load(partial + i)}}, (item){load(x + i)}).plane[CENTRE]);
  }
}

// Folds rows from `row` on while their pieces have room. Returns the next row.
INLINE uint32_t scatter_rows(sd_family family, context *c, uint32_t width, bool is_narrow,
                             sd_slots slots, sd_rows rows, const int32_t *ids, uint32_t row,
                             uint32_t end) {
  const uint32_t vectors = plane_count(family) == 1 ? 4 : 1;
  const uint32_t whole =
      is_narrow || has_long_step(family) ? 0 : width / (vectors * LANES) * (vectors * LANES);
  slots.slot_pitch = plane_count(family) * width;
  for (; row < end; row++) {
    const int32_t slot = ids[row];
    if (RARELY(slot < 0)) continue;
    const uint32_t held = slots.held[slot];
    if (RARELY(held >= piece_rows(family, REAL_DTYPE))) break;
    slots.held[slot] = held + 1;
    if (family == ROWS) continue;
    real *partial = partial_at(&slots, (uint32_t)slot);
    const real *x = width >= WIDE ? rows.pointers[row] : (const real *)rows.values + row * width;
    const bool begins_piece = held == 0 || held == head_start(family, REAL_DTYPE);
    if (!is_narrow && has_plain_moments(family) && begins_piece)
      anchor_row(family, partial, x, whole);
    uint32_t column = 0;
    for (; column < whole; column += vectors * LANES) {
      UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
        const uint32_t at = column + v * LANES;
        scatter_item(family, c, partial + at, width,
                     item_at(family, &rows, x + at, row * width + at, row, LANES), LANES, false);
      }
    }
    for (; column < width; column += LANES) {
      const uint32_t lanes = min32(LANES, width - column);
      scatter_item(family, c, partial + column, width,
                   item_at(family, &rows, x + column, row * width + column, row, lanes), lanes,
                   true);
    }
  }
  return row;
}

INLINE uint32_t scatter_by_width(sd_family family, context *c, sd_slots *slots, const sd_rows *rows,
                                 const int32_t *ids, uint32_t row, uint32_t end) {
  const uint32_t width = family == ROWS ? 1 : slots->width;
  if (width == 1 && !is_rare(family))
    return scatter_rows(family, c, 1, true, *slots, *rows, ids, row, end);
  if (!has_long_step(family)) {
    if (width == 2) return scatter_rows(family, c, 2, true, *slots, *rows, ids, row, end);
    if (width == 3 && LANES == 4)
      return scatter_rows(family, c, 3, true, *slots, *rows, ids, row, end);
  }
  return scatter_rows(family, c, width, false, *slots, *rows, ids, row, end);
}

// ---- Each loop, specialised for each family ----

typedef void run_fn(sd_slots *, const sd_rows *, uint32_t slot, uint32_t first, uint32_t end);
typedef uint32_t runs_fn(sd_slots *, const sd_rows *, const sd_runs *, uint32_t run);

typedef struct {
  run_fn *wide;
  run_fn *narrow;
  runs_fn *short_runs;
  runs_fn *abreast;
  uint32_t (*scatter)(sd_slots *, const sd_rows *, const int32_t *ids, uint32_t row, uint32_t end);
} family_kernels;

// Gives a loop its context `c`, and hands on any alarm to the slots `s`.
#define IN_CONTEXT(statement)                                                                      \
  context c = context_of(s->of);                                                                   \
  statement;                                                                                       \
  if (any(c.overflow)) s->overflowed = true

#define SPECIALISE(F)                                                                              \
  NOINLINE void TYPED(wide_##F)(sd_slots * s, const sd_rows *r, uint32_t slot, uint32_t first,     \
                                uint32_t end) {                                                    \
    IN_CONTEXT(if ((F) != ROWS) fold_wide(F, &c, *s, *r, slot, first, end));                       \
  }                                                                                                \
  NOINLINE void TYPED(narrow_##F)(sd_slots * s, const sd_rows *r, uint32_t slot, uint32_t first,   \
                                  uint32_t end) {                                                  \
    IN_CONTEXT(if ((F) != ROWS) fold_narrow(F, &c, s, *r, slot, first, end));                      \
  }                                                                                                \
  NOINLINE uint32_t TYPED(short_runs_##F)(sd_slots * s, const sd_rows *r, const sd_runs *runs,     \
                                          uint32_t run) {                                          \
    IN_CONTEXT(run = fold_short_runs(F, &c, *s, *r, *runs, run));                                  \
    return run;                                                                                    \
  }                                                                                                \
  NOINLINE uint32_t TYPED(abreast_##F)(sd_slots * s, const sd_rows *r, const sd_runs *runs,        \
                                       uint32_t run) {                                             \
    IN_CONTEXT(if ((F) != ROWS && !is_rare(F)) run = fold_abreast(F, &c, *s, *r, *runs, run));     \
    return run;                                                                                    \
  }                                                                                                \
  NOINLINE uint32_t TYPED(scatter_##F)(sd_slots * s, const sd_rows *r, const int32_t *ids,         \
                                       uint32_t row, uint32_t end) {                               \
    IN_CONTEXT(row = scatter_by_width(F, &c, s, r, ids, row, end));                                \
    return row;                                                                                    \
  }
EACH_FAMILY(SPECIALISE)
SPECIALISE(STATISTICS)
#undef SPECIALISE
#undef IN_CONTEXT

#define ENTRY(F)                                                                                   \
  [F] = {TYPED(wide_##F), TYPED(narrow_##F), TYPED(short_runs_##F), TYPED(abreast_##F),            \
         TYPED(scatter_##F)},
static const family_kernels kernels_of[] = {EACH_FAMILY(ENTRY) ENTRY(STATISTICS)};
#undef ENTRY
