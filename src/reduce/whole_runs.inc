// A lone sum, mean or extreme of short runs, straight from states to results, for one
// dtype. Most of message passing is this, where slots would add a quarter to the time.
#include "reduce/items.h"
#include "reduce/results.h"

typedef struct {
  context c;
  const void *const *rows;
  const real *weights;
  const uint32_t *run;
  const uint32_t *end;
  uint32_t width;
  real *out;
  vec of_nothing;
  bool divides;
} whole_runs;

// Writes a result, and returns what it adds to a probe that stays finite if all sums do.
INLINE vec give(sd_family family, const whole_runs *w, vec plane, uint32_t column) {
  store(w->out + column, family == EXTREME ? (vec)((ivec)plane ^ w->c.sign) : plane);
  return family == SUM ? plane : splat(0);
}

// Each pass over a run costs a mispredicted branch, so it takes as many columns as registers hold.
// The last vector of a pass, and the last pass, may go over some columns again.
INLINE vec fold_in_registers(sd_family family, bool weighs, uint32_t vectors, const whole_runs *w,
                             uint32_t first, uint32_t end, vec count) {
  const uint32_t span = min32(w->width, vectors * LANES);
  vec probe = splat(0);
  for (uint32_t next = 0; next < w->width; next += span) {
    const uint32_t column = min32(next, w->width - span);
    vec planes[PASS_VECTORS];
    UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) planes[v] = identity_plane(family, 0);
    for (uint32_t row = first; row != end; row++) {
      const real *x = (const real *)w->rows[row] + column;
      UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
        const vec value = load(x + (v + 1 < vectors ? v * LANES : span - LANES));
        planes[v] = step_light(family, &w->c, planes[v], weighs ? w->weights[row] * value : value);
      }
    }
    if (family == SUM && w->divides) {
      UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) planes[v] /= count;
    }
    UNROLLED_FOR (uint32_t v = 0; v < vectors; v++)
      probe += give(family, w, planes[v], column + (v + 1 < vectors ? v * LANES : span - LANES));
  }
  return probe;
}

// For rows that follow each other. It leaves `partial` blank again.
INLINE vec fold_row_by_row(sd_family family, real *partial, const whole_runs *w, uint32_t first,
                           uint32_t end, vec count) {
  const uint32_t width = w->width;
  const vec blank = constant(identity_plane(family, 0)[0]);
  for (const real *x = w->rows[first], *stop = x + (end - first) * width; x != stop; x += width)
    step_light_row(family, &w->c, partial, x, width);
  if (!w->divides) count = constant(1);
  const vec last = load(partial + width - LANES);
  vec probe = splat(0);
  for (uint32_t column = 0; column + LANES < width; column += LANES) {
    probe += give(family, w,
                  family == SUM ? load(partial + column) / count : load(partial + column), column);
    store(partial + column, blank);
  }
  store(partial + width - LANES, blank);
  return probe + give(family, w, family == SUM ? last / count : last, width - LANES);
}

INLINE vec fold_whole(sd_family family, bool weighs, uint32_t vectors, whole_runs w) {
  _Alignas(64) real partial[MAX_TILE_BYTES / sizeof(real)];
  if (!vectors) fill_bytes(partial, identity_plane(family, 0), w.width * sizeof(real));
  w.c.keep_nan = mask_of(true);
  vec probe = splat(0);
  for (; w.run != w.end; w.run++, w.out += w.width) {
    const uint32_t first = w.run[0];
    const uint32_t end = w.run[1];
    const vec count = splat((real)(int32_t)(end - first));
    if (first == end) {
      for (uint32_t i = 0; i < w.width; i += LANES)
        store(w.out + min32(i, w.width - LANES), w.of_nothing);
    } else {
      probe += vectors ? fold_in_registers(family, weighs, vectors, &w, first, end, count)
                       : fold_row_by_row(family, partial, &w, first, end, count);
    }
  }
  return probe;
}

// By how many vectors a pass takes; 0 goes row by row.
#define EACH_PASS(X, F, weighs)                                                                    \
  X(F, weighs, 1)                                                                                  \
  X(F, weighs, 2)                                                                                  \
  X(F, weighs, 3)                                                                                  \
  X(F, weighs, 4)                                                                                  \
  X(F, weighs, 5)                                                                                  \
  X(F, weighs, 6)                                                                                  \
  X(F, weighs, 7)                                                                                  \
  X(F, weighs, 8)                                                                                  \
  X(F, weighs, 9)                                                                                  \
  X(F, weighs, 10)                                                                                 \
  X(F, weighs, 11)                                                                                 \
  X(F, weighs, 12)
#define EACH_KERNEL(X)                                                                             \
  X(SUM, 0, 0)                                                                                     \
  X(EXTREME, 0, 0)                                                                                 \
  EACH_PASS(X, SUM, 0) EACH_PASS(X, SUM, 1) EACH_PASS(X, EXTREME, 0)

#define SPECIALISE(F, weighs, vectors)                                                             \
  NOINLINE vec TYPED(whole_##F##weighs##_##vectors)(const whole_runs *w) {                         \
    return fold_whole(F, weighs, vectors, *w);                                                     \
  }
EACH_KERNEL(SPECIALISE)
#undef SPECIALISE

#define ENTRY(F, weighs, vectors)                                                                  \
  [(F) == EXTREME][weighs][vectors] = TYPED(whole_##F##weighs##_##vectors),
static vec (*const whole_runs_of[][2][PASS_VECTORS + 1])(const whole_runs *) = {EACH_KERNEL(ENTRY)};
#undef ENTRY

static whole_runs begin_runs(const sd_fold_job *fold, uint32_t first_result) {
  const sd_output *output = fold->outputs;
  return (whole_runs){.c = context_of(*fold->accumulators),
                      .width = fold->width,
                      .out = (real *)output->out + first_result,
                      .of_nothing = stand_in(fold, output->of_nothing),
                      .divides = output->reducer == SD_MEAN};
}

static void check_results(sd_fold_job *fold, vec probe, const real *results, uint32_t count) {
  if (!any(~is_finite(probe))) return;
  ivec overflow = mask_of(false);
  for (uint32_t i = 0; i < count; i += LANES)
    overflow |= has_left_range(load_lanes(results + i, min32(LANES, count - i)));
  if (any(overflow)) fold->job.outcome |= SD_OVERFLOWED;
}

void TYPED(sd_fold_whole_runs)(sd_fold_job *fold, const sd_rows *rows, const sd_runs *runs,
                        uint32_t first_result) {
  const uint32_t vectors = ceil_div(fold->width, LANES);
  const uint32_t at_once =
      vectors <= PASS_VECTORS
          ? vectors
          : (rows->uncached ? 0 : ceil_div(vectors, ceil_div(vectors, MAX_VECTORS)));
  whole_runs w = begin_runs(fold, first_result);
  w.rows = rows->pointers;
  w.weights = rows->weights;
  w.run = runs->bounds;
  w.end = runs->bounds + runs->count;
  const vec probe =
      whole_runs_of[fold->accumulators->family == EXTREME][w.weights != NULL][at_once](&w);
  check_results(fold, probe, w.out, runs->count * w.width);
}
