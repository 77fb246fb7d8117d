// Describing what is measured, and what that costs.
#include "distance/measure.h"

void sd_measure(sd_job *job, sd_metric metric, sd_dtype dtype, uint32_t width, double p,
                const double *parameter, const sd_source *x, uint32_t m, const sd_source *y,
                uint32_t n, void *prepared) {
  sd_measure_job *self = (sd_measure_job *)job;
  sd_job_init(job, sizeof(sd_measure_job));
  self->metric = metric;
  self->spec = &sd_metric_specs[metric];
  self->kernels = dtype == SD_FLOAT32 ? &sd_distance_kernels_f32 : &sd_distance_kernels_f64;
  self->dtype = dtype;
  self->stored = self->spec->preparation == PACKED_BITS ? SD_UINT8 : dtype;
  self->width = width;
  self->row_bytes = width * dtype_bytes(self->stored);
  switch (self->spec->preparation) {
  case ON_SPHERE: self->depth = 3; break;
  case NONZERO_BITS: self->depth = ceil_div(width, 32); break;
  case PACKED_BITS: self->depth = ceil_div(width, 4); break;
  default: self->depth = width;
  }
  self->p = p;
  self->parameter = parameter;
  self->x = x;
  self->m = m;
  self->y = y;
  self->n = n;
  if (prepared) sd_adopt_prepared(self, prepared);
}

bool sd_has_raw_pairs(sd_metric metric) {
  return metric == SD_COSINE || sd_metric_specs[metric].direct == COMMON_BITS ||
         metric == SD_SEUCLIDEAN ||
         (sd_metric_specs[metric].preparation == AS_GIVEN && metric != SD_MINKOWSKI);
}

// Flags are packed once for tiles, but again for every pair.
static bool has_cheap_pairs(sd_metric metric) {
  return sd_has_raw_pairs(metric) && sd_metric_specs[metric].preparation != NONZERO_BITS;
}

bool sd_can_stream(sd_metric metric, uint32_t m) {
  return sd_has_raw_pairs(metric) && m <= (has_cheap_pairs(metric) ? 4 : 1);
}

static uint64_t step_work(const sd_measure_job *job) {
  switch (job->spec->direct) {
  case POWER_GAP: return 32;
  case MIXTURE_DIVERGENCE: return 16;
  case RELATIVE_GAP:
  case COMMON_BITS: return 6;
  default: return job->spec->fast ? 1 : 2;
  }
}

uint64_t sd_tile_work(const sd_measure_job *job) {
  return (job->depth * step_work(job) + (job->spec->finish > ROOT ? 24 : 8)) *
         (dtype_bytes(job->dtype) / 4);
}

static uint64_t duo_work(const sd_measure_job *job) {
  const uint64_t each =
      job->metric == SD_MAHALANOBIS ? 32 + 2 * job->width : (job->spec->domain ? 80 : 32);
  return 256 + job->width * each;
}

uint64_t sd_pack_work(const sd_measure_job *job) {
  return packs_quads(job) ? 64 + job->width * (job->spec->domain ? 28ULL : 12ULL) : duo_work(job);
}

uint64_t sd_pair_work(const sd_measure_job *job) {
  if (job->spec->preparation == NONZERO_BITS) return 128 + 8ULL * job->width;
  if (sd_has_raw_pairs(job->metric)) return 16 + 2 * sd_tile_work(job);
  return duo_work(job) + 4 * sd_tile_work(job);
}

bool sd_tiles_pay(const sd_measure_job *job, uint32_t m, uint32_t n, bool in_order) {
  if (job->metric == SD_MINKOWSKI && job->p < LEAST_POWER) return false;
  if (job->metric == SD_MAHALANOBIS && !job->was_prepared && (uint64_t)m * n < job->width)
    return false;
  if (job->y->stream) return false;
  const bool cheap = has_cheap_pairs(job->metric);
  const uint32_t least_rows = !cheap ? 2 : (packs_quads(job) ? 6 : 16);
  return n >= (cheap ? 20 : 2) && (m >= least_rows || (in_order && job->panels));
}

uint32_t sd_block_columns(const sd_measure_job *job) {
  const uint64_t affordable = STEP_WORK / (STRIP_ROWS * sd_tile_work(job));
  return clamp32(min64(BLOCK_BYTES / job->row_bytes, affordable), 16, MAX_BLOCK_COLUMNS) / 16 * 16;
}

sd_row_range sd_fetch_y(sd_measure_job *job, const int32_t *list, uint32_t first, uint32_t count,
                        void *buffer) {
  if (!job->y->stream) return (sd_row_range){job->y->data, list, first, count};
  const uint32_t width = job->width;
  if (!list) {
    return (sd_row_range){
        sd_read(&job->job, job->y, (uint64_t)first * width, count * width, job->stored, buffer),
        NULL, 0, count};
  }
  sd_read_rows(&job->job, job->y, 0, width, list + first, count, width, job->stored, buffer);
  return (sd_row_range){buffer, NULL, 0, count};
}

void sd_pair_grid(const sd_measure_job *job, sd_row_range x, sd_row_range y, void *out,
                  uint32_t pitch, void *duos) {
  const void *xs[MAX_PAIRS + 3];
  const void *ys[MAX_PAIRS + 3];
  // Short rows of results that follow each other share a call.
  const uint32_t together = pitch == y.count ? max32(1, MAX_PAIRS / y.count) : 1;
  for (uint32_t i = 0; i < x.count; i += together) {
    const uint32_t rows = part_size(x.count, i, together);
    for (uint32_t j = 0; j < y.count; j += MAX_PAIRS) {
      const uint32_t columns = part_size(y.count, j, MAX_PAIRS);
      for (uint32_t r = 0; r < rows; r++) {
        point_at(job, x, i + r, columns, true, xs + r * columns);
        point_at(job, y, j, columns, false, ys + r * columns);
      }
      job->kernels->pairs(job, xs, ys, rows * columns,
                          (char *)out + (i * pitch + j) * dtype_bytes(job->dtype), duos);
    }
  }
}
