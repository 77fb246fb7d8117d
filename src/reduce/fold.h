// A reduction's job, and what its drivers share.
#ifndef SD_FOLD_H
#define SD_FOLD_H

#include "index/ids.h"
#include "reduce/slots.h"
#include "segdist/reduce.h"

typedef struct {
  sd_reducer reducer;
  sd_dtype dtype;
  char *out;
  uint32_t run;
  uint32_t pitch;
  bool as_complex;
  uint8_t accumulator;
  uint8_t counter; // under SD_SKIP_NAN, the accumulator that counts what is present
  double q;
  double of_nothing;
  double of_missing;
} sd_output;

enum { PASS_VECTORS = 12 }; // of a light family fit the registers
// A block that needs positions, ids or weights has at most MAX_BLOCK_ROWS.
enum { MAX_ACCUMULATORS = 9, MAX_TILE_BYTES = 1 << 15, MAX_BLOCK_ROWS = 1 << 14 };

typedef struct {
  sd_job job;
  const sd_source *values;
  uint64_t rows;
  uint64_t outer;      // the product of all outer axes
  uint32_t kept_outer; // of those not reduced
  uint32_t width;
  sd_dtype arithmetic;
  bool skip_nan;
  bool complex;
  bool guards_products;
  bool keeps_finite; // of the results that are there
  uint32_t rescue;
  double scale; // of the values, in a rescue

  uint32_t segments;
  const int32_t *offsets;
  uint64_t begin;
  uint64_t end;
  const int32_t *order;
  const int32_t *through;
  sd_ids ids;

  const sd_source *weights;
  uint64_t repeat;
  uint64_t period;
  bool multiply;
  bool zero_leaves_out; // though weights multiply, a weight of 0 makes 0 of any value
  double correction;
  const double *centre;

  // The plan. Columns are cut into tiles, and each tile's rows into tasks.
  const sd_fold_kernels *kernels;
  uint32_t tile;
  uint32_t tiles;
  uint32_t block_rows;
  uint32_t row_tasks;
  uint64_t task_rows;
  uint32_t window; // slots in a task's state
  void *state;     // the driver's own, in the workspace
  bool direct;     // a partial that is all of its segment gives its results by itself
  bool statistics; // the first accumulators are folded together, as STATISTICS
  bool needs_values;
  bool needs_positions;
  bool checks_factors; // for QUICK_PRODUCT, where the dtype does not keep them large enough

  uint32_t axis_count;
  uint32_t reduced_axes; // a bit each
  uint32_t accumulator_count;
  uint32_t output_count;
  sd_accumulator accumulators[MAX_ACCUMULATORS];
  uint32_t axes[SD_MAX_AXES];
  sd_output outputs[SD_MAX_OUTPUTS];
} sd_fold_job;

// About how many elements a step folds.
enum { STEP_ELEMENTS = 1 << 19, MAX_STEP_ROWS = 1 << 17 };

INLINE uint32_t tile_columns(const sd_fold_job *fold, uint32_t tile) {
  return part_size(fold->width, (uint64_t)tile * fold->tile, fold->tile);
}

INLINE uint32_t step_rows(const sd_fold_job *fold) {
  return min32(STEP_ELEMENTS / fold->tile, MAX_STEP_ROWS);
}

INLINE bool is_unordered(const sd_fold_job *fold) { return fold->ids.source || fold->reduced_axes; }

// The accumulator after `i` that is folded by itself.
INLINE uint32_t next_folded(const sd_fold_job *fold, uint32_t i) {
  return i == 0 && fold->statistics ? STATISTICS_MEMBERS : i + 1;
}

void sd_cut_columns(sd_fold_job *fold, uint32_t most);

// ---- feed.c: from the source to the kernels ----

enum { MAX_POINTERS = BLOCK_BYTES / 16 };

// Holds one block of rows.
typedef struct {
  // Where columns are cut into tiles, each row has slack of its own.
  ALIGNED char values[BLOCK_BYTES + 2 * BLOCK_BYTES / MAX_TILE_BYTES * READ_SLACK];
  ALIGNED char weights[BLOCK_BYTES];
  const void *pointers[MAX_POINTERS];
  int32_t positions[MAX_BLOCK_ROWS + 8];
} sd_feed;

// Equal parts of a run; see strand_count.
typedef struct {
  uint32_t count;
  uint32_t rows;
} sd_strands;

// Some columns of rows `first` to `first + count`, counted across `outer`; or of those entries of
// the order, if there is one.
typedef struct {
  uint64_t first;
  uint32_t count;
  uint32_t column;
  uint32_t columns;
  bool whole_runs;    // they go to sd_fold_whole_runs
  bool in_sequence;   // the first kernel reads them in the order of their addresses
  sd_strands strands; // if there are any, it has as many rows of each, and `first` is in the first
} sd_block;

// Whether runs are best read so. For very short ones, finishing would hold up the reads.
INLINE bool folds_in_sequence(const sd_fold_job *fold, const sd_runs *runs, bool whole_runs) {
  return (whole_runs || fold->tile >= WIDE) && is_light(fold->accumulators->family) &&
         (fold->tile * dtype_bytes(fold->arithmetic) <= PASS_VECTORS * 16 ||
          runs->bounds[runs->count] >= 6 * runs->count);
}

INLINE bool adjusts_values(const sd_fold_job *fold) {
  return fold->rescue || (fold->complex && fold->skip_nan);
}

INLINE bool lies_in_main_memory(const sd_fold_job *fold) {
  return sd_in_place(fold->values, fold->arithmetic) &&
         fold->values->length * dtype_bytes(fold->arithmetic) >= CACHED_BYTES;
}

void sd_point_at_strands(const sd_fold_job *fold, sd_block block, const void **pointers);
sd_rows sd_feed_f32(sd_fold_job *fold, sd_feed *feed, sd_block block);
sd_rows sd_feed_f64(sd_fold_job *fold, sd_feed *feed, sd_block block);
sd_rows sd_feed_rows(sd_fold_job *fold, sd_feed *feed, sd_block block);

// Walks the outer axes in memory order.
typedef struct {
  uint32_t digits[SD_MAX_AXES];
  uint32_t kept;    // the index among the axes that are kept
  uint32_t reduced; // and among the others
} sd_odometer;

void sd_odometer_set(const sd_fold_job *fold, sd_odometer *at, uint64_t outer);
void sd_odometer_advance(const sd_fold_job *fold, sd_odometer *at);

// ---- finish.c: from slots to results ----

// Carves and describes one sd_slots per accumulator. No slot gets more than `longest` rows, nor
// all together more than `rows`. `slots` may be NULL while measuring.
void sd_carve_slots(const sd_fold_job *fold, sd_arena *arena, sd_slots *slots, uint32_t columns,
                    uint64_t longest, uint64_t rows, void *partials);

// Everything folded into some cells: per accumulator its planes, then the rows of each cell.
uint32_t sd_summary_planes(const sd_fold_job *fold);
void sd_summarise(sd_fold_job *fold, const sd_slots *slots, sd_cells cells, sd_totals summary);
void sd_merge_summaries(sd_fold_job *fold, sd_totals into, sd_totals from, uint32_t cells);
// Writes each output, from result `first` on.
void sd_finish_summary(sd_fold_job *fold, sd_totals summary, uint32_t cells, uint32_t first);

// Merges `parts` sets of slots, and writes the results of slots `first` to `first + count`, of
// which slot 0 is segment `segment`.
void sd_finish_slots(sd_fold_job *fold, const sd_slots *slots, uint32_t parts, uint32_t first,
                     uint32_t count, uint32_t segment, uint32_t column);
// The results of cells that have no totals, where the plan says `direct`.
void sd_finish_directly_f32(sd_fold_job *fold, const sd_slots *slots, sd_cells cells,
                            uint32_t first);
void sd_finish_directly_f64(sd_fold_job *fold, const sd_slots *slots, sd_cells cells,
                            uint32_t first);

// Folds and finishes runs of at most a piece, for a lone light family and rows of a vector or more.
void sd_fold_whole_runs_f32(sd_fold_job *fold, const sd_rows *rows, const sd_runs *runs,
                            uint32_t first_result);
void sd_fold_whole_runs_f64(sd_fold_job *fold, const sd_rows *rows, const sd_runs *runs,
                            uint32_t first_result);

// The same for `count` runs of one column, which all have the same length, of at most EVEN_ROWS.
// It takes moments too, about a first value, which up to EVEN_SPREAD_ROWS loses less than a short
// piece.
enum { EVEN_ROWS = 64, EVEN_SPREAD_ROWS = 48 };
void sd_fold_even_runs_f32(sd_fold_job *fold, const void *values, uint32_t count,
                           uint32_t first_result);
void sd_fold_even_runs_f64(sd_fold_job *fold, const void *values, uint32_t count,
                           uint32_t first_result);

INLINE uint32_t range_alarm(bool of_product) {
  return of_product ? SD_PRODUCT_LEFT_RANGE : SD_OVERFLOWED;
}

enum { FINISH_CELLS = 512 }; // are finished at a time

INLINE bool is_real_of_complex(const sd_fold_job *fold, const sd_output *output) {
  return fold->complex &&
         (output->reducer == SD_VAR || output->reducer == SD_STD || output->reducer == SD_COUNT);
}

// Whether result i goes to out[i].
INLINE bool writes_densely(const sd_fold_job *fold, const sd_output *output) {
  return !output->run && !is_real_of_complex(fold, output);
}

// Whether there is only one output, which a kernel can write as it comes.
INLINE bool has_lone_output(const sd_fold_job *fold) {
  return fold->output_count == 1 && fold->accumulator_count == 1 && fold->direct &&
         fold->tiles == 1 && fold->outputs->dtype == fold->arithmetic &&
         writes_densely(fold, fold->outputs);
}

// Whether that is its state's one plane, finished where it lies.
INLINE bool has_lone_plane(const sd_fold_job *fold) {
  return has_lone_output(fold) && plane_count(fold->accumulators->family) == 1;
}

// Writes results from `first` on. It may change `values`.
void sd_write_results(const sd_fold_job *fold, const sd_output *output, double *values,
                      uint32_t count, uint32_t first);

// ---- The drivers ----

// Where segments follow each other, each has a place: its first row plus its number. Tasks take
// equal ranges of places, so that neither long segments nor many empty ones upset the balance.
typedef struct {
  uint32_t number;  // across `outer`
  uint32_t segment; // within it
  uint64_t row;
  uint64_t place;
} sd_cursor;

INLINE uint64_t segment_rows(const sd_fold_job *fold, uint32_t segment) {
  if (!fold->offsets) return fold->end;
  return (uint32_t)(fold->offsets[segment + 1] - fold->offsets[segment]);
}

INLINE uint64_t place_count(const sd_fold_job *fold) {
  return fold->kept_outer * (fold->end - fold->begin + fold->segments);
}

// Moves past some segments of one `outer`, which have `rows` rows together.
INLINE void pass_segments(const sd_fold_job *fold, sd_cursor *at, uint32_t count, uint64_t rows) {
  at->number += count;
  at->place += rows + count;
  at->row += rows;
  at->segment += count;
  if (at->segment == fold->segments) {
    at->segment = 0;
    if (fold->offsets) at->row += fold->rows - (fold->end - fold->begin);
  }
}

INLINE void next_segment(const sd_fold_job *fold, sd_cursor *at) {
  pass_segments(fold, at, 1, segment_rows(fold, at->segment));
}

// The last segment whose place is at or before `place`.
sd_cursor sd_cursor_at(const sd_fold_job *fold, uint64_t place);

void sd_plan_ordered(sd_fold_job *fold);
void sd_plan_unordered(sd_fold_job *fold);
bool sd_quantile_step_f32(sd_job *job, uint32_t task, uint32_t step, void *scratch);
bool sd_quantile_step_f64(sd_job *job, uint32_t task, uint32_t step, void *scratch);
// Segments of up to NETWORK_ROWS are sorted, and if all are so short a task takes more columns.
enum { NETWORK_ROWS = 32, NETWORK_COLUMNS = 128, QUANTILE_COLUMNS = 8, QUANTILE_STATE_BYTES = 256 };

#endif
