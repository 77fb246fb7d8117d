// The fused kernel: whole short segments of a single-field type, from registers straight to
// results. Most of message passing is this, and stored states would add a quarter to its time.
#include "reduce/kernels/finish.h"

// Writes a result. Callers add up what this returns in a `probe`, which is finite if all sums are.
INLINE vec store_result(const accumulator_type *type, reading r, vec field, real *out) {
  r.averages = false; // the caller has divided
  store(out, type->result(&r, (state){{field}}));
  return type->traits.additive ? field : splat(0);
}

// One head of a segment's rows, and where its results go. Without weights a row is one head.
typedef struct {
  const sd_rows *rows;
  uint32_t first, end;
  uint32_t head, heads, width;
  real *out;
} segment;

// Each pass over the rows keeps `vectors` vectors of columns in registers. To need no partial load,
// the second half of a pass, and the last pass, end with the row and may repeat some columns.
INLINE vec fold_in_registers(const accumulator_type *type, bool weighs, uint32_t vectors,
                             const options *o, reading r, segment in) {
  const uint32_t span = min32(in.width, vectors * LANES);
  const uint32_t overlap = vectors * LANES - span;
  vec probe = splat(0);
  for (uint32_t next = 0; next < in.width; next += span) {
    const uint32_t column = min32(next, in.width - span);
    vec fields[SD_PASS_VECTORS];
    UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) fields[v] = identity(type).field[0];
    for (uint32_t row = in.first; row != in.end; row++) {
      const real *x = (const real *)in.rows->pointers[row] + in.head * in.width + column;
      const real weight = weighs ? ((const real *)in.rows->weights)[row * in.heads + in.head] : 1;
      UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
        const vec value = load((2 * v < vectors ? x : x - overlap) + v * LANES);
        fields[v] = update_field(type, o, fields[v], weighs ? weight * value : value);
      }
    }
    if (type->traits.additive && r.averages) {
      UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) fields[v] /= r.present;
    }
    UNROLLED_FOR (uint32_t v = 0; v < vectors; v++)
      probe += store_result(type, r, fields[v],
                            in.out + column + v * LANES - (2 * v < vectors ? 0 : overlap));
  }
  return probe;
}

// From main memory, reads that the CPU can foresee are worth more than a state in registers.
// `partial` holds the identity before and after.
INLINE vec fold_row_by_row(const accumulator_type *type, real *partial, const options *o, reading r,
                           segment in) {
  const vec blank = constant(type->traits.identity[0]);
  const vec divisor = r.averages ? r.present : constant(1);
  for (uint32_t row = in.first; row != in.end; row++)
    update_row(type, o, partial, in.rows->pointers[row], in.width);
  const uint32_t last = in.width - LANES;
  const vec at_last = load(partial + last);
  vec probe = splat(0);
  for (uint32_t column = 0; column < last; column += LANES) {
    const vec field = load(partial + column);
    probe +=
        store_result(type, r, type->traits.additive ? field / divisor : field, in.out + column);
    store(partial + column, blank);
  }
  store(partial + last, blank);
  return probe +
         store_result(type, r, type->traits.additive ? at_last / divisor : at_last, in.out + last);
}

// `vectors` is how many a pass takes, or 0 to go row by row.
INLINE vec fold_segments(const accumulator_type *type, bool weighs, uint32_t vectors,
                         const sd_finishing *how, sd_runs runs, segment in) {
  _Alignas(64) real partial[MAX_TILE_BYTES / sizeof(real)];
  if (!vectors) fill_bytes(partial, identity(type).field[0], in.width * sizeof(real));
  const vec of_nothing = empty_result(how, how->output->of_nothing);
  reading r = reading_of(how);
  const options o = {.keep_nan = mask_of(true), .sign = r.sign};
  vec probe = splat(0);
  for (const uint32_t *bound = runs.bounds; bound != runs.bounds + runs.count; bound++) {
    in.first = bound[0];
    in.end = bound[1];
    r.present = splat((real)(int32_t)(in.end - in.first));
    for (in.head = 0; in.head < (weighs ? in.heads : 1); in.head++, in.out += in.width) {
      if (in.first == in.end) {
        for (uint32_t i = 0; i < in.width; i += LANES)
          store(in.out + min32(i, in.width - LANES), of_nothing);
      } else {
        probe += vectors ? fold_in_registers(type, weighs, vectors, &o, r, in)
                         : fold_row_by_row(type, partial, &o, r, in);
      }
    }
  }
  return probe;
}

INLINE vec fold_by_width(const accumulator_type *type, bool weighs, const sd_finishing *how,
                         sd_runs runs, segment in) {
  if (in.width == LANES) return fold_segments(type, weighs, 1, how, runs, in);
  if (in.width <= 2 * LANES) return fold_segments(type, weighs, 2, how, runs, in);
  if (weighs || in.width * sizeof(real) <= SHORT_ROW_BYTES || !in.rows->in_sequence)
    return fold_segments(type, weighs, SD_PASS_VECTORS, how, runs, in);
  return fold_segments(type, false, 0, how, runs, in);
}

INLINE uint32_t fold_fused(const accumulator_type *type, const sd_finishing *how, sd_rows rows,
                           sd_runs runs, real *out) {
  const uint32_t heads = rows.weights ? rows.weight_columns : 1;
  const segment in = {.rows = &rows, .heads = heads, .width = rows.width / heads, .out = out};
  const vec probe = type->traits.additive && rows.weights
                        ? fold_by_width(type, true, how, runs, in)
                        : fold_by_width(type, false, how, runs, in);
  if (!any(~is_finite(probe))) return 0;
  ivec overflow = mask_of(false);
  for (uint32_t i = 0, count = runs.count * rows.width; i < count; i += LANES)
    overflow |= has_left_range(load(out + min32(i, count - LANES)));
  return any(overflow) ? OVERFLOWED : 0;
}
