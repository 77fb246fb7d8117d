// The matrix product (GEMM) x * y', organised as in BLIS. The rows of y are packed into panels, and
// a microkernel multiplies a strip of four rows of x by one panel at a time, with all its sums in
// registers. Distances run microkernels of their own through the same driver.
//
// A panel is [depth][gemm_panel_rows(dtype)]: element k of all its rows lies together.
#ifndef SD_GEMM_H
#define SD_GEMM_H

#include "core/source.h"

enum {
  STRIP_ROWS = 4,
  PANEL_ROW_BYTES = 32, // two vectors
  MAX_TILE_COLUMNS = 512,
};

INLINE uint32_t gemm_panel_rows(sd_dtype dtype) { return dtype == SD_FLOAT32 ? 8 : 4; }

// ---- Microkernels ----

// A strip against some panels, along `terms` elements. Strides and pitches count elements.
typedef struct sd_tile_operands {
  const void *x[STRIP_ROWS]; // all four can be read, even if `rows` is less
  uint32_t x_stride;         // from one element of a row to the next
  uint32_t rows;
  const void *panels;
  uint32_t panel_count;
  uint32_t panel_pitch;
  uint32_t terms;
  const void *addend; // NULL, or what is added to the sums; it may be `out`
  uint32_t addend_pitch;
  void *out; // has room for STRIP_ROWS rows of whole panels
  uint32_t out_pitch;
  // For microkernels other than the product.
  uint32_t depth;
  double parameter;
} sd_tile_operands;

typedef void sd_microkernel(const sd_tile_operands *operands);
sd_microkernel sd_product_microkernel_f32, sd_product_microkernel_f64;

// Rounding errors grow with the length of a sum. So one accumulator takes only a chain of terms,
// and PLAIN_CHAINS chains are added together before they join a compensated (Kahan) sum.
enum { CHAIN_TERMS = 128, PLAIN_CHAINS = 8 };

// Runs a microkernel along any number of terms, `chain_terms` at a time, for at most
// MAX_TILE_COLUMNS columns.
void sd_sum_tile_f32(sd_microkernel *kernel, const sd_tile_operands *operands,
                     uint32_t chain_terms);
void sd_sum_tile_f64(sd_microkernel *kernel, const sd_tile_operands *operands,
                     uint32_t chain_terms);

// out[k * pitch + r] = rows[r][k], for the four float32 rows or two float64 rows that fill a
// vector.
void sd_interleave_f32(const void *const *rows, uint32_t depth, void *out, uint32_t pitch);
void sd_interleave_f64(const void *const *rows, uint32_t depth, void *out, uint32_t pitch);

// ---- Whole products ----

// Also the offset of a row that starts a panel.
uint64_t sd_gemm_panels_bytes(sd_dtype dtype, uint32_t rows, uint32_t depth);
// Packs matrix[rows][depth]. The spare lanes of the last panel repeat the last row.
void sd_gemm_pack(sd_dtype dtype, const void *matrix, uint32_t rows, uint32_t depth, void *panels);

typedef struct {
  sd_dtype dtype; // float32 or float64
  const void *x;  // [rows][depth], read where it lies
  uint32_t rows;
  const void *panels;
  uint32_t columns;
  uint32_t depth;   // at least 1
  const void *bias; // NULL, or [columns]
  void *out;
  uint32_t pitch;
  sd_microkernel *kernel; // NULL for the product
} sd_gemm_block;

// out[i * pitch + j] = x[i] . y[j] + bias[j]. A result depends only on its two rows and its bias.
// It keeps the error bound of `dot` unless a partial sum overflows, and then it is not finite.
void sd_gemm(const sd_gemm_block *block);

void sd_gemm_f32(const sd_gemm_block *block);
void sd_gemm_f64(const sd_gemm_block *block);

#endif
