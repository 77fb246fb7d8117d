// The running state of one family of reducers over some segments, each of which has a slot.
//
// Rows are folded into a slot's partial, in the job's arithmetic. When that holds a piece of
// rows it is merged into the slot's total, in float64. Rounding errors thus stay those of one
// piece at any length, and short segments never need a total.
#ifndef SD_SLOTS_H
#define SD_SLOTS_H

#include "core/job.h"

// Reducers that share a state. reduce/families.h has their arithmetic.
#define EACH_FAMILY(X)                                                                             \
  X(ROWS)                                                                                          \
  X(SUM)                                                                                           \
  X(PRESENT_SUM)                                                                                   \
  X(WEIGHTED_SUM)                                                                                  \
  X(PRESENT_WEIGHTED_SUM)                                                                          \
  X(MOMENTS)                                                                                       \
  X(PRESENT_MOMENTS)                                                                               \
  X(EXTREME)                                                                                       \
  X(ARG_EXTREME)                                                                                   \
  X(EXP_SUM)                                                                                       \
  EACH_FLOAT64_FAMILY(X)
#if SD_BITS == 32
#define EACH_FLOAT64_FAMILY(X)
#else
#define EACH_FLOAT64_FAMILY(X)                                                                     \
  X(PRODUCT)                                                                                       \
  X(QUICK_PRODUCT)                                                                                 \
  X(COMPLEX_PRODUCT)
#endif

typedef enum {
  ROWS,
  SUM,
  PRESENT_SUM,
  WEIGHTED_SUM,
  PRESENT_WEIGHTED_SUM, // also counts the values that have a weight
  MOMENTS,
  PRESENT_MOMENTS,
  EXTREME,
  ARG_EXTREME,
  EXP_SUM,
  PRODUCT,
  QUICK_PRODUCT, // stores only MANTISSA, and raises the alarm if a piece needs more
  COMPLEX_PRODUCT,
  // Only for kernels: MOMENTS, SUM and both EXTREMEs at once, with their planes in that order.
  STATISTICS,
} sd_family;

// A state has a few planes, each with one number per column.
enum { TOTAL = 0, PRESENT = 1 };            // the unweighted sums
enum { WEIGHT = 1, KEPT = 2, WEIGHED = 3 }; // the weighted sums, after TOTAL
enum { CENTRE = 0, FIRST = 1, SECOND = 2, MOVED = 3, SAMPLES = 4 }; // the moments
enum { PEAK = 0, POSITION = 1, POWERS = 1 };                        // the extremes and EXP_SUM
enum { MANTISSA = 0, EXPONENT = 1, DIP = 2 };                       // the products
enum { SUMMED = 4, HIGHEST = 5, LOWEST = 6 };                       // STATISTICS, after the moments
enum { MAX_PLANES = 7, STATISTICS_MEMBERS = 4 };

INLINE uint32_t plane_count(sd_family family) {
  static const uint8_t planes[] = {0, 1, 2, 2, 4, 4, 5, 1, 2, 2, 2, 1, 2, 7};
  return planes[family];
}

// A total counts its samples, which a partial of MOMENTS leaves to its slot.
INLINE sd_family total_family(sd_family family) {
  if (family == QUICK_PRODUCT) return PRODUCT;
  return family == MOMENTS ? PRESENT_MOMENTS : family;
}

INLINE bool is_weighted(sd_family family) {
  return family == WEIGHTED_SUM || family == PRESENT_WEIGHTED_SUM;
}

// How many leading planes of a total keep their rounding error, in further planes at its end.
INLINE uint32_t compensated_planes(sd_family family) {
  return is_weighted(family) ? 2 : family == SUM || family == PRESENT_SUM;
}

// Whether every row is a sample of the moments.
INLINE bool has_plain_moments(sd_family family) {
  return family == MOMENTS || family == STATISTICS;
}
INLINE bool has_moments(sd_family family) {
  return has_plain_moments(family) || family == PRESENT_MOMENTS;
}

// 128 additions lose at most 7.7e-6 in float32, and 512 lose 5.7e-14 in float64. Moments about an
// arbitrary value lose that times the number of rows, so in float32 their pieces are short until
// the mean is known.
enum { PIECE = 128, SHORT_PIECE = 32, LONG_PIECE = 512, PRODUCT_PIECE = 64 };

INLINE uint32_t piece_rows(sd_family family, sd_dtype arithmetic) {
  if (family == ROWS || family == EXTREME || family == ARG_EXTREME) return 1U << 30;
  if (family == QUICK_PRODUCT) return PRODUCT_PIECE;
  if (arithmetic == SD_FLOAT64 && (compensated_planes(family) || has_moments(family)))
    return LONG_PIECE;
  return family == PRESENT_MOMENTS ? SHORT_PIECE : PIECE;
}

// What a new slot's `held` starts at, so that its first piece is short.
INLINE uint32_t head_start(sd_family family, sd_dtype arithmetic) {
  return has_plain_moments(family) && arithmetic == SD_FLOAT32 ? PIECE - SHORT_PIECE : 0;
}

INLINE uint32_t first_piece_rows(sd_family family, sd_dtype arithmetic) {
  return piece_rows(family, arithmetic) - head_start(family, arithmetic);
}

typedef struct {
  sd_family family;
  bool negate; // the extremes find the minimum
  bool skip_nan;
  bool compensated;
} sd_accumulator;

INLINE uint32_t total_planes(sd_accumulator of) {
  return plane_count(total_family(of.family)) +
         (of.compensated ? compensated_planes(of.family) : 0);
}

// Slots that are folded as STATISTICS follow each other, and share the first one's `held`.
typedef struct {
  sd_accumulator of;
  sd_family folded_as;
  uint32_t width;
  void *partials; // [slot][plane][width] if rows are unordered, else [plane][slot][width]
  uint32_t slot_pitch;
  uint32_t plane_pitch;
  uint32_t head_start;
  uint32_t *held;     // [slot]: rows in the partial
  uint32_t *total_of; // [slot]: which total is the slot's, from 1; NULL if none can be needed
  double *totals;     // each a row count, then [plane][width]
  uint32_t totals_used;
  bool in_order;      // each slot has, from the start, the total of its own number
  bool keeps_records; // a lone extreme of one column, for which `held` need only tell empty slots
  bool skips_rows;    // an id may be -1
  bool overflowed;
} sd_slots;

INLINE double *total_at(const sd_slots *slots, uint32_t slot) {
  if (slots->in_order) return slots->totals + 2 * slot; // its rows and its sum
  if (!slots->totals_used || !slots->total_of[slot]) return NULL;
  return slots->totals + (slots->total_of[slot] - 1) * (1 + total_planes(slots->of) * slots->width);
}

INLINE uint32_t rows_held(const sd_slots *slots, uint32_t slot) {
  const uint32_t start = slots->head_start;
  return slots->held[slot] - (start && !total_at(slots, slot) ? start : 0);
}

// Totals of some cells: plane p of cell i is at[p * stride + i].
typedef struct {
  double *at;
  uint32_t stride;
} sd_totals;

void sd_clear_totals(sd_accumulator of, sd_totals totals, uint32_t cells);
// The total of a slot that has more than a piece of rows, made if need be.
double *sd_open_total(sd_slots *slots, uint32_t slot);
// Adds `from` to `into`. Returns whether a sum or a product left the range.
bool sd_merge_totals(sd_accumulator of, sd_totals into, sd_totals from, uint32_t cells);

// A block of rows. From WIDE columns on, and for whole runs, they are found through `pointers`;
// else they are dense.
enum { WIDE = 16 };

typedef struct {
  const void *values;
  const void *const *pointers;
  const void *weights;      // dense, one per value, for the weighted sums; or one per row
  const int32_t *positions; // from 1, one per row and a spare vector, for ARG_EXTREME
  bool uncached;    // they follow each other in main memory, and should be read in that order
  uint32_t strands; // if not 0, they are one run, whose rows come from so many strands in turn
} sd_rows;

// These have one plane and a short step. Wide rows that are not in the cache they take one at a
// time, since reads that the CPU can foresee are worth more than a state in registers.
INLINE bool is_light(sd_family family) { return family == SUM || family == EXTREME; }

// Main memory gives most to a few distant streams that each have a load instruction of their own.
// So a long run of wide rows is cut into strands, and the kernel takes a row of each at a time.
enum { MAX_STRANDS = 8 };
INLINE uint32_t strand_count(sd_family family) {
  return family == MOMENTS ? MAX_STRANDS : (is_light(family) ? 4 : 0);
}

INLINE bool takes_strands(sd_family family, const sd_rows *rows) {
  return strand_count(family) && rows->strands == strand_count(family);
}

// Run i is rows bounds[i] to bounds[i + 1], and goes to slot slots[i] (-1: none). If `slots` is
// NULL it goes to slot i, which is new unless there is only one.
typedef struct {
  const uint32_t *bounds;
  const int32_t *slots;
  uint32_t count;
} sd_runs;

// Some columns of some slots. It is either whole slots or part of one.
typedef struct {
  uint32_t slot;
  uint32_t slots;
  uint32_t column;
  uint32_t columns;
} sd_cells;

typedef struct {
  void (*reset)(sd_slots *slots, uint32_t first, uint32_t count);
  void (*fold_runs)(sd_slots *slots, const sd_rows *rows, const sd_runs *runs);
  // Row i goes to slot ids[i] (-1: none). `cold` says that the slots do not fit the cache.
  void (*scatter)(sd_slots *slots, const sd_rows *rows, const int32_t *ids, uint32_t count,
                  bool cold);
  // Completes the planes that the kernels of STATISTICS leave out, before they are read.
  void (*settle)(const sd_slots *slots, sd_cells cells);
  // Writes partials as totals.
  void (*widen)(const sd_slots *slots, sd_cells cells, sd_totals out);
} sd_fold_kernels;

extern const sd_fold_kernels sd_fold_kernels_f32, sd_fold_kernels_f64;

#endif
