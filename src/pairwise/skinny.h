// SD_SKINNY_TILES. With few rows on one side, finding the other side's stats would cost as much as
// measuring it. So y is packed by sd_gemm_pack, x is not packed at all, and only the sums are
// tested.
#ifndef SD_SKINNY_H
#define SD_SKINNY_H

#include "distance/tiles.h"

typedef struct {
  const void *x;
  uint32_t rows;
  const void *panels;
  uint32_t columns; // rows * columns is at most MAX_SKINNY_VALUES
  void *out;
  uint32_t pitch;
} sd_skinny_tile;

enum { MAX_SKINNY_VALUES = STRIP_ROWS * MAX_TILE_COLUMNS };

bool sd_has_skinny_tiles(const sd_metric *metric);
// As sd_tile_distances. Sparse or equal rows give many sums of 0, which are right unless a row has
// a tiny value. So once a sum has failed, `scans_rows` is set, and rows are scanned for such
// values. It starts as false.
bool sd_skinny_distances(const sd_metric *metric, const sd_skinny_tile *tile, bool *scans_rows);

#endif
