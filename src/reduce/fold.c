// Describing a reduction.
#include "reduce/fold.h"

_Static_assert(sizeof(sd_fold_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

void sd_fold(sd_job *job, const sd_source *values, double rows, uint32_t width, sd_dtype arithmetic,
             uint32_t flags, uint32_t rescue) {
  sd_fold_job *fold = (sd_fold_job *)job;
  sd_job_init(job, offsetof(sd_fold_job, accumulators));
  fold->values = values;
  fold->rows = fold->end = (uint64_t)rows;
  fold->outer = fold->kept_outer = fold->segments = 1;
  fold->width = width;
  fold->arithmetic = arithmetic;
  fold->skip_nan = flags & SD_SKIP_NAN;
  fold->complex = flags & SD_COMPLEX;
  fold->guards_products = flags & SD_GUARD_PRODUCTS;
  fold->keeps_finite = flags & SD_KEEP_FINITE || rescue == SD_OVERFLOWED;
  fold->rescue = rescue;
  fold->scale = rescue == SD_OVERFLOWED ? 0x1p-600 : (rescue == SD_UNDERFLOWED ? 0x1p600 : 1);
  fold->kernels = arithmetic == SD_FLOAT32 ? &sd_fold_kernels_f32 : &sd_fold_kernels_f64;
}

void sd_fold_axis(sd_job *job, double size, bool reduced) {
  sd_fold_job *fold = (sd_fold_job *)job;
  fold->reduced_axes |= (uint32_t)reduced << fold->axis_count;
  fold->axes[fold->axis_count++] = (uint32_t)size;
  fold->outer *= (uint32_t)size;
  if (!reduced) fold->kept_outer *= (uint32_t)size;
}

void sd_fold_offsets(sd_job *job, const int32_t *offsets, uint32_t segments, uint32_t begin,
                     uint32_t end, const int32_t *order, const int32_t *through) {
  sd_fold_job *fold = (sd_fold_job *)job;
  fold->offsets = offsets;
  fold->segments = segments;
  fold->begin = begin;
  fold->end = end;
  fold->order = order;
  fold->through = through ? through : order;
}

void sd_fold_ids(sd_job *job, const sd_source *ids, uint32_t segments, double ignored) {
  sd_fold_job *fold = (sd_fold_job *)job;
  fold->segments = segments;
  fold->ids = (sd_ids){ids, segments, ignored};
}

void sd_fold_weights(sd_job *job, const sd_source *weights, double repeat, double period,
                     bool multiply) {
  sd_fold_job *fold = (sd_fold_job *)job;
  fold->weights = weights;
  fold->repeat = (uint64_t)repeat;
  fold->period = (uint64_t)period;
  fold->multiply = multiply;
}

void sd_fold_spread(sd_job *job, double correction, const double *centre) {
  sd_fold_job *fold = (sd_fold_job *)job;
  fold->correction = correction;
  fold->centre = centre;
}

void sd_fold_output(sd_job *job, sd_reducer reducer, double q, void *out, sd_dtype dtype,
                    bool as_complex, uint32_t run, uint32_t pitch, double of_nothing,
                    double of_missing) {
  sd_fold_job *fold = (sd_fold_job *)job;
  fold->outputs[fold->output_count++] =
      (sd_output){reducer, dtype, out, run, pitch, as_complex, 0, 0, q, of_nothing, of_missing};
}
