// Writing, moving and reading the rows of a PointSet's blocks, which segdist/search.h describes.
// The host decides which block each row goes to.
#ifndef SEGDIST_STORE_H
#define SEGDIST_STORE_H

#include "segdist/search.h"

// All that the layout of a block depends on, but for its capacity.
typedef struct {
  sd_metric_space space;
  sd_block_format format;
} sd_block_layout;

// What blocks should keep beside their rows. It reads only `space` and `format.storage`.
sd_prepared_form SD_API(sd_choose_prepared_form)(const sd_block_layout *layout);

double SD_API(sd_block_bytes)(const sd_block_layout *layout, uint32_t capacity);
// Where a block's rows start, in bytes from its own start.
uint32_t SD_API(sd_block_rows_offset)(const sd_block_layout *layout, uint32_t capacity);

// Copies all that `from` holds to an empty block.
void SD_API(sd_copy_block)(const sd_block_layout *layout, const sd_block *to, const sd_block *from);
// Copies a point: its index, row and prepared form. `to_position` may be to->count.
void SD_API(sd_copy_point)(const sd_block_layout *layout, const sd_block *to, uint32_t to_position,
                   const sd_block *from, uint32_t from_position);

// ---- New rows ----

// The rows of a block from `first` up to its count. They are the source's from `source_row` on.
typedef struct {
  sd_block block;
  uint32_t first;
  uint32_t source_row;
} sd_block_run;

typedef struct {
  sd_block_layout layout;
  const sd_block_run *runs;
  uint32_t run_count;
  uint32_t rows; // in all the runs
} sd_new_rows;

enum {
  SD_FAULT_NOT_STORABLE = SD_FAULT_OF_FAMILY, // beyond the range of the storage
  SD_FAULT_ROUNDED,                           // not exact in float32
};

// Writes the rows of `source` in the storage's dtype. With `exact`, a value that would be rounded
// is a fault.
void
    SD_API(sd_plan_fill)(sd_job *job, const sd_new_rows *rows, const sd_source *source, bool exact);

// Makes the prepared form of the rows. With `finds_centre`, it first writes the centre of their
// codes. A search may meanwhile read the earlier rows of the same blocks.
void SD_API(sd_plan_prepare)(sd_job *job, const sd_new_rows *rows, bool finds_centre);

// ---- Reading rows, as the metric reads them ----

typedef struct {
  sd_metric_space space;
  sd_points points;
  const int32_t *slots;
  uint32_t count;
} sd_selection;

// out[count][width] = the rows in those slots.
void SD_API(sd_plan_gather)(sd_job *job, const sd_selection *selection, void *out);

// Makes an sd_row_reader of the same rows, in SD_READER_BYTES at `reader`.
enum { SD_READER_BYTES = 320 };
void SD_API(sd_init_reader)(void *reader, const sd_selection *selection);

#endif
