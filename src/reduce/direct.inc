// Results straight from partials, for one dtype: the short way for segments that need no total.
#include "core/convert.h"
#include "reduce/results.h"

INLINE vec finish_cell(sd_family family, finishing *f, state s, vec rows) {
  return result_of(family, false, f, (cell){s, rows, rows});
}

// The states of LANES slots of one column, one a lane.
INLINE state load_across(sd_family family, const real *at) {
  const uint32_t planes = plane_count(family);
  if (planes == 1) return load_state(family, at, 0, LANES);
  state s = {0};
  UNROLLED_FOR (uint32_t i = 0; i < planes * LANES; i++) {
    ((ivec *)s.plane)[i % planes][i / planes] = ((const lane_int *)at)[i];
  }
  return s;
}

INLINE void finish_partials(sd_family family, sd_fold_job *fold, const sd_output *output,
                            const sd_slots *slots, sd_cells cells, real *out) {
  finishing f = begin_finishing(fold, output);
  f.has_centre = f.rescues = false;
  const uint32_t width = slots->width;
  const uint32_t pitch = plane_count(family) * width;
  const int32_t start = (int32_t)head_start(slots->of.family);
  const int32_t *held = (const int32_t *)slots->held + cells.slot;
  const real *in = (const real *)slots->partials + cells.slot * pitch + cells.column;
  uint32_t slot = 0;
  for (; width == 1 && slot + LANES <= cells.slots; slot += LANES, out += LANES) {
    const vec rows = ints_to_reals(load_ints(held + slot, LANES) - start);
    store(out, finish_cell(family, &f, load_across(family, in + slot * pitch), rows));
  }
  for (; slot < cells.slots; slot++, out += cells.columns) {
    const vec rows = splat((real)(held[slot] - start));
    const real *at = in + slot * pitch;
    uint32_t i = 0;
    for (; plane_count(family) <= 1 && i + LANES <= cells.columns; i += LANES) {
      store(out + i, finish_cell(family, &f, load_state(family, at + i, width, LANES), rows));
    }
    for (; i < cells.columns; i += LANES) {
      const uint32_t lanes = min32(LANES, cells.columns - i);
      store_lanes(out + i, finish_cell(family, &f, load_state(family, at + i, width, lanes), rows),
                  lanes);
    }
  }
  raise_alarms(fold, &f);
}

// From whole numbers in float32.
static void reals_to_ints(const real *in, uint32_t count, int32_t *out) {
  for (uint32_t i = 0; i < count; i += 4) {
    const v128_t ints = wasm_i32x4_trunc_sat_f32x4(load_words(in + i, min32(4, count - i)));
    store_words(out + i, ints, min32(4, count - i));
  }
}

void TYPED(sd_finish_directly)(sd_fold_job *fold, const sd_output *output, const sd_slots *slots,
                        sd_cells cells, uint32_t first) {
  ALIGNED real staged[FINISH_CELLS];
  ALIGNED double values[FINISH_CELLS];
  const uint32_t count = cells.slots * cells.columns;
  const bool dense = writes_densely(fold, output);
  real *out = dense && output->dtype == (sd_dtype)REAL_DTYPE ? (real *)output->out + first : staged;
#define CASE(F)                                                                                    \
  case F: finish_partials(F, fold, output, slots, cells, out); break;
  switch (output->reducer == SD_COUNT ? (int)ROWS : (int)slots->of.family) {
    CASE(ROWS)
    CASE(SUM)
    CASE(MOMENTS)
    CASE(EXTREME)
    CASE(ARG_EXTREME)
    CASE(EXP_SUM)
  case PRODUCT:
  case NARROW_PRODUCT:
    if (LANES == 2) finish_partials(PRODUCT, fold, output, slots, cells, out);
    break;
  default: __builtin_trap(); // sd_plan_fold turns `direct` off for the others
  }
#undef CASE
  if (out != staged) return;
  if (LANES == 4 && dense && output->dtype == SD_INT32) {
    reals_to_ints(staged, count, (int32_t *)output->out + first);
    return;
  }
  if (LANES == 4) sd_convert_block(staged, REAL_DTYPE, count, values, SD_FLOAT64);
  sd_write_results(fold, output, LANES == 4 ? values : (double *)staged, count, first);
}
