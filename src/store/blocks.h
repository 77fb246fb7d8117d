// The prepared form of a block's rows, whichever it is.
#ifndef SD_BLOCKS_H
#define SD_BLOCKS_H

#include "search/points.h"
#include "segdist/store.h"

// Also the offset of a row that starts a group of codes or a panel.
uint64_t sd_prepared_bytes(const sd_metric *metric, const sd_block_format *format, uint32_t rows);

// A point among some codes or panels.
typedef struct {
  char *prepared;
  uint32_t position;
} sd_prepared_point;

void sd_copy_prepared(const sd_metric *metric, const sd_block_format *format, sd_prepared_point to,
                      sd_prepared_point from);

#endif
