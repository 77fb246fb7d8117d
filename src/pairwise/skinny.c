#include "pairwise/skinny.h"

#include "distance/kernels/kernels.h"

// The microkernel of a maximum relies on the rows' stats, and a power costs far more than they do.
bool sd_has_skinny_tiles(const sd_metric *metric) {
  return metric->traits->preparation == AS_GIVEN && !is_maximum(metric->term) &&
         metric->term != POWERED_DIFFERENCE && metric->traits->finish != OVER_ABSOLUTE_SUM;
}

static bool has_tiny_value(sd_dtype dtype, const void *values, uint32_t count) {
  const double tiny = tiny_value_of(dtype);
  const uint32_t lanes = dtype == SD_FLOAT32 ? 4 : 2;
  ivec found = mask_of(false);
  for (uint32_t i = 0; i < count / lanes; i++) {
    const vec doubles = load((const vec *)values + i);
    const f32x4 floats = (f32x4)wasm_f32x4_abs((v128_t)doubles);
    found |= dtype == SD_FLOAT32 ? (ivec)((floats > 0) & (floats < (float)tiny))
                                 : (doubles != 0) & (vabs(doubles) < tiny);
  }
  for (uint32_t i = count / lanes * lanes; i < count; i++) {
    const double value = value_at(dtype, values, i);
    if (value != 0 && fabs(value) < tiny) return true;
  }
  return any(found);
}

static bool measure(const sd_metric *metric, const sd_skinny_tile *tile, bool cannot_underflow) {
  ALIGNED double staged[MAX_SKINNY_VALUES + LANES];
  const uint32_t size = dtype_bytes(metric->dtype);
  // Rows of results that follow each other are finished as one, and in place if they fill whole
  // vectors.
  const bool is_dense = tile->pitch == tile->columns;
  char *sums = is_dense && tile->rows % STRIP_ROWS == 0 ? tile->out : staged;
  sd_gemm(&(sd_gemm_block){
      .dtype = metric->dtype,
      .x = tile->x,
      .rows = tile->rows,
      .panels = tile->panels,
      .columns = tile->columns,
      .depth = metric->depth,
      .out = sums,
      .pitch = tile->columns,
      .kernel = (size == 4 ? sd_microkernel_of_f32 : sd_microkernel_of_f64)(metric->term),
  });
  const uint32_t together = is_dense ? tile->rows : 1;
  bool failed = false;
  for (uint32_t r = 0; r < tile->rows; r += together) {
    const sd_sums part = {.sums = sums + r * tile->columns * size,
                          .count = together * tile->columns,
                          .cannot_underflow = cannot_underflow};
    failed |=
        metric->kernels->finish_raw(metric, &part, (char *)tile->out + r * tile->pitch * size);
  }
  return failed;
}

bool sd_skinny_distances(const sd_metric *metric, const sd_skinny_tile *tile, bool *scans_rows) {
  if (!*scans_rows) {
    const bool failed = measure(metric, tile, false);
    if (!failed || !can_underflow(metric->term)) return failed;
    *scans_rows = true;
  }
  const uint32_t packed = round_up(tile->columns, gemm_panel_rows(metric->dtype));
  const bool is_tiny = has_tiny_value(metric->dtype, tile->x, tile->rows * metric->depth) ||
                       has_tiny_value(metric->dtype, tile->panels, packed * metric->depth);
  return measure(metric, tile, !is_tiny);
}
