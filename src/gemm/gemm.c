#include "gemm/gemm.h"

uint64_t sd_gemm_panels_bytes(sd_dtype dtype, uint32_t rows, uint32_t depth) {
  return (uint64_t)ceil_div(rows, gemm_panel_rows(dtype)) * depth * PANEL_ROW_BYTES;
}

void sd_gemm_pack(sd_dtype dtype, const void *matrix, uint32_t rows, uint32_t depth, void *panels) {
  const uint32_t panel_rows = gemm_panel_rows(dtype);
  const uint32_t size = dtype_bytes(dtype);
  for (uint32_t row = 0; row < round_up(rows, panel_rows); row += panel_rows / 2) {
    const void *half[4];
    for (uint32_t r = 0; r < panel_rows / 2; r++)
      half[r] = (const char *)matrix + min32(row + r, rows - 1) * depth * size;
    const uint32_t lane = row % panel_rows;
    (dtype == SD_FLOAT32 ? sd_interleave_f32 : sd_interleave_f64)(
        half, depth, (char *)panels + ((row - lane) * depth + lane) * size, panel_rows);
  }
}

void sd_gemm(const sd_gemm_block *block) {
  (block->dtype == SD_FLOAT32 ? sd_gemm_f32 : sd_gemm_f64)(block);
}
