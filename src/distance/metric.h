// A metric is a preparation of each row, a term that is summed along two rows, and a finish of that
// sum. metrics.c gives each metric's traits, and all other code asks only about those.
#ifndef SD_METRIC_H
#define SD_METRIC_H

#include "core/source.h"
#include "segdist/distance.h"

// What is done to each row first. reference/prepare.c has the arithmetic.
typedef enum {
  AS_GIVEN,
  STANDARDISED,        // over the roots of V; only for SQUARED_DIFFERENCE
  WHITENED,            // times the Cholesky factor of VI; likewise
  UNIT_LENGTH,         // over its length
  CENTRED_UNIT_LENGTH, // the same, once its mean is subtracted
  ROOT_SHARES,         // the roots of its shares, which are its values over their sum
  SCALED_SHARES,       // its shares, scaled to average 1/2
  SHARES_AND_LOGS,     // its shares, and their logarithms
  VALUES_AND_LOGS,     // its values, and their logarithms
  ON_SPHERE,           // the point of the unit sphere at its latitude and longitude
  NONZERO_BITS,        // a bit for each value; only for COMMON_BITS
  PACKED_BITS,         // its bytes, as bits; only for DIFFERING_BITS
} sd_preparation;

// What is summed over the elements a and b of two prepared rows. terms.h has the arithmetic, and
// kernels are generated for each entry of these lists.

// These can be summed over rows as they are given.
#define EACH_PLAIN_TERM(X)                                                                         \
  X(PRODUCT)             /* a b */                                                                 \
  X(SQUARED_DIFFERENCE)  /* (a - b)^2 */                                                           \
  X(ABSOLUTE_DIFFERENCE) /* |a - b| */                                                             \
  X(LARGEST_DIFFERENCE)  /* |a - b|, with a maximum in place of the sum */                         \
  X(RELATIVE_DIFFERENCE) /* |a - b| / (|a| + |b|) */                                               \
  X(ABSOLUTE_SUM)        /* |a + b| */                                                             \
  X(UNEQUAL)             /* 1 where a is not b */

// These need a certain preparation.
#define EACH_PREPARED_TERM(X)                                                                      \
  X(COMMON_BITS)        /* the bits that are set in both */                                        \
  X(LOG_RATIO)          /* a (ln a - ln b) */                                                      \
  X(MIXTURE_ENTROPY)    /* (a + b) ln(a + b) */                                                    \
  X(MIXTURE_DIVERGENCE) /* 2a ln(2a / (a + b)) + 2b ln(2b / (a + b)) */

// These are needed only in float32 tiles.
#define EACH_FLOAT32_TERM(X)                                                                       \
  X(DIFFERING_BITS)           /* the bits that are set in one alone */                             \
  X(SPLIT_SQUARED_DIFFERENCE) /* (a - b)^2, with each as a high and a low float32 */

#define NAME(term) term,
typedef enum {
  NO_TERM,
  POWERED_DIFFERENCE, // |a - b|^p, whose kernels are written out in kernels/powers.inc
  // For the pair kernels' own use:
  SCALED_SQUARED_DIFFERENCE,   // (s a - t b)^2
  WEIGHTED_SQUARED_DIFFERENCE, // (w (a - b))^2
  // For the reference path's own use:
  VALUE,             // a
  ABSOLUTE_PRODUCT,  // |a b|
  LARGEST_MAGNITUDE, // |a|, with a maximum in place of the sum
  TINY_VALUES,       // 1 where |a| is below a limit, but not 0
  // And all those above:
  EACH_PLAIN_TERM(NAME) EACH_PREPARED_TERM(NAME) EACH_FLOAT32_TERM(NAME) TERM_COUNT,
} sd_term;
#undef NAME

// What is done to the sum. kernels/finish.inc has the arithmetic.
typedef enum {
  AS_SUMMED,
  ROOT,
  P_TH_ROOT,
  OVER_WIDTH,
  OVER_ABSOLUTE_SUM, // over the sum of ABSOLUTE_SUM; only for ABSOLUTE_DIFFERENCE
  AT_MOST_TWO,       // for the cosine distance alone, which rounding may not take past 2
  DIVERGENCE,        // never negative, and infinite where a term took the logarithm of 0
  ARC,               // from the square of half a chord to the length of its arc
  COUNT_RATIO,       // from COMMON_BITS to `numerator` over `denominator`
  YULE_RATIO,        // from COMMON_BITS to 2bc / (ad + bc) of the contingency table
} sd_finish;

// A weighted count of the columns that are true in both rows, in one alone, and in neither.
typedef struct {
  int8_t both;
  int8_t one;
  int8_t neither;
} sd_count_weights;

// The distance is finish(gain * the sum of `term`). Every field may be left out.
typedef struct {
  sd_preparation preparation;
  sd_term term;
  float gain; // 1 if it is left out
  sd_finish finish;
  // A quicker form of the same sum, which tiles try first: a bias for each of the two rows, plus
  // expanded_gain * the sum of expanded_term. packing/bounds.h says where it is accurate.
  sd_term expanded_term;
  float expanded_gain;
  // How far a float32 tile may be from the pair kernel, beyond the usual relative error, because
  // the prepared rows are rounded.
  float tile_absolute_error;
  float tile_relative_error;
  sd_geometry geometry;
  sd_count_weights numerator;
  sd_count_weights denominator;
  bool asymmetric;
  bool larger_is_nearer;
  bool may_be_negative;
} sd_metric_traits;

extern const sd_metric_traits sd_metrics[];

// What sd_plan_metric_tables derives from V or VI.
typedef struct {
  bool *has_factor; // false if VI is not positive definite, or if factorising it would not pay
  double *origin;   // is subtracted from the rows before they are mapped
  void *weights;    // 1 / sqrt(V) in the dtype, or NaN where that cannot hold it
  double *factor;   // 1 / sqrt(V), or the upper Cholesky factor of VI
} sd_metric_tables;

typedef struct sd_distance_kernels sd_distance_kernels;

// A metric space with its kernels chosen. It owns nothing, and may be copied.
typedef struct {
  const sd_metric_traits *traits;
  const sd_distance_kernels *kernels;
  sd_distance_kernel pair_kernel;
  sd_distance_kernel tile_kernel;
  sd_term term; // the traits' own, or a variant of it that suits this space
  sd_dtype dtype;
  sd_dtype stored; // of the rows
  uint32_t width;
  uint32_t row_bytes;
  uint32_t depth; // the length of a prepared row
  double gain;
  double expanded_gain;
  double p;
  const double *parameter;
  sd_metric_tables tables;
  sd_angles angles;
  double sphere_radius;
} sd_metric;

sd_metric sd_metric_of(const sd_metric_space *space);

INLINE bool is_rooted(const sd_metric *metric) { return metric->traits->finish == ROOT; }

// Whether rows are measured through V or VI.
INLINE bool has_linear_map(const sd_metric_traits *traits) {
  return traits->preparation == STANDARDISED || traits->preparation == WHITENED;
}

// Whether each prepared row has length 1, or else is all zeros.
INLINE bool has_unit_rows(const sd_metric_traits *traits) {
  return traits->preparation == UNIT_LENGTH || traits->preparation == CENTRED_UNIT_LENGTH ||
         traits->preparation == ROOT_SHARES;
}

INLINE bool has_bit_rows(const sd_metric_traits *traits) {
  return traits->preparation == NONZERO_BITS || traits->preparation == PACKED_BITS;
}

// The rows that a preparation can take.
typedef enum { ANY_ROWS, NO_NEGATIVES, DISTRIBUTIONS, PLACES } sd_domain;
sd_domain sd_domain_of(const sd_metric_traits *traits);

// The size of the 16-byte-aligned `scratch` that the functions of this family take.
INLINE uint64_t sd_metric_scratch_bytes(const sd_metric *metric) {
  return (metric->width + 4ULL) * 3 * 16;
}

// ---- Costs, in units of about one multiply-add of a float32 tile ----

enum { STEP_WORK = 1 << 22 };                   // what one step of a job may do
uint64_t sd_pair_work(const sd_metric *metric); // for a pair, by the pair kernel
uint64_t sd_tile_work(const sd_metric *metric); // for a pair, in a tile
uint64_t sd_pack_work(const sd_metric *metric); // to pack a row for the tiles

// Whether the pair kernel only reads its rows and adds up simple terms. If so, a single query gains
// little from rows that are already packed.
bool sd_has_cheap_pairs(const sd_metric *metric);

// ---- Rows and values ----

// Rows `first` to `first + count` of a dense matrix. With a `list` of row numbers, or with
// `pointers` to rows that lie anywhere, it is those entries of them.
typedef struct {
  const char *matrix;
  const int32_t *list;
  const void *const *pointers;
  uint32_t first;
  uint32_t count;
} sd_row_range;

INLINE uint32_t row_number(sd_row_range rows, uint32_t i) {
  return rows.list ? (uint32_t)rows.list[rows.first + i] : rows.first + i;
}

INLINE const void *row_at(const sd_metric *metric, sd_row_range rows, uint32_t i) {
  if (rows.pointers) return rows.pointers[rows.first + i];
  return rows.matrix + row_number(rows, i) * metric->row_bytes;
}

// An interface: its owner makes it the first member of a larger struct.
struct sd_row_reader {
  // Gives `count` dense rows of the metric's `stored` dtype, where they lie or else in `buffer`.
  // Any thread may call it.
  const void *(*read)(const sd_row_reader *reader, uint32_t first, uint32_t count, void *buffer);
  // NULL, or gives the same rows as sd_pack would for Y_SIDE, if it has them so; else NULL.
  const void *(*panels)(const sd_row_reader *reader, uint32_t first, uint32_t count);
};

INLINE double value_at(sd_dtype dtype, const void *values, uint32_t i) {
  return dtype == SD_FLOAT32 ? ((const float *)values)[i] : ((const double *)values)[i];
}

INLINE void set_value(sd_dtype dtype, void *values, uint32_t i, double value) {
  if (dtype == SD_FLOAT32) {
    ((float *)values)[i] = (float)value;
  } else {
    ((double *)values)[i] = value;
  }
}

#endif
