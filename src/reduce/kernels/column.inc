// The kernels for many segments of one column. Each takes LANES of them at a time.
#include "reduce/kernels/finish.h"
#include "reduce/kernels/narrow.inc"

INLINE i32x4 lengths_of(const uint32_t *bounds) {
  return (i32x4)load_ints(bounds + 1) - (i32x4)load_ints(bounds);
}

INLINE void store_segments(const accumulator_type *type, const sd_states *states, uint32_t run,
                           state s, i32x4 lengths) {
  store_state(type, (real *)states->partials + run, states->field_pitch, s, LANES);
  const v128_t held = (v128_t)(lengths + (int32_t)head_start(&type->traits));
  store_words(states->held + run, LANES == 4 ? held : wasm_i32x4_shuffle(held, held, 0, 2, 0, 2),
              LANES);
}

// Rows `at` to `at + LANES` of LANES segments, with a segment in each lane.
INLINE void load_transposed(const accumulator_type *type, const sd_rows *rows,
                            const uint32_t *starts, uint32_t at, item *out) {
  vec x[LANES], weights[LANES], positions[LANES];
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) {
    const item in = packed_item(type, rows, starts[i] + at, starts[i] + at, LANES);
    x[i] = in.x;
    weights[i] = in.weight;
    positions[i] = (vec)in.position;
  }
  transpose(x);
  transpose(weights);
  transpose(positions);
  UNROLLED_FOR (uint32_t i = 0; i < LANES; i++)
    out[i] = (item){.x = x[i], .weight = weights[i], .position = (ivec)positions[i]};
}

// Short segments: one in each lane, so that none needs a branch of its own.
INLINE uint32_t fold_lane_per_segment(const accumulator_type *type, sd_states states, sd_rows rows,
                                      sd_runs runs, uint32_t run) {
  const options o = options_of(states.of);
  const int32_t most = (int32_t)min32(SD_LANE_ROWS, first_block(&type->traits)) + sd_hidden_zero;
  const i32x4 one = (i32x4)wasm_i32x4_splat(1 + sd_hidden_zero);
  // Each lane reads as far as the longest segment may go.
  for (; run + LANES <= runs.count && runs.bounds[run + LANES - 1] + most <= rows.count;
       run += LANES) {
    const uint32_t *bounds = runs.bounds + run;
    const i32x4 lengths = lengths_of(bounds);
    if (any((ivec)(lengths > most))) break;
    state s = identity(type);
    uint32_t at = 0;
    item items[LANES];
    for (i32x4 left = lengths; any((ivec)(left > 0)); at += LANES) {
      load_transposed(type, &rows, bounds, at, items);
      if (at == 0 && !type->traits.count_field) s = ensure_centre(type, s, items[0]);
      UNROLLED_FOR (uint32_t i = 0; i < LANES; i++, left -= one) {
        items[i].absent = opaque((ivec)(one > left));
        s = type->update(&o, s, items[i]);
      }
    }
    store_segments(type, &states, run, s, lengths);
  }
  return run;
}

// The mean of a segment's first vector, or else its first value.
INLINE real guess_centre(const real *x, uint32_t first, uint32_t end) {
  const real mean = end - first >= LANES ? sum_lanes(load(x + first)) / LANES : NAN;
  return RARELY(!isfinite(mean)) ? x[min32(first, end - 1)] : mean;
}

// Leaves a part of the segment in each lane. The last vectors end with the segment, and so reach
// back over rows that are done, or are not its own.
INLINE state fold_along(const accumulator_type *type, const options *o, real centre, slice in) {
  const uint32_t chains = type->traits.chains;
  state s[MAX_CHAINS] = {identity(type)};
  if (type->traits.shifted) s[0].field[CENTRE] = splat(centre);
  UNROLLED_FOR (uint32_t i = 1; i < chains; i++) s[i] = s[0];
  const uint32_t left = in.end - update_chains(type, o, s, in);
  UNROLLED_FOR (uint32_t i = 0; i < chains; i++) {
    const uint32_t back = (chains - i) * LANES;
    item last = packed_item(type, in.rows, in.end - back, in.end - back, LANES);
    last.absent = first_lanes((int32_t)(back - left));
    s[i] = type->update(o, s[i], last);
  }
  UNROLLED_FOR (uint32_t i = 1; i < chains; i++) s[0] = merge(type, o, s[0], s[i]);
  return s[0];
}

// Merges the lanes of each of LANES states, and gives each state a lane.
INLINE state merge_across(const accumulator_type *type, const options *o, const state *s) {
  state parts[LANES] = {0};
  UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++) {
    vec lanes[LANES];
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) lanes[i] = s[i].field[f];
    transpose(lanes);
    UNROLLED_FOR (uint32_t i = 0; i < LANES; i++) parts[i].field[f] = lanes[i];
  }
  UNROLLED_FOR (uint32_t i = 1; i < LANES; i++) parts[0] = merge(type, o, parts[0], parts[i]);
  return parts[0];
}

// Medium segments, of up to an inner block: several chains for each. Moments whose centre was a bad
// guess begin again from their mean.
INLINE uint32_t fold_medium(const accumulator_type *type, sd_states states, sd_rows rows,
                            sd_runs runs, uint32_t run) {
  const options o = options_of(states.of);
  const int32_t most = (int32_t)inner_block_rows(&type->traits, LANES, 1) + sd_hidden_zero;
  if (runs.bounds[run + 1] < MAX_CHAINS * LANES) return run; // it would reach back before the block
  for (; run + LANES <= runs.count; run += LANES) {
    const uint32_t *bounds = runs.bounds + run;
    const i32x4 lengths = lengths_of(bounds);
    if (any((ivec)(lengths > most))) break;
    ALIGNED real centres[LANES] = {0};
    UNROLLED_FOR (uint32_t i = 0; type->traits.shifted && i < LANES; i++)
      centres[i] = guess_centre(rows.values, bounds[i], bounds[i + 1]);
    state s;
    for (bool guessed = type->traits.shifted;; guessed = false) {
      state each[LANES];
      _Pragma("clang loop unroll(disable)") for (uint32_t i = 0; i < LANES; i++) {
        const slice in = {.rows = &rows, .width = 1, .first = bounds[i], .end = bounds[i + 1]};
        const state along = fold_along(type, &o, centres[i], in);
        UNROLLED_FOR (uint32_t f = 0; f < type->traits.fields; f++)
          each[i].field[f] = along.field[f];
      }
      s = merge_across(type, &o, each);
      const vec samples = ints_to_reals((ivec)lengths);
      if (!guessed || !any(is_off_centre(s, samples))) break;
      store(centres, mean_of(s, samples));
    }
    store_segments(type, &states, run, s, lengths);
  }
  return run;
}

// A short last axis, whose segments have one length: from registers straight to results.
INLINE uint32_t fold_short_axis(const accumulator_type *type, const sd_finishing *how, sd_rows rows,
                                sd_runs runs, real *out) {
  ALIGNED real padded[LANES * SD_SHORT_AXIS_ROWS + LANES];
  const uint32_t length = runs.bounds[1];
  const uint32_t last = (length - 1) / LANES * LANES;
  const uint32_t together = type->traits.fields == 1 ? LANES : 2; // whose states fit the registers
  const ivec beyond = opaque(~first_lanes((int32_t)(length - last)));
  reading r = reading_of(how);
  const options o = {.keep_nan = mask_of(true), .sign = r.sign};
  r.present = splat((real)length);
  r.has_centre = r.complex = false;
  for (uint32_t run = 0; run < runs.count; run += LANES) {
    const real *x = (const real *)rows.values + run * length;
    const uint32_t lanes = min32(LANES, runs.count - run);
    // A segment's last vector reaches beyond it, so the last few go by a copy.
    if (RARELY(run + 2 * LANES > runs.count)) {
      zero_bytes(padded, (length + 1) * sizeof(vec));
      copy_bytes(padded, x, lanes * length * sizeof(real));
      x = padded;
    }
    state s[LANES];
    UNROLLED_FOR (uint32_t first = 0; first < LANES; first += together) {
      UNROLLED_FOR (uint32_t i = first; i < first + together; i++)
        s[i] = ensure_centre(type, identity(type), (item){.x = splat(x[i * length])});
      for (uint32_t at = 0; at != last; at += LANES) {
        UNROLLED_FOR (uint32_t i = first; i < first + together; i++)
          s[i] = type->update(&o, s[i], (item){.x = load(x + i * length + at)});
      }
      UNROLLED_FOR (uint32_t i = first; i < first + together; i++)
        s[i] = type->update(&o, s[i], (item){.x = load(x + i * length + last), .absent = beyond});
    }
    store_lanes(out + run, type->result(&r, merge_across(type, &o, s)), lanes);
  }
  return flags_of(&r);
}
