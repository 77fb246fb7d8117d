// Results from summaries, and writing results.
#include "core/convert.h"
#include "reduce/results.h"

// The totals of an output's accumulator, and its two counts.
typedef struct {
  sd_totals totals;
  const double *rows;
  const double *present;
  const double *centre;
} inputs;

INLINE void evaluate(sd_family family, sd_fold_job *fold, const sd_output *output, inputs in,
                     uint32_t count, double *out) {
  const bool compensated = fold->accumulators[output->accumulator].compensated;
  finishing f = begin_finishing(fold, output);
  for (uint32_t i = 0; i < count; i += LANES) {
    const uint32_t lanes = min32(LANES, count - i);
    cell at = {load_state(family, in.totals.at + i, in.totals.stride, lanes),
               load_lanes(in.rows + i, lanes), load_lanes(in.present + i, lanes)};
    UNROLLED_FOR (uint32_t p = 0; p < compensated_planes(family); p++) {
      if (!compensated) break;
      const double *error = in.totals.at + (plane_count(family) + p) * in.totals.stride + i;
      at.s.plane[p] = compensated_sum(at.s.plane[p], load_lanes(error, lanes));
    }
    if (has_moments(family) && in.centre) at.centre = load_lanes(in.centre + i, lanes);
    store(out + i, result_of(family, true, &f, at));
  }
  raise_alarms(fold, &f);
}

static double *planes_of(const sd_fold_job *fold, sd_totals summary, uint32_t accumulator) {
  for (uint32_t i = 0; i < accumulator; i++) {
    summary.at += total_planes(fold->accumulators[i]) * summary.stride;
  }
  return summary.at;
}

static void finish_output(sd_fold_job *fold, const sd_output *output, sd_totals summary,
                          uint32_t count, uint32_t first) {
  ALIGNED double values[FINISH_CELLS];
  const double *rows = planes_of(fold, summary, fold->accumulator_count);
  inputs in = {{planes_of(fold, summary, output->accumulator), summary.stride},
               rows,
               rows,
               fold->centre ? fold->centre + first : NULL};
  if (fold->accumulators[output->counter].family == PRESENT_SUM) {
    in.present = planes_of(fold, summary, output->counter) + PRESENT * summary.stride;
  }
  const sd_family family = output->reducer == SD_COUNT
                               ? ROWS
                               : total_family(fold->accumulators[output->accumulator].family);
#define CASE(F)                                                                                    \
  case F: evaluate(total_family(F), fold, output, in, count, values); break;
  switch (family) {
    EACH_FAMILY(CASE)
  default: __builtin_trap();
  }
#undef CASE
  sd_write_results(fold, output, values, count, first);
}

void sd_finish_summary(sd_fold_job *fold, sd_totals summary, uint32_t cells, uint32_t first) {
  for (uint32_t done = 0; done < cells; done += FINISH_CELLS) {
    for (uint32_t i = 0; i < fold->output_count; i++) {
      finish_output(fold, &fold->outputs[i], (sd_totals){summary.at + done, summary.stride},
                    part_size(cells, done, FINISH_CELLS), first + done);
    }
  }
}

// Keeps each earlier result that did not need this rescue, or did not survive it.
static void keep_sound(const sd_fold_job *fold, const void *out, sd_dtype dtype, double *values,
                       uint32_t count) {
  ALIGNED double earlier[FINISH_CELLS];
  sd_convert_block(out, dtype, count, earlier, SD_FLOAT64);
  for (uint32_t i = 0; i < count; i++) {
    const bool better =
        fold->keeps_finite ? !isfinite(earlier[i]) : isfinite(values[i]) && values[i] != 0;
    if (!better) values[i] = earlier[i];
  }
}

void sd_write_results(const sd_fold_job *fold, const sd_output *output, double *values,
                      uint32_t count, uint32_t first) {
  if (is_real_of_complex(fold, output)) {
    if (output->as_complex) {
      for (uint32_t i = 1; i < count; i += 2) values[i] = 0;
    } else {
      count /= 2;
      first /= 2;
      for (uint32_t i = 1; i < count; i++) values[i] = values[2 * i];
    }
  }
  const uint32_t run = output->run ? output->run : UINT32_MAX;
  uint32_t origin = first / run * output->pitch;
  for (uint32_t done = 0, within = first % run; done < count; within = 0, origin += output->pitch) {
    const uint32_t n = min32(count - done, run - within);
    char *out = output->out + (origin + within) * dtype_bytes(output->dtype);
    if (fold->rescue || fold->keeps_finite) keep_sound(fold, out, output->dtype, values + done, n);
    sd_narrow_block(values + done, n, out, output->dtype);
    done += n;
  }
}
