// The job that derives a metric's tables from V or VI.
#include "core/simd.h"
#include "distance/metric.h"

typedef struct {
  sd_job job;
  sd_metric metric;
  const sd_source *sample;
  uint32_t sample_rows;
  uint32_t step_rows; // of the Cholesky factor; 0 if it is not wanted
} tables_job;

double sd_metric_tables_bytes(const sd_metric_space *space) {
  const double width = space->width;
  const double factor = sd_metrics[space->kind].preparation == WHITENED ? width * width : width;
  return (1 + 2 * width + factor) * sizeof(double);
}

// Any finite origin is right. One among the rows keeps an offset from costing precision.
static void choose_origin(const tables_job *self) {
  const sd_metric *metric = &self->metric;
  const void *rows = self->sample_rows ? sd_in_place(self->sample, metric->dtype) : NULL;
  const uint32_t middle = self->sample_rows / 2 * metric->width;
  const uint32_t last = (self->sample_rows - 1) * metric->width;
  for (uint32_t i = 0; i < metric->width; i++) {
    const double value = rows ? median_of_three(value_at(metric->dtype, rows, i),
                                                value_at(metric->dtype, rows, middle + i),
                                                value_at(metric->dtype, rows, last + i))
                              : 0;
    metric->tables.origin[i] = isfinite(value) ? value : 0;
  }
}

static bool invert_variances(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const tables_job *self = (tables_job *)job;
  const sd_metric *metric = &self->metric;
  choose_origin(self);
  *metric->tables.has_factor = true;
  for (uint32_t i = 0; i < metric->width; i++) {
    const double variance = metric->parameter[i];
    const double weight = metric->tables.factor[i] = 1 / sqrt(variance);
    // A smaller weight is not a normal float32.
    set_value(metric->dtype, metric->tables.weights, i, variance < 0x1p240 ? weight : NAN);
  }
  return true;
}

// Row i of R, where R'R is the symmetric part of VI. False if there is no such R.
static bool find_cholesky_row(const sd_metric *metric, uint32_t i) {
  const uint32_t width = metric->width;
  double *row = metric->tables.factor + i * width;
  for (uint32_t j = i; j < width; j++)
    row[j] = (metric->parameter[i * width + j] + metric->parameter[j * width + i]) / 2;
  for (const double *above = metric->tables.factor; above < row; above += width) {
    for (uint32_t j = i; j < width; j += LANES) {
      const uint32_t lanes = min32(LANES, width - j);
      const vec reduced = load_lanes(row + j, lanes) - above[i] * load_lanes(above + j, lanes);
      store_lanes(row + j, reduced, lanes);
    }
  }
  // Beside a smaller pivot, what the products above lost to underflow could matter.
  if (!(row[i] > 0x1p-900 && isfinite(row[i]))) return false;
  const double pivot = sqrt(row[i]);
  for (uint32_t j = i; j < width; j++) row[j] /= pivot;
  return true;
}

static bool factorise(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const tables_job *self = (tables_job *)job;
  const sd_metric *metric = &self->metric;
  const uint32_t first = step * self->step_rows;
  const uint32_t end = first + part_size(metric->width, first, self->step_rows);
  if (step == 0) choose_origin(self);
  bool has_factor = self->step_rows > 0;
  for (uint32_t i = first; has_factor && i < end; i++) has_factor = find_cholesky_row(metric, i);
  *metric->tables.has_factor = has_factor;
  return !has_factor || end == metric->width;
}

void sd_plan_metric_tables(sd_job *job, const sd_metric_tables_request *request) {
  tables_job *self = (tables_job *)job;
  *self = (tables_job){
      .metric = sd_metric_of(&request->space),
      .sample = request->sample,
      .sample_rows = request->sample_rows,
  };
  const uint32_t width = self->metric.width;
  if (self->metric.traits->preparation == STANDARDISED) {
    sd_job_add_phase(job, invert_variances, 1, 0);
    return;
  }
  // The factor costs about as much as `width` pairs do without it.
  if (request->pairs >= width)
    self->step_rows = clamp32(STEP_WORK / ((uint64_t)width * width), 1, width);
  sd_job_add_phase(job, factorise, 1, self->step_rows ? width / self->step_rows : 0);
}
