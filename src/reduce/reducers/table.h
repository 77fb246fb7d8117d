// The table of reducers. Nothing else asks which reducer or accumulator type it has: the planner
// and the kernels go by these rows, and by the traits of the types.
#ifndef SD_TABLE_H
#define SD_TABLE_H

#include "core/base.h"
#include "segdist/reduce.h"

// The accumulator types: the kinds of running state. Each is defined in a file of this folder.
// clang-format off
#define EACH_TYPE(X)                                                                               \
  X(COUNT) X(TALLY) X(WEIGHTED_TALLY) X(SUM) X(NAN_SUM) X(WEIGHTED_SUM) X(MOMENTS) X(NAN_MOMENTS)  \
  X(EXTREME) X(ARG_EXTREME) X(PICK) X(EXP_SUM)
// A fold that has one of these works in float64.
#define EACH_FLOAT64_TYPE(X)                                                                       \
  X(PRODUCT) X(COMPLEX_PRODUCT) X(WELFORD) X(EXTENDED_SUM) X(EXTENDED_MOMENTS)
// clang-format on

#define NAME(type) type,
typedef enum { NO_TYPE, EACH_TYPE(NAME) EACH_FLOAT64_TYPE(NAME) TYPE_COUNT } sd_type;
#undef NAME

typedef struct {
  sd_reducer_traits traits;
  sd_type type; // none for a quantile
  // What takes its place, if anything does:
  sd_type nan_type;      // where single values may be left out
  sd_type weighted_type; // with weights
  sd_type complex_type;  // for complex values
  sd_type extended_type; // once it has left the range of float64, and in summaries
  // How it uses the state.
  bool reversed; // the least in place of the greatest, or the last in place of the first
  bool averages; // it divides by the number of values, or by their weight
  bool takes_root;
  bool cancels; // it rests on small differences, which rounding each value would spoil
} sd_reducer_row;

#define SUMS                                                                                       \
  .type = SUM, .nan_type = NAN_SUM, .weighted_type = WEIGHTED_SUM, .extended_type = EXTENDED_SUM,  \
  .traits = {.gives = SD_GIVES_FLOAT, .takes_complex = true, .takes_weights = true}
#define SPREADS                                                                                    \
  .type = MOMENTS, .nan_type = NAN_MOMENTS, .weighted_type = WELFORD,                              \
  .extended_type = EXTENDED_MOMENTS, .averages = true, .cancels = true,                            \
  .traits = {.gives = SD_GIVES_REAL, .takes_complex = true, .takes_weights = true}
#define ROW(reducer, ...)                                                                          \
  case reducer: {                                                                                  \
    static const sd_reducer_row row = {__VA_ARGS__};                                               \
    return &row;                                                                                   \
  }

// It is a switch so that a reducer with no row, or with two, does not compile.
static inline const sd_reducer_row *reducer_row(sd_reducer reducer) {
  // clang-format off
  switch (reducer) {
  ROW(SD_SUM, SUMS)
  ROW(SD_MEAN, SUMS, .averages = true)
  ROW(SD_VAR, SPREADS)
  ROW(SD_STD, SPREADS, .takes_root = true)
  ROW(SD_MAX, .type = EXTREME, .traits.gives = SD_GIVES_ELEMENT)
  ROW(SD_MIN, .type = EXTREME, .traits.gives = SD_GIVES_ELEMENT, .reversed = true)
  ROW(SD_ARGMAX, .type = ARG_EXTREME, .traits.gives = SD_GIVES_POSITION)
  ROW(SD_ARGMIN, .type = ARG_EXTREME, .traits.gives = SD_GIVES_POSITION, .reversed = true)
  ROW(SD_FIRST, .type = PICK, .traits = {.gives = SD_GIVES_ELEMENT, .takes_complex = true})
  ROW(SD_LAST, .type = PICK, .traits = {.gives = SD_GIVES_ELEMENT, .takes_complex = true},
      .reversed = true)
  ROW(SD_COUNT, .type = COUNT,
      .traits = {.gives = SD_GIVES_COUNT, .takes_complex = true, .takes_weights = true})
  ROW(SD_PROD, .type = PRODUCT, .complex_type = COMPLEX_PRODUCT,
      .traits = {.gives = SD_GIVES_FLOAT, .takes_complex = true})
  ROW(SD_LOGSUMEXP, .type = EXP_SUM, .traits.gives = SD_GIVES_REAL)
  ROW(SD_MEDIAN, .traits.gives = SD_GIVES_QUANTILE)
  ROW(SD_QUANTILE, .traits = {.gives = SD_GIVES_QUANTILE, .takes_q = true})
  case SD_REDUCER_COUNT: break;
  }
  // clang-format on
  __builtin_trap();
}

#undef ROW
#undef SPREADS
#undef SUMS

#endif
