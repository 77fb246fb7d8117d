// Reductions.
//
// A fold reads `values` as [outer][rows][width] and gives [outer][segments][width] for each output.
// Call sd_fold, then any of the sd_fold_* that apply, then one of the two sd_plan_*.
// Without offsets, ids or an order, all rows are one segment.
#ifndef SEGDIST_REDUCE_H
#define SEGDIST_REDUCE_H

#include "segdist/core.h"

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
  SD_QUANTILE,
} sd_reducer;

enum { SD_SKIP_NAN = 1, SD_COMPLEX = 2, SD_GUARD_PRODUCTS = 4, SD_KEEP_FINITE = 8 };
enum { SD_MAX_OUTPUTS = 24, SD_MAX_AXES = 32 };

// A fold's outcome has these bits. After the first two, a sum or a variance may have left the range
// of the arithmetic: fold those again, in float64, and from float64 with the matching `rescue`.
// After the last, fold the products again with SD_GUARD_PRODUCTS.
enum { SD_OVERFLOWED = 1, SD_UNDERFLOWED = 2, SD_PRODUCT_LEFT_RANGE = 4 };

// `arithmetic` is float32 or float64, and float64 for SD_PROD. With SD_COMPLEX, `width` counts
// both parts. A `rescue` scales the values, and replaces only the results that need it.
// SD_KEEP_FINITE replaces only those that are not finite.
void SD_API(
    sd_fold)(sd_job *job, const sd_source *values, double rows, uint32_t width, sd_dtype arithmetic,
             uint32_t flags, uint32_t rescue);
// Adds an axis of `outer`, outermost first. A reduced one folds into the same results.
void SD_API(sd_fold_axis)(sd_job *job, double size, bool reduced);
// Checked offsets[segments + 1], of which the first and last are `begin` and `end`. Unless NULL,
// entry j stands for row order[j]; and unless NULL, that row's values are row through[j].
// An order goes with outer axes only for SD_QUANTILE.
void SD_API(sd_fold_offsets)(sd_job *job, const int32_t *offsets, uint32_t segments, uint32_t begin,
                     uint32_t end, const int32_t *order, const int32_t *through);
// One id per row, checked on the way as in sd_index.
void SD_API(sd_fold_ids)(sd_job *job, const sd_source *ids, uint32_t segments, double ignored);
// Element e has weight weights[e / repeat % period]. They multiply the values for any reducer if
// `multiply`; else they weigh SD_SUM and SD_MEAN.
void SD_API(sd_fold_weights)(sd_job *job, const sd_source *weights, double repeat, double period,
                     bool multiply);
// For SD_VAR and SD_STD. `centre` is NULL, or has one value per result.
void SD_API(sd_fold_spread)(sd_job *job, double correction, const double *centre);
// Adds an output. Its results go to `out` in runs of `run`, one every `pitch` elements; a `run` of
// 0 means densely. `of_nothing` and `of_missing` stand for no values, and for none but NaNs. With
// `as_complex`, a real result gets an imaginary part of 0.
void SD_API(sd_fold_output)(sd_job *job, sd_reducer reducer, double q, void *out, sd_dtype dtype,
                    bool as_complex, uint32_t run, uint32_t pitch, double of_nothing,
                    double of_missing);
// For any reducers but SD_QUANTILE.
void SD_API(sd_plan_fold)(sd_job *job);
// For SD_QUANTILE alone. It takes neither streams nor ids. No segment is longer than `longest`.
void SD_API(sd_plan_quantiles)(sd_job *job, double longest);

typedef enum {
  SD_EXPONENTIATE, // e^(x - t), or 0 if t is -infinity
  SD_NORMALISE,    // x / t, or 0 if t is 0
} sd_softmax_pass;

// out[o][i] = the pass of x[o][i] and t = table[o][ids[i]] (0 for id -1), with x as
// [outer][count][width] and the table as [outer][size][width]. `out` may be where x is.
void
    SD_API(sd_softmax)(sd_job *job, sd_softmax_pass pass, const sd_source *x, uint32_t outer,
                uint32_t size, uint32_t width, const int32_t *ids, uint32_t count, void *out,
                sd_dtype dtype, const void *table);

#endif
