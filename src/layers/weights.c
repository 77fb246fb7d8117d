// Packs a weight matrix into panels, and notes its largest magnitude.
#include "layers/weights.h"

#include "core/source.h"

enum { STEP_WEIGHTS = 1 << 17 };

typedef struct {
  sd_job job;
  sd_weights weights;
  const char *matrix;
  uint32_t step_outputs;
} pack_job;

double sd_packed_weights_bytes(const sd_weights *weights) {
  return (double)(sizeof(sd_packed_weights) +
                  sd_gemm_panels_bytes(weights->dtype, weights->outputs, weights->inputs));
}

static bool pack_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const pack_job *self = (pack_job *)job;
  const sd_weights *weights = &self->weights;
  sd_packed_weights *packed = weights->packed;
  const uint32_t first = step * self->step_outputs;
  const uint32_t count = part_size(weights->outputs, first, self->step_outputs);
  const char *rows = self->matrix + first * weights->inputs * dtype_bytes(weights->dtype);
  sd_gemm_pack(weights->dtype, rows, count, weights->inputs, panels_from(weights, first));
  const sd_magnitude part = magnitude_of(weights->dtype, rows, count * weights->inputs);
  sd_magnitude *whole = &packed->magnitude;
  if (step == 0 || part.largest > whole->largest) whole->largest = part.largest;
  whole->all_finite = part.all_finite && (step == 0 || whole->all_finite);
  return first + count == weights->outputs;
}

void sd_plan_pack_weights(sd_job *job, const sd_weights *weights, const void *matrix) {
  const uint32_t step_outputs =
      round_up(ceil_div(STEP_WEIGHTS, weights->inputs), gemm_panel_rows(weights->dtype));
  *(pack_job *)job =
      (pack_job){.weights = *weights, .matrix = matrix, .step_outputs = step_outputs};
  sd_job_add_phase(job, pack_step, 1, ceil_div(weights->outputs, step_outputs));
}
