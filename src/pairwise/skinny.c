#include "pairwise/skinny.h"

#include "distance/kernels/kernels.h"

// The microkernel of a maximum relies on the rows' stats, and a power costs far more than they do.
bool sd_has_skinny_tiles(const sd_metric *metric) {
  return metric->traits->preparation == AS_GIVEN && !is_maximum(metric->term) &&
         metric->term != POWERED_DIFFERENCE && metric->traits->finish != OVER_ABSOLUTE_SUM;
}

bool sd_skinny_distances(const sd_metric *metric, const sd_skinny_tile *tile) {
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
                          .count = together * tile->columns};
    failed |=
        metric->kernels->finish_raw(metric, &part, (char *)tile->out + r * tile->pitch * size);
  }
  return failed;
}
