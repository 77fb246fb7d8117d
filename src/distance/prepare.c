// The phases that come before measuring: checking rows, finding a basis, and packing y.
#include "core/simd.h"
#include "distance/measure.h"
#include "search/screen.h"

static bool has_linear_map(const sd_measure_job *job) {
  return job->spec->preparation == STANDARDISED || job->spec->preparation == WHITENED;
}

static void carve_basis(sd_measure_job *job, sd_arena *arena, bool screens) {
  const uint64_t width = job->width;
  if (screens || has_linear_map(job)) job->basis.origin = sd_carve(arena, width * sizeof(double));
  if (!has_linear_map(job)) return;
  job->basis.indefinite = sd_carve(arena, sizeof(bool));
  job->basis.weights = sd_carve(arena, width * dtype_bytes(job->dtype));
  job->basis.factor =
      sd_carve(arena, (job->metric == SD_MAHALANOBIS ? width : 1) * width * sizeof(double));
}

static void carve_rows(sd_measure_job *job, sd_arena *arena, bool codes, uint64_t rows) {
  *(codes ? &job->codes : &job->panels) =
      sd_carve(arena, codes ? codes_bytes(job, rows) : panels_bytes(job, Y_SIDE, rows));
}

void sd_adopt_prepared(sd_measure_job *job, void *prepared) {
  sd_arena arena = {prepared, 0};
  carve_basis(job, &arena, can_screen(job));
  *(can_screen(job) ? &job->codes : &job->panels) = arena.base + arena.used;
  job->was_prepared = true;
}

double sd_prepared_bytes(sd_metric metric, sd_dtype dtype, uint32_t width, double capacity) {
  sd_measure_job job;
  sd_measure(&job.job, metric, dtype, width, 0, NULL, NULL, 0, NULL, 0, NULL);
  sd_arena arena = {0};
  carve_basis(&job, &arena, can_screen(&job));
  carve_rows(&job, &arena, can_screen(&job), (uint64_t)capacity);
  return (double)arena.used;
}

void sd_carve_preparation(sd_job *job, sd_arena *workspace) {
  sd_measure_job *self = (sd_measure_job *)job;
  if (!self->was_prepared) carve_basis(self, workspace, self->needs_centre);
  if (self->packs_codes || self->packs_panels)
    carve_rows(self, workspace, self->packs_codes, self->n);
}

static uint32_t check_rows_per_task(const sd_measure_job *job) {
  return max32(1, (STEP_WORK / 8) / (job->width + 8));
}

static bool check_x(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_measure_job *self = (sd_measure_job *)job;
  const uint32_t each = check_rows_per_task(self);
  self->kernels->check(self, self->x, task * each, part_size(self->m, task * each, each));
  return true;
}

static bool check_y(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_measure_job *self = (sd_measure_job *)job;
  const uint32_t each = check_rows_per_task(self);
  const uint32_t first = self->first_new + task * each;
  self->kernels->check(self, self->y, first, part_size(self->n, first, each));
  return true;
}

// Any finite origin will do; one among the rows keeps an offset from costing precision.
static void choose_origin(const sd_measure_job *job) {
  double *origin = job->basis.origin;
  for (uint32_t i = 0; !job->y->stream && i < job->width; i++) {
    const char *rows = job->y->data;
    const double value = job->n
                             ? median_of_three(value_at(job, rows, i),
                                               value_at(job, rows, job->n / 2 * job->width + i),
                                               value_at(job, rows, (job->n - 1) * job->width + i))
                             : 0;
    origin[i] = isfinite(value) ? value : 0;
  }
}

static bool invert_variances(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_measure_job *self = (sd_measure_job *)job;
  choose_origin(self);
  *self->basis.indefinite = false;
  for (uint32_t i = 0; i < self->width; i++) {
    const double variance = self->parameter[i];

    self->basis.factor[i] = 1 / sqrt(variance);
    set_value(self, self->basis.weights, i, variance < 0x1p240 ? self->basis.factor[i] : NAN);
  }
  return true;
}

static uint32_t factor_rows_per_step(const sd_measure_job *job) {
  return clamp32(STEP_WORK / ((uint64_t)job->width * job->width), 1, job->width);
}

// Rows of R, where R'R is the symmetric part of VI.
static bool factorise(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_measure_job *self = (sd_measure_job *)job;
  const uint32_t width = self->width;
  const uint32_t first = step * factor_rows_per_step(self);
  const uint32_t end = first + part_size(width, first, factor_rows_per_step(self));
  if (step == 0) choose_origin(self);
  for (uint32_t i = first; i < end; i++) {
    double *row = self->basis.factor + i * width;
    for (uint32_t j = i; j < width; j++) {
      row[j] = (self->parameter[i * width + j] + self->parameter[j * width + i]) / 2;
    }
    for (const double *above = self->basis.factor; above < row; above += width) {
      for (uint32_t j = i; j < width; j += LANES) {
        const uint32_t lanes = min32(LANES, width - j);
        store_lanes(row + j, load_lanes(row + j, lanes) - above[i] * load_lanes(above + j, lanes),
                    lanes);
      }
    }
    *self->basis.indefinite = !(row[i] > 0 && isfinite(row[i]));
    if (*self->basis.indefinite) return true;
    const double pivot = sqrt(row[i]);
    for (uint32_t j = i; j < width; j++) row[j] /= pivot;
  }
  return end == width;
}

static bool find_centre(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_find_centre((sd_measure_job *)job, scratch);
  return true;
}

static uint32_t pack_rows_per_task(const sd_measure_job *job) {
  return round_up(clamp32(STEP_WORK / sd_pack_work(job), 1, 1 << 16), CODE_ROWS);
}

static uint32_t first_packed(const sd_measure_job *job) {
  return job->first_new / CODE_ROWS * CODE_ROWS;
}

static bool pack_y(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_measure_job *self = (sd_measure_job *)job;
  const uint32_t each = pack_rows_per_task(self);
  const uint32_t first = first_packed(self) + task * each;
  sd_row_range rows = {self->y->data, NULL, first, part_size(self->n, first, each)};
  if (self->packs_codes) {
    sd_encode_points(self, rows, task ? 0 : self->first_new - first,
                     self->codes + codes_bytes(self, first), scratch);
  } else if (has_tiles(self)) {
    sd_pack(self, Y_SIDE, rows, self->panels + panels_bytes(self, Y_SIDE, first), scratch);
  }
  return true;
}

static void plan_phases(sd_measure_job *self, bool tiles, bool takes_y) {
  sd_job *job = &self->job;
  const uint32_t each = check_rows_per_task(self);
  if (self->spec->domain && self->m) sd_job_add_phase(job, check_x, ceil_div(self->m, each), 0);
  if (self->spec->domain && takes_y && self->y != self->x) {
    sd_job_add_phase(job, check_y, ceil_div(self->n - self->first_new, each), 0);
  }
  if (takes_y && self->first_new == 0) {
    if (self->metric == SD_SEUCLIDEAN) sd_job_add_phase(job, invert_variances, 1, 0);
    if (self->metric == SD_MAHALANOBIS && tiles) {
      sd_job_add_phase(job, factorise, 1, self->width / factor_rows_per_step(self));
    }
    if (self->needs_centre) sd_job_add_phase(job, find_centre, 1, 0);
  }
  if (self->packs_codes || self->packs_panels) {
    sd_job_add_phase(job, pack_y, ceil_div(self->n - first_packed(self), pack_rows_per_task(self)),
                     0);
  }
  job->scratch_bytes = max64(job->scratch_bytes, sd_duo_bytes(self));
}

void sd_plan_preparation(sd_measure_job *job, bool tiles) {
  plan_phases(job, tiles, !job->was_prepared);
}

void sd_prepare(sd_job *job, uint32_t first) {
  sd_measure_job *self = (sd_measure_job *)job;
  self->first_new = first;
  self->packs_codes = self->needs_centre = can_screen(self);
  self->packs_panels = !self->packs_codes;
  plan_phases(self, true, true);
}
