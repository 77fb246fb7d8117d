// What the drivers see of the kernels, whatever the dtype.
//
// Each group has a state, of a few fields with one number for each column. Rows are folded into
// its partial state, in the job's arithmetic. Once that holds a summation block of rows, it is
// merged into the group's float64 total. So the rounding error stays that of one block at any
// length, and short groups never need a total.
#ifndef SD_KERNELS_H
#define SD_KERNELS_H

#include "reduce/reducers/table.h"

enum { MAX_FIELDS = 9, MAX_CHAINS = 4, MAX_STREAMS = 8, MAX_TILE_BYTES = 1 << 16 };
// Kernels may read a vector past a buffer's last number.
enum { SPARE_BYTES = 16, SPARE_DOUBLES = 2 };
// The CPU still fetches ahead when rows of up to two cache lines are read in several passes.
enum { SHORT_ROW_BYTES = 128 };

// Every type has the general kernel. Each further one makes the download larger.
#define KERNEL(name) (1U << SD_##name##_KERNEL)
#define BASIC_KERNELS (KERNEL(WIDE) | KERNEL(NARROW) | KERNEL(LANE_PER_SEGMENT) | KERNEL(SCATTER))
#define FAST_KERNELS (BASIC_KERNELS | KERNEL(MEDIUM) | KERNEL(INTERLEAVED) | KERNEL(SHORT_AXIS))

// All that the planner and the kernels know of an accumulator type. A trait that names a field is 0
// if there is no such field.
typedef struct {
  uint32_t fields;
  double identity[MAX_FIELDS]; // the state of no values; a NaN has all its bits set
  uint32_t kernels;            // a bit for each that it is compiled for
  uint32_t chains;             // independent states in registers, which hide an update's latency
  uint32_t streams;            // how many the interleaved kernel reads at once
  uint32_t block;              // rows in a summation block, if not SD_SUMMATION_BLOCK
  uint32_t first_block;        // and in a group's first, if that is shorter
  uint32_t count_field;        // stays 0 until a value is kept; in sums and moments, counts them
  uint32_t position_field;     // holds 32-bit positions, and not floats
  sd_type total_type;          // the type of its totals, if that adds a field to count the rows
  bool additive; // every field is a sum, whose float64 total is compensated (Kahan summation)
  bool exact;    // it never rounds, and so needs no summation blocks
  bool shifted;  // it has the fields of moments.h, and states merge only about one centre
  bool tallies;  // its first field counts the rows
  bool complex;  // lanes hold the two parts of a number
  bool takes_weights;
  bool needs_moderate_inputs; // its range flags can be trusted only then; see sd_check_sizes
} sd_traits;

INLINE uint32_t summation_block(const sd_traits *traits) {
  return traits->exact ? 1U << 30 : (traits->block ? traits->block : SD_SUMMATION_BLOCK);
}

INLINE uint32_t first_block(const sd_traits *traits) {
  return traits->first_block ? traits->first_block : summation_block(traits);
}

// A new group's `held` starts at this and not at 0. Its first block is then full after first_block
// rows, so kernels need only one limit.
INLINE uint32_t head_start(const sd_traits *traits) {
  return summation_block(traits) - first_block(traits);
}

// A vector holds several rows of one or two columns.
INLINE uint32_t rows_per_vector(uint32_t lanes, uint32_t width) {
  return width <= 2 ? lanes >> (width - 1) : 1;
}

// The rows that the narrow and medium kernels fold before they merge their chains.
INLINE uint32_t inner_block_rows(const sd_traits *traits, uint32_t lanes, uint32_t width) {
  return SD_INNER_BLOCK * traits->chains * rows_per_vector(lanes, width);
}

typedef struct sd_kernels sd_kernels;

// One running state of a fold, which several outputs may read.
typedef struct {
  sd_type type;
  sd_dtype arithmetic;
  const sd_kernels *kernels; // of the type, in that arithmetic
  const sd_kernels *total;   // of its totals
  sd_fold_kernel kernel;     // that takes a segment of the mean length
  bool skip_nan, reversed;
  bool multiplies; // its weights are plain factors
} sd_accumulator;

// The states of one accumulator for some groups and columns.
typedef struct {
  const sd_accumulator *of;
  uint32_t width;
  void *partials; // [group][field][width] if rows come in any order, else [field][group][width]
  uint32_t group_pitch, field_pitch;
  uint32_t *held;     // [group]: the rows in its partial state, plus any head start
  uint32_t *total_of; // [group]: which total is its own, from 1; NULL if none can be needed
  double *totals;     // each is a number of rows, then [field][width]
  uint32_t totals_used;
} sd_states;

// A block of rows, in the job's arithmetic.
typedef struct {
  uint32_t count, width;
  uint32_t weight_columns; // of `weights`: the width, or for the fused kernel the number of heads
  const void *values;      // dense, for narrow rows and for the general kernel
  const void *const *pointers; // to each row, for wide rows and for the fused kernel
  const void *weights;         // NULL, or dense
  const void *flags;           // NULL, or the mask of each value
  const int32_t *positions;    // from 1, for each row, and then a spare vector
  bool in_sequence;            // they lie in main memory, and are best read in that order
  bool interleaved;            // they come from the type's `streams` in turn
} sd_rows;

// Run i is the rows from bounds[i] to bounds[i + 1], and goes to group groups[i] (-1: none). If
// `groups` is NULL it goes to group i, whose state is new unless there is only one run.
typedef struct {
  uint32_t *bounds;
  const int32_t *groups;
  uint32_t count;
  bool skips; // for the scatter kernels: whether a group may be -1
} sd_runs;

// Some cells of one type: field f of cell i is element f * stride + i.
typedef struct {
  void *at;
  uint32_t stride;
} sd_fields;

// What is needed to make the results of one output for some cells.
typedef struct {
  const sd_reducer_row *reducer;
  const sd_output *output;
  uint32_t count;
  sd_fields fields;
  const void *rows, *present; // for each cell; see `reading` in reducers/type.h
  const double *centre;
  double correction;
  bool complex;
} sd_finishing;

// The range flags of a pass, in its job's outcome beside SD_HAD_EMPTY.
enum { OVERFLOWED = 2, UNDERFLOWED = 4, EXTREME_INPUT = 8 };

// Folds the runs from `run` on, and returns the first that does not suit it. The wide, interleaved
// and narrow kernels take just one, which fits its summation block. To the scatter kernel each row
// is a run.
typedef uint32_t sd_fold_fn(const sd_states *states, const sd_rows *rows, const sd_runs *runs,
                            uint32_t run);
// Folds whole segments, writes their results and returns range flags.
typedef uint32_t sd_fused_fn(const sd_finishing *how, const sd_rows *rows, const sd_runs *runs,
                             void *out);

// The code of one type in one arithmetic. A kernel that it lacks is NULL.
struct sd_kernels {
  sd_traits traits;
  sd_fold_fn *fold[SD_FOLD_KERNEL_COUNT];
  sd_fused_fn *fused, *short_axis;
  // Writes results, and returns range flags.
  uint32_t (*finish)(const sd_finishing *how, void *out);
  // Only in float64, and for a type that is not additive. `out` may be either input.
  void (*merge)(const sd_accumulator *of, const sd_fields *earlier, const sd_fields *later,
                const sd_fields *out, uint32_t cells);
};

INLINE bool is_compensated(const sd_accumulator *of) {
  return of->total->traits.additive && of->arithmetic == SD_FLOAT64;
}

// A compensated total has the rounding error of each field in further fields.
INLINE uint32_t total_fields(const sd_accumulator *of) {
  return of->total->traits.fields << is_compensated(of);
}

INLINE double *total_at(const sd_states *states, uint32_t group) {
  if (!states->totals_used || !states->total_of[group]) return NULL;
  return states->totals +
         (states->total_of[group] - 1) * (1 + total_fields(states->of) * states->width);
}

INLINE uint32_t rows_held(const sd_states *states, uint32_t group) {
  const uint32_t start = head_start(&states->of->kernels->traits);
  return states->held[group] - (start && !total_at(states, group) ? start : 0);
}

// A type that float32 lacks has no general kernel there.
extern const sd_kernels sd_kernels_f32[TYPE_COUNT], sd_kernels_f64[TYPE_COUNT];

// Each row has `heads` factors. They are each repeated `repeat` times, and the first `skip` copies
// are dropped. `out` takes those, or their products with the row of `x` if that is not NULL.
typedef struct {
  const void *factors;
  const void *const *x;
  void *out;
  uint32_t rows, columns, heads;
  uint64_t repeat, skip;
  bool zero_leaves_out; // a factor of 0 times a NaN is 0
} sd_broadcasting;

void sd_broadcast_f32(const sd_broadcasting *task);
void sd_broadcast_f64(const sd_broadcasting *task);

#endif
