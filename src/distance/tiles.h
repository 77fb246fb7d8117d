// Tiles: many rows against many, as in a matrix product. Each row is prepared once and packed, with
// the bounds that say which of its distances can be trusted.
//
// A packed group of rows is [packed_length + ROW_STATS][rows]. Groups of x are strips of
// STRIP_ROWS rows, and groups of y are panels of two vectors.
#ifndef SD_TILES_H
#define SD_TILES_H

#include "distance/metric.h"
#include "gemm/gemm.h"

typedef enum { X_SIDE, Y_SIDE } sd_side;

// What is kept with each packed row.
enum {
  BIAS,               // its part of the expanded form, or its count of bits
  EXPANDED_THRESHOLD, // a pair's sum is trusted if it is at least the total of its rows' thresholds
  DIRECT_THRESHOLD,
  SLACK, // for sd_tile_error, where the error is not relative to the distance
  ROW_STATS,
};

// Whether each element of a prepared row has a second number: its logarithm, or its low part. A
// packed row has all its first numbers, and then all its second.
INLINE bool has_second_values(sd_term term, sd_side side) {
  return term == SPLIT_SQUARED_DIFFERENCE || (term == LOG_RATIO && side == X_SIDE);
}

// Where a packed row's stats begin.
INLINE uint32_t packed_length(const sd_metric *metric, sd_side side) {
  return has_second_values(metric->term, side) ? 2 * metric->depth : metric->depth;
}

INLINE uint32_t panel_rows(const sd_metric *metric, sd_side side) {
  return side == X_SIDE ? STRIP_ROWS : gemm_panel_rows(metric->dtype);
}

// The size of `rows` packed rows, and so the offset of a row that starts a strip or a panel.
INLINE uint64_t panels_bytes(const sd_metric *metric, sd_side side, uint64_t rows) {
  const uint64_t spare = panel_rows(metric, side) - 1;
  return ((rows + spare) & ~spare) * (packed_length(metric, side) + ROW_STATS) *
         dtype_bytes(metric->dtype);
}

// The microkernel that sums a term.
sd_microkernel *sd_microkernel_of_f32(sd_term term);
sd_microkernel *sd_microkernel_of_f64(sd_term term);

// These two read the space's tables.
bool sd_has_tiles(const sd_metric *metric);
// Whether m rows of x against n of y are quicker by tiles than by the pair kernel.
bool sd_tiles_pay(const sd_metric *metric, uint32_t m, uint32_t n, bool y_is_packed);

// How many rows of y make a block that stays in the cache: a multiple of 16.
uint32_t sd_block_columns(const sd_metric *metric);

void sd_pack(const sd_metric *metric, sd_side side, sd_row_range rows, void *panels, void *scratch);

typedef struct {
  const void *strip;
  uint32_t rows; // at most STRIP_ROWS
  const void *panels;
  uint32_t columns; // at most MAX_TILE_COLUMNS
  void *out;
  uint32_t pitch;
  bool for_search; // squares may stand for the distances: see sd_tile_error
} sd_tile;

// Writes each distance, or NaN where it is not trusted, and returns whether there is such a NaN.
// Where the expanded form has failed for many pairs, `direct_turns` counts down the tiles that skip
// it. It starts at 0.
bool sd_tile_distances(const sd_metric *metric, const sd_tile *tile, uint32_t *direct_turns);

// The pair kernel's result is within these errors of a tile's value, or of its root if `squared`.
// Without errors the two are equal.
typedef struct {
  bool squared;
  double relative;
  double absolute;
} sd_error_bound;

// What sd_tile_error must know of `count` packed rows of y.
double sd_panels_slack(const sd_metric *metric, const void *panels, uint32_t count);
// For one row of a strip, in a tile `for_search`.
sd_error_bound sd_tile_error(const sd_metric *metric, const void *strip, uint32_t row,
                             double panels_slack);

#endif
