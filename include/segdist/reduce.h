// Reductions. Every one is a fold: it reads its values as [outer][rows][width], and gives
// [outer][segments][width] for each output. Without offsets or ids, all rows are one segment.
//
//   sd_plan_fold(job, &request);
//   do run(job);
//   while (sd_plan_next_pass(job));
#ifndef SEGDIST_REDUCE_H
#define SEGDIST_REDUCE_H

#include "segdist/core.h"

// ---- Reducers ----

// Each has a row in src/reduce/reducers/table.h.
typedef enum {
  SD_SUM,
  SD_MEAN,
  SD_VAR,
  SD_STD,
  SD_MAX,
  SD_MIN,
  SD_COUNT,
  SD_ARGMAX,
  SD_ARGMIN,
  SD_PROD,
  SD_LOGSUMEXP,
  SD_MEDIAN,
  SD_QUANTILE,
  SD_FIRST,
  SD_LAST,
  SD_REDUCER_COUNT,
} sd_reducer;

typedef enum {
  SD_GIVES_FLOAT,    // a float, which is complex if the values are
  SD_GIVES_REAL,     // a float that is never complex
  SD_GIVES_ELEMENT,  // one of the values, in their dtype
  SD_GIVES_COUNT,    // a whole number that is never complex
  SD_GIVES_POSITION, // the number of a row
  SD_GIVES_QUANTILE, // a float between two of the values, which are found by selection
} sd_result_kind;

// What the host must know of a reducer, to check a call and to make room for its results.
typedef struct {
  sd_result_kind gives;
  bool takes_complex;
  bool takes_weights; // other than weights that multiply, which every reducer takes
  bool takes_q;
} sd_reducer_traits;

const sd_reducer_traits *SD_API(sd_reducer_traits_of)(sd_reducer reducer);

// ---- The request ----

enum { SD_MAX_OUTPUTS = 24, SD_MAX_AXES = 32 };

typedef struct {
  sd_reducer reducer;
  void *out;
  sd_dtype dtype;
  bool as_complex; // a real result gets an imaginary part of 0
  // Results are written `run` at a time, one run every `pitch` elements; densely if `run` is 0.
  uint32_t run;
  uint32_t pitch;
  double of_nothing;  // the result of no values
  double of_missing;  // the result of values that were all skipped NaNs
  bool reports_empty; // a result of no values sets SD_HAD_EMPTY
} sd_output;

// Weights or flags. Element e of the values has number e / repeat % period. `repeat` divides
// the width or is a multiple of it, and is 0 if there are none.
typedef struct {
  const sd_source *source;
  double repeat;
  double period;
} sd_factors;

// Computes values that are never stored; see src/reduce/producer.h.
typedef struct sd_producer sd_producer;

typedef struct {
  const sd_source *values;
  sd_dtype dtype; // that the values are read as
  bool complex;   // `width` and each `repeat` then count both parts
  double rows;
  uint32_t width;
  // The outer axes, outermost first. A reduced one has its bit set, and folds into the same
  // results.
  uint32_t axis_count;
  uint32_t axes[SD_MAX_AXES];
  uint32_t reduced_axes;

  uint32_t segments;
  // Either an id for each row, which is checked on the way as in sd_index…
  const sd_source *ids;
  double ignored;
  // …or checked offsets[segments + 1], which must be there when the fold is planned. Unless NULL,
  // entry j stands for row order[j], whose values are those of row through[j] if that is not NULL.
  const int32_t *offsets;
  const int32_t *order;
  const int32_t *through;
  const sd_producer *producer; // may be NULL, and needs an order

  sd_factors weights;
  // The weights only scale the values. They do not say how much each counts, as in a weighted mean.
  bool weights_multiply;
  sd_factors mask; // a value whose flag is 0 or NaN is left out
  bool skip_nan;
  double correction;
  const double *centre; // NULL, or for each result the value from which a spread is measured
  // For each reducer that takes q: `q_count` pairs of a q and its place among a cell's results,
  // which lie together. They are in ascending order of q.
  const double *q;
  uint32_t q_count;

  uint32_t output_count;
  sd_output outputs[SD_MAX_OUTPUTS];
} sd_fold_request;

// ---- Planning ----

// What the host knows of a fold before it copies the inputs to wasm memory.
typedef struct {
  uint32_t reducers; // a bit for each
  sd_dtype dtype;
  double rows;
  uint32_t width, segments;
  bool has_outer_axes;
  bool has_factors;
  bool has_ids;      // which the host can sort
  bool can_stream;   // the values are with the host
  bool gathers;      // they are found `through` a list, or come from a producer
  bool concatenated; // they are several sources
} sd_fold_outline;

// How the host is to give the inputs: the bits that sd_fold_access returns.
enum {
  SD_STREAM = 1,      // as streams; else they must be resident
  SD_SORT = 2,        // with offsets and an order, in place of ids
  SD_NUMBER_ROWS = 4, // `order` is read, and so cannot be the same list as `through`
  SD_CONVERT = 8,     // as floats, since each is read many times
};

uint32_t SD_API(sd_fold_access)(const sd_fold_outline *outline);

// Describes the first pass over the values. No output may be empty.
void SD_API(sd_plan_fold)(sd_job *job, const sd_fold_request *request);

// Once the job has run, describes the next pass in it, or returns false. Quantiles take a pass of
// their own, and results that may have left the range of the arithmetic are folded again.
// The outcome of the last pass has SD_HAD_EMPTY if any pass did.
bool SD_API(sd_plan_next_pass)(sd_job *job);
enum { SD_HAD_EMPTY = 1 };

// The fault of a negative weight for a variance.
enum { SD_FAULT_NEGATIVE_WEIGHT = SD_FAULT_OF_FAMILY };

// ---- What the planner chose, and where its choices change: for tests and profiles ----

typedef enum { SD_ORDERED_DRIVER, SD_UNORDERED_DRIVER, SD_QUANTILE_DRIVER } sd_fold_driver;

// docs/internals/reductions.md says what each is for.
typedef enum {
  SD_GENERAL_KERNEL,
  SD_WIDE_KERNEL,
  SD_INTERLEAVED_KERNEL,
  SD_NARROW_KERNEL,
  SD_MEDIUM_KERNEL,
  SD_LANE_PER_SEGMENT_KERNEL,
  SD_FUSED_KERNEL,
  SD_SHORT_AXIS_KERNEL,
  SD_SCATTER_KERNEL,
  SD_SCATTER_TOTALS_KERNEL,
  SD_NETWORK_KERNEL,
  SD_SELECTION_KERNEL,
  SD_FOLD_KERNEL_COUNT,
} sd_fold_kernel;

typedef enum {
  SD_FAST_PASS,
  SD_FLOAT64_RETRY,  // the same states in float64, with a check of the inputs' sizes
  SD_EXTENDED_RETRY, // states that keep their exponents apart, and cannot leave the range
} sd_fold_pass;

typedef struct {
  sd_fold_pass pass;
  sd_fold_driver driver;
  sd_fold_kernel kernel; // of the first accumulator
  sd_dtype arithmetic;
  uint32_t tile;       // columns that are folded together
  uint32_t block_rows; // rows that are read together
} sd_fold_choice;

// The answer lasts until the next call.
const sd_fold_choice *SD_API(sd_fold_choice_of)(const sd_job *job);

enum {
  SD_WIDE_COLUMNS = 16,     // rows are wide from so many columns on
  SD_PASS_VECTORS = 4,      // the most vectors of a row that stay in registers
  SD_SHORT_ROWS = 16,       // a run of fewer rows is too short for several accumulators
  SD_SHORT_AXIS_ROWS = 32,  // the longest last axis that is folded straight to results
  SD_MEDIUM_ROWS = 20,      // segments of one column are medium from this mean length on
  SD_LANE_ROWS = 64,        // the longest segment that is folded in one lane
  SD_INNER_BLOCK = 64,      // updates of one accumulator of the narrow and medium kernels
  SD_FIRST_BLOCK = 32,      // rows whose float32 moments are taken about one of the values
  SD_SUMMATION_BLOCK = 128, // additions before a partial state joins its float64 total
  SD_FLOAT64_BLOCK = 512,   // the same for float64 sums and moments
  SD_TOTALS_ROWS = 32,   // by id, groups of this mean length on are added straight to their totals
  SD_NETWORK_ROWS = 32,  // the longest segment that is sorted for its quantiles
  SD_FINISH_CELLS = 512, // results that are finished together
};

#endif
