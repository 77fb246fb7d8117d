// A fold's job, and what its planner, drivers, feed and finish share.
#ifndef SD_FOLD_H
#define SD_FOLD_H

#include "core/source.h"
#include "reduce/kernels/kernels.h"

// A reducer needs one accumulator, and all share at most two more that count.
enum { MAX_ACCUMULATORS = SD_REDUCER_COUNT + 2, NO_COUNTER = -1 };
// A block that needs positions, ids or factors has at most MAX_BLOCK_ROWS.
enum { MAX_BLOCK_ROWS = 1 << 14, MAX_POINTERS = BLOCK_BYTES / 16, FACTOR_CHUNK = 2048 };

// An output of the present pass.
typedef struct {
  const sd_output *output;
  const sd_reducer_row *reducer;
  sd_type type;
  uint32_t accumulator;
  int32_t counter; // the accumulator that knows how many values each cell kept
} sd_planned_output;

typedef struct sd_fold sd_fold;

struct sd_fold {
  sd_job job;

  // ---- The plan of the present pass, which only plan.c and a driver's own planning write ----
  sd_fold_pass pass;
  sd_fold_driver driver;
  sd_fold_kernel kernel;
  sd_dtype arithmetic;
  uint32_t real_bytes;
  uint32_t output_count, accumulator_count;
  // Columns are cut into tiles, each tile's rows into tasks, and those into blocks.
  uint32_t tile, tiles, row_tasks, block_rows;
  uint64_t task_rows;
  uint32_t window; // the groups that a task has states for
  void *workspace;
  // For values too large for the cache: the feed prefetches them, or the fused kernel reads them in
  // address order.
  bool prefetches, in_sequence;
  uint32_t streams;    // into which a long segment is cut for the interleaved kernel, or 0
  uint32_t fused_rows; // the longest segment that the fused or short-axis kernel takes, or 0
  bool direct;         // a partial state with no total can be finished without going to float64
  bool keeps_finite;   // a retry overwrites only the results that are not finite
  // What the feed is to give the kernels.
  bool needs_values, needs_dense, needs_weights, needs_positions;
  bool multiplies;               // it gives each value times its weight, and not the two apart
  bool zero_leaves_out;          // in that product, a weight of 0 times a NaN is 0
  bool masks_rows, masks_values; // the mask has one flag for each row, or several
  bool checks_sizes;             // with sd_check_sizes

  // ---- What lasts through all passes ----
  uint32_t waiting; // a bit for each output that has had no pass yet
  uint32_t width;
  uint64_t rows, outer; // `outer` is the product of the outer axes
  uint32_t kept_outer;  // and this, of those that are not reduced
  uint64_t begin, end;  // the rows of each `outer` that belong to a segment
  // Unless NULL, takes the states of the cells from `first` on in place of the output, in float64.
  // Returns their range flags.
  uint32_t (*sink)(const sd_fold *fold, const sd_planned_output *planned, const sd_finishing *how,
                   uint32_t first);
  void *sink_data;
  sd_fold_request request;

  sd_planned_output outputs[SD_MAX_OUTPUTS];
  sd_accumulator accumulators[MAX_ACCUMULATORS];
};

// ---- plan.c ----

// The two halves of sd_plan_fold, between which a sink can be set.
sd_fold *sd_begin_fold(sd_job *job, const sd_fold_request *request);
void sd_plan_first_pass(sd_fold *fold);
sd_accumulator sd_accumulator_of(sd_type type, sd_dtype arithmetic, bool reversed);

INLINE uint32_t tile_columns(const sd_fold *fold, uint32_t tile) {
  return part_size(fold->width, (uint64_t)tile * fold->tile, fold->tile);
}

// About how much a step folds.
enum { STEP_ELEMENTS = 1 << 19, MAX_STEP_ROWS = 1 << 17 };
INLINE uint32_t step_rows(const sd_fold *fold) {
  return min32(STEP_ELEMENTS / fold->tile, MAX_STEP_ROWS);
}

// ---- feed.c and factors.c: from the sources to the kernels ----

// Some columns of `count` rows. `first` numbers the rows of all the outer axes end to end; if the
// request has an order, it numbers the entries of that.
typedef struct {
  uint64_t first;
  uint32_t count;
  uint32_t column, columns;
  bool fused;           // it is for the fused kernel
  uint32_t stream_rows; // the length of each interleaved stream, or 0 for none
} sd_block;

// Holds one block.
typedef struct {
  // Where columns are cut into tiles, each row of a stream has slack of its own.
  ALIGNED char values[BLOCK_BYTES + 4 * BLOCK_BYTES / MAX_TILE_BYTES * READ_SLACK];
  ALIGNED char weights[BLOCK_BYTES + SPARE_BYTES];
  union {
    ALIGNED char flags[BLOCK_BYTES + SPARE_BYTES];
    uint32_t kept_before[MAX_BLOCK_ROWS + 1]; // for `masks_rows`: the kept rows before each
  };
  const void *pointers[MAX_POINTERS];
  int32_t positions[MAX_BLOCK_ROWS + 8];
} sd_feed;

// The block's rows, without those that the mask leaves out.
sd_rows sd_read_block(sd_fold *fold, sd_feed *feed, sd_block block);
// These drop the same rows from an array with `bytes` for each row, and from the bounds of runs.
void sd_drop_masked(const sd_feed *feed, uint32_t count, const void *from, uint32_t bytes,
                    void *to);
void sd_mask_runs(const sd_fold *fold, const sd_feed *feed, const sd_runs *runs);

// Writes each value's weight, or its product with that if `values` is not NULL.
void sd_read_weights(sd_fold *fold, sd_block block, const sd_rows *values, void *out);
// The same without repeating a weight within its row.
void sd_read_head_weights(sd_fold *fold, sd_block block, void *out);
// Fills the feed's `kept_before` or `flags`.
void sd_read_mask(sd_fold *fold, sd_block block, sd_feed *feed);
// Raises EXTREME_INPUT unless each is 0, not finite, or within 2^±120. Float32 holds such numbers,
// and float64 their products and the squares of those.
void sd_check_sizes(sd_fold *fold, const double *x, uint32_t count);
// Adds a phase that refuses a negative weight.
void sd_plan_weight_check(sd_fold *fold);

INLINE bool fits_float32(const sd_source *source) {
  return !source->next && (source->dtype == SD_FLOAT32 || dtype_bytes(source->dtype) <= 2);
}

// An index into all the outer axes, split into one for the kept axes and one for the reduced.
typedef struct {
  uint32_t kept, reduced;
} sd_outer;

sd_outer sd_split_outer(const sd_fold *fold, uint64_t outer);

// ---- states.c: the groups' states, of which there is one sd_states for each accumulator ----

// No group gets more than `longest` rows, nor all together more than `rows`.
typedef struct {
  uint32_t columns;
  uint64_t longest, rows;
  void *partials; // NULL, or the output, if they are to be folded in place there
} sd_states_size;

// `states` is NULL while measuring.
void sd_carve_states(const sd_fold *fold, sd_arena *arena, sd_states *states, sd_states_size size);
void sd_reset_states(const sd_fold *fold, sd_states *states, uint32_t first, uint32_t count);
void sd_fold_runs(sd_states *states, const sd_rows *rows, const sd_runs *runs);
void sd_scatter_rows(const sd_fold *fold, sd_states *states, const sd_rows *rows,
                     const int32_t *ids);

// Some columns of some groups: either whole groups, or part of one.
typedef struct {
  uint32_t group, groups;
  uint32_t column, columns;
} sd_cells;

// A field of some cells' partial states, made adjacent in `buffer` unless it lies so.
const void *sd_adjacent_field(const sd_states *states, sd_cells cells, uint32_t field,
                              void *buffer);
// Writes partial states as totals.
void sd_widen(const sd_states *states, sd_cells cells, sd_fields out);
void sd_clear_totals(const sd_accumulator *of, sd_fields totals, uint32_t cells);
// `out` may be either input.
void sd_merge_totals(const sd_accumulator *of, sd_fields earlier, sd_fields later, sd_fields out,
                     uint32_t cells);

INLINE double *field_of(sd_fields totals, uint32_t field) {
  return (double *)totals.at + field * totals.stride;
}
INLINE sd_fields from_cell(sd_fields totals, uint32_t cell) {
  return (sd_fields){(double *)totals.at + cell, totals.stride};
}

// ---- finish.c: from states to results ----

// A subtotal is all that was folded into some cells, in float64: their rows, then the fields of
// each accumulator's total.
uint32_t sd_subtotal_fields(const sd_fold *fold);
void sd_take_subtotal(const sd_fold *fold, const sd_states *states, sd_cells cells, sd_fields out);
void sd_merge_subtotals(const sd_fold *fold, sd_fields into, sd_fields later, uint32_t cells);
// Adds to each compensated sum its rounding error.
void sd_add_errors(const sd_accumulator *of, sd_fields totals, uint32_t cells);
// Writes each output from result `first` on, and overwrites the subtotal.
void sd_finish_subtotal(sd_fold *fold, sd_fields subtotal, uint32_t cells, uint32_t first);
// Merges `parts` sets of states, and writes the results of some of their groups. Their first cell
// is result `first`.
void sd_finish_states(sd_fold *fold, const sd_states *states, uint32_t parts, sd_cells cells,
                      uint32_t first);
// Writes results from `first` on. It may change `values`.
void sd_write_results(const sd_fold *fold, const sd_output *output, double *values, uint32_t count,
                      uint32_t first);

INLINE sd_finishing finishing_of(const sd_fold *fold, const sd_planned_output *planned) {
  return (sd_finishing){.reducer = planned->reducer,
                        .output = planned->output,
                        .correction = fold->request.correction,
                        .complex = fold->request.complex};
}

INLINE bool is_real_of_complex(const sd_fold *fold, const sd_output *output) {
  const sd_result_kind gives = sd_reducer_traits_of(output->reducer)->gives;
  return fold->request.complex && (gives == SD_GIVES_REAL || gives == SD_GIVES_COUNT);
}

// Whether a kernel can write result i to out[i] as it comes.
INLINE bool stores_directly(const sd_fold *fold, const sd_output *output, sd_dtype arithmetic) {
  return !fold->sink && !fold->keeps_finite && output->dtype == arithmetic && !output->run &&
         !is_real_of_complex(fold, output);
}

// Whether the fold has one output, which a kernel can make from one state and store as it comes.
INLINE bool has_single_output(const sd_fold *fold) {
  return fold->output_count == 1 && fold->accumulator_count == 1 && fold->tiles == 1 &&
         fold->direct && stores_directly(fold, fold->outputs->output, fold->arithmetic);
}

#endif
