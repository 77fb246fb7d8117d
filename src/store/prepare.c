// Making the codes or panels of new rows.
#include "store/blocks.h"

typedef struct {
  sd_job job;
  sd_new_rows rows;
  sd_metric metric;
  sd_quantizer quantizer;
  uint32_t sample_size; // for the centre
} prepare_job;

_Static_assert(sizeof(prepare_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

typedef struct {
  void *scratch;
  char *rows;  // decoded
  char *panel; // one, for rows that join a panel that is in use
} buffers;

static buffers carve_buffers(const prepare_job *self, sd_arena *arena) {
  const sd_metric *metric = &self->metric;
  const bool packs = self->rows.layout.format.prepared == SD_PREPARED_PANELS;
  buffers out = {.scratch = sd_carve(arena, sd_metric_scratch_bytes(metric))};
  out.rows = sd_carve(arena, (uint64_t)max32(1, self->sample_size) * metric->row_bytes);
  out.panel = sd_carve(arena, packs ? panels_bytes(metric, Y_SIDE, 1) : 0);
  return out;
}

static bool find_centre(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const prepare_job *self = (prepare_job *)job;
  const sd_block_format *format = &self->rows.layout.format;
  const buffers buffer = carve_buffers(self, &(sd_arena){scratch, 0});
  const sd_block_run *run = self->rows.runs;
  uint32_t passed = 0;
  for (uint32_t i = 0; i < self->sample_size; i++) {
    const uint32_t row = (uint32_t)((uint64_t)i * self->rows.rows / self->sample_size);
    for (; row - passed >= run->block.count - run->first; run++)
      passed += run->block.count - run->first;
    sd_decode_rows(&self->metric, format, &run->block,
                   (sd_span){.first = run->first + row - passed, .count = 1},
                   buffer.rows + i * self->metric.row_bytes);
  }
  sd_find_centre(&self->quantizer,
                 (sd_row_range){.matrix = buffer.rows, .count = self->sample_size}, format->centre,
                 buffer.scratch);
  return true;
}

static void quantize_rows(const prepare_job *self, const sd_block *block, sd_span rows,
                          buffers buffer) {
  const sd_block_format *format = &self->rows.layout.format;
  char *codes = block_prepared(&self->metric, format, block);
  for (uint32_t at = rows.first; at < rows.first + rows.count; at++) {
    const char *row = block_row(&self->metric, format, block, at);
    if (format->storage == SD_INT8) {
      sd_describe_int8_point(&self->quantizer, (const int8_t *)row, block_scales(block)[at], codes,
                             at, buffer.scratch);
      continue;
    }
    if (format->storage == SD_FLOAT16) {
      sd_decode_rows(&self->metric, format, block, (sd_span){.first = at, .count = 1}, buffer.rows);
      row = buffer.rows;
    }
    sd_quantize_points(&self->quantizer, (sd_row_range){.matrix = row, .count = 1}, codes, at,
                       buffer.scratch);
  }
}

// Only rows that are stored as the metric reads them have panels.
static void pack_rows(const prepare_job *self, const sd_block *block, sd_span rows,
                      buffers buffer) {
  const sd_metric *metric = &self->metric;
  const sd_block_format *format = &self->rows.layout.format;
  const char *matrix = block_row(metric, format, block, 0);
  char *panels = block_prepared(metric, format, block);
  // A search may be reading the panel that the first rows join, so only their own lanes change.
  const sd_span head =
      take_slots(&rows, round_up(rows.first, panel_rows(metric, Y_SIDE)) - rows.first);
  if (head.count) {
    sd_pack(metric, Y_SIDE,
            (sd_row_range){.matrix = matrix, .first = head.first, .count = head.count},
            buffer.panel, buffer.scratch);
  }
  for (uint32_t i = 0; i < head.count; i++) {
    sd_copy_prepared(metric, format, (sd_prepared_point){panels, head.first + i},
                     (sd_prepared_point){buffer.panel, i});
  }
  if (rows.count == 0) return;
  sd_pack(metric, Y_SIDE,
          (sd_row_range){.matrix = matrix, .first = rows.first, .count = rows.count},
          panels + panels_bytes(metric, Y_SIDE, rows.first), buffer.scratch);
}

static bool prepare_run(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const prepare_job *self = (prepare_job *)job;
  const sd_block_run *run = &self->rows.runs[task];
  const uint32_t each = packed_rows_per_step(&self->metric);
  const uint32_t first = run->first + step * each;
  const sd_span rows = {.first = first, .count = part_size(run->block.count, first, each)};
  const buffers buffer = carve_buffers(self, &(sd_arena){scratch, 0});
  if (self->rows.layout.format.prepared == SD_PREPARED_CODES) {
    quantize_rows(self, &run->block, rows, buffer);
  } else if (sd_has_tiles(&self->metric)) {
    pack_rows(self, &run->block, rows, buffer);
  }
  return first + rows.count == run->block.count;
}

void sd_plan_prepare(sd_job *job, const sd_new_rows *rows, bool finds_centre) {
  prepare_job *self = (prepare_job *)job;
  sd_job_init(job, sizeof(prepare_job));
  self->rows = *rows;
  self->metric = sd_metric_of(&rows->layout.space);
  self->quantizer = block_quantizer(&self->metric, &rows->layout.format);
  if (finds_centre) {
    self->sample_size = centre_sample_size(&self->quantizer, rows->rows);
    sd_job_add_phase(job, find_centre, 1, 0);
  }
  sd_job_add_phase(job, prepare_run, rows->run_count,
                   rows->rows / packed_rows_per_step(&self->metric));
  sd_arena scratch = {0};
  carve_buffers(self, &scratch);
  job->scratch_bytes = scratch.used;
}
