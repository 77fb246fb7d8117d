// Summaries: what a fold knows of each group, kept so that more rows can be merged in later.
//
// They lie as [groups][width][sd_summary_doubles] in float64. A summary of all zeros stands for no
// values. Its layout depends on the list of reducers alone: not on the dtype, weights, mask or
// skip_nan. It cannot overflow or underflow, and results keep their bounds however it was merged.
// The values must be real, and no reducer may give a position or a quantile.
#ifndef SEGDIST_SUMMARY_H
#define SEGDIST_SUMMARY_H

#include "segdist/reduce.h"

// Reads only the outputs' reducers.
uint32_t SD_API(sd_summary_doubles)(const sd_fold_request *request);

// As sd_plan_fold, with the same further passes, but writes `summaries` and no output.
void SD_API(sd_plan_summaries)(sd_job *job, const sd_fold_request *request, double *summaries);

// Merges each group g of `from` into group ids[g] of `into`, or into group g if `ids` is NULL. No
// id occurs twice. The rows of `from` count as the later ones. Reads the request's `segments`,
// which are those of `from`, its `width` and its outputs' reducers.
void SD_API(sd_merge_summaries)(sd_job *job, const sd_fold_request *request, double *into,
                        const double *from, const int32_t *ids);

// Writes the outputs. Reads the request's `segments`, `width`, `correction` and outputs.
void SD_API(
    sd_finish_summaries)(sd_job *job, const sd_fold_request *request, const double *summaries);

#endif
