// Results straight from partials, for one dtype: the short way for segments that need no total.
#include "core/convert.h"
#include "reduce/results.h"

// Buffers of cells have room for one more vector, so that short rows are written as whole ones.
enum { STAGED_CELLS = FINISH_CELLS + 4 };

static void count_rows(const sd_slots *slots, sd_cells cells, int32_t *out) {
  const int32_t start = (int32_t)slots->head_start;
  const int32_t *held = (const int32_t *)slots->held + cells.slot;
  uint32_t slot = 0;
  for (; cells.columns == 1 && slot + 4 <= cells.slots; slot += 4) {
    store_i32(out + slot, load_i32(held + slot) - start);
  }
  for (; slot < cells.slots; slot++) {
    const i32x4 rows = (i32x4)wasm_i32x4_splat(held[slot] - start);
    for (uint32_t i = 0; i < cells.columns; i += 4) store_i32(out + slot * cells.columns + i, rows);
  }
}

// Makes the cells of each plane adjacent.
NOINLINE void gather_planes(const sd_slots *slots, sd_cells cells, const real *in, real *out) {
  const uint32_t pitch = slots->slot_pitch;
  for (uint32_t p = 0; p < plane_count(slots->of.family);
       p++, in += slots->plane_pitch, out += STAGED_CELLS) {
    if (cells.columns < 4) {
      for (uint32_t c = 0; c < cells.columns; c++) {
        const lane_int *from = (const lane_int *)in + c;
        for (uint32_t i = c; i < cells.slots * cells.columns; i += cells.columns, from += pitch)
          ((lane_int *)out)[i] = *from;
      }
      continue;
    }
    for (uint32_t s = 0; s < cells.slots; s++) {
      copy_bytes(out + s * cells.columns, in + s * pitch, cells.columns * sizeof(real));
    }
  }
}

typedef struct {
  const real *planes;
  uint32_t stride;
  const int32_t *rows;
  uint32_t count;
  const real *present; // of the rows, unless NULL
} partial_cells;

// The planes of some cells where they lie, or else gathered in `buffer`.
static partial_cells adjacent_cells(const sd_slots *slots, sd_cells cells, real *buffer) {
  const real *first = (const real *)slots->partials + cells.slot * slots->slot_pitch + cells.column;
  if (cells.slots == 1 || slots->slot_pitch == cells.columns)
    return (partial_cells){first, slots->plane_pitch};
  gather_planes(slots, cells, first, buffer);
  return (partial_cells){buffer, STAGED_CELLS};
}

INLINE void finish_vector(sd_family family, finishing *f, partial_cells in, uint32_t at,
                          uint32_t lanes, real *out) {
  const vec rows = ints_to_reals(load_ints(in.rows + at));
  const vec present = in.present ? load(in.present + at) : rows;
  const cell here = {load_state(family, in.planes + at, in.stride, lanes), rows, present};
  store_lanes(out + at, result_of(family, in.present, f, here), lanes);
}

INLINE void finish_partials(sd_family family, sd_fold_job *fold, const sd_output *output,
                            partial_cells in, real *out) {
  finishing f = begin_finishing(fold, output);
  f.has_centre = f.rescues = false;
  uint32_t at = 0;
  for (; family != EXP_SUM && at + LANES <= in.count; at += LANES)
    finish_vector(family, &f, in, at, LANES, out);
  for (; at < in.count; at += LANES)
    finish_vector(family, &f, in, at, min32(LANES, in.count - at), out);
  raise_alarms(fold, &f);
}

#define EACH_DIRECT_FAMILY(X)                                                                      \
  X(SUM)                                                                                           \
  X(WEIGHTED_SUM)                                                                                  \
  X(MOMENTS)                                                                                       \
  X(EXTREME)                                                                                       \
  X(ARG_EXTREME)                                                                                   \
  X(EXP_SUM)                                                                                       \
  X(QUICK_PRODUCT)

typedef void finish_fn(sd_fold_job *, const sd_output *, const partial_cells *, real *out);

#define SPECIALISE(F)                                                                              \
  NOINLINE void TYPED(finish_##F)(sd_fold_job * fold, const sd_output *output,                     \
                                  const partial_cells *in, real *out) {                            \
    if ((F) != QUICK_PRODUCT || LANES == 2) finish_partials(F, fold, output, *in, out);            \
  }
EACH_DIRECT_FAMILY(SPECIALISE)
#undef SPECIALISE

// sd_plan_fold turns `direct` off for the other families.
#define ENTRY(F) [F] = TYPED(finish_##F),
static finish_fn *const finish_of[] = {
    [PRESENT_SUM] = TYPED(finish_SUM), [PRESENT_MOMENTS] = TYPED(finish_MOMENTS), EACH_DIRECT_FAMILY(ENTRY)};
#undef ENTRY

// From whole numbers in float32.
static void reals_to_ints(const real *in, uint32_t count, int32_t *out) {
  for (uint32_t i = 0; i < count; i += 4) {
    const v128_t ints = wasm_i32x4_trunc_sat_f32x4(load_words(in + i, min32(4, count - i)));
    store_words(out + i, ints, min32(4, count - i));
  }
}

static void write_staged(sd_fold_job *fold, const sd_output *output, void *staged, sd_dtype dtype,
                         uint32_t count, uint32_t first) {
  ALIGNED double values[FINISH_CELLS];
  if (writes_densely(fold, output) && output->dtype == SD_INT32 && dtype != SD_FLOAT64) {
    int32_t *out = (int32_t *)output->out + first;
    if (dtype == SD_INT32) {
      copy_bytes(out, staged, count * sizeof(int32_t));
    } else {
      reals_to_ints(staged, count, out);
    }
  } else if (dtype == SD_FLOAT64) {
    sd_write_results(fold, output, staged, count, first);
  } else {
    sd_convert_block(staged, dtype, count, values, SD_FLOAT64);
    sd_write_results(fold, output, values, count, first);
  }
}

void TYPED(
    sd_finish_directly)(sd_fold_job *fold, const sd_slots *slots, sd_cells cells, uint32_t first) {
  ALIGNED int32_t rows[STAGED_CELLS];
  ALIGNED real planes[MAX_PLANES * STAGED_CELLS];
  ALIGNED real present[STAGED_CELLS];
  ALIGNED real staged[FINISH_CELLS];
  const uint32_t count = cells.slots * cells.columns;
  fold->kernels->settle(slots, cells);
  count_rows(slots, cells, rows);
  store_i32(rows + count, (i32x4){0});
  for (uint32_t i = 0; i < fold->output_count; i++) {
    const sd_output *output = &fold->outputs[i];
    const sd_slots *own = &slots[output->accumulator];
    const sd_slots *counter = &slots[output->counter];
    const bool skips = counter->of.family == PRESENT_SUM || counter->of.family == PRESENT_MOMENTS;
    partial_cells in = {0};
    if (skips) {
      in = adjacent_cells(counter, cells, planes);
      copy_bytes(present,
                 in.planes + (counter->of.family == PRESENT_SUM ? PRESENT : SAMPLES) * in.stride,
                 count * sizeof(real));
      store(present + count, splat(0));
    }
    if (output->reducer == SD_COUNT) {
      write_staged(fold, output, skips ? (void *)present : rows,
                   skips ? (sd_dtype)REAL_DTYPE : SD_INT32, count, first);
      continue;
    }
    if (!skips || own != counter) in = adjacent_cells(own, cells, planes);
    in = (partial_cells){in.planes, in.stride, rows, count, skips ? present : NULL};
    const bool in_place = writes_densely(fold, output) && output->dtype == (sd_dtype)REAL_DTYPE;
    finish_of[own->of.family](fold, output, &in, in_place ? (real *)output->out + first : staged);
    if (!in_place) write_staged(fold, output, staged, (sd_dtype)REAL_DTYPE, count, first);
  }
}
