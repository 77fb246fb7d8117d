// Setting up partitions from their centroids.
#include "partition/partitions.h"

typedef struct {
  sd_job job;
  sd_partitions *partitions;
} setup_job;

static uint64_t lay_out(sd_partitions *partitions, const sd_partitions_request *request,
                        void *base) {
  const sd_metric metric = sd_metric_of(&request->space);
  sd_arena arena = {.base = base};
  sd_carve(&arena, sizeof(sd_partitions));
  const sd_quantizer quantizer = {.dtype = metric.dtype,
                                  .width = metric.width,
                                  .geometry = metric.traits->geometry,
                                  .centre = sd_carve(&arena, metric.row_bytes)};
  *partitions =
      (sd_partitions){.index.finder = &sd_partition_finder,
                      .metric = metric,
                      .clusters = request->clusters,
                      .centroids = request->centroids,
                      .quantizer = quantizer,
                      .codes = sd_carve(&arena, codes_bytes(&quantizer, request->clusters)),
                      .calibration = request->calibration};
  return arena.used;
}

double sd_partitions_bytes(const sd_partitions_request *request) {
  return (double)lay_out(&(sd_partitions){0}, request, NULL);
}

static bool find_centre(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_partitions *partitions = ((setup_job *)job)->partitions;
  const sd_quantizer *quantizer = &partitions->quantizer;
  // The centroids are in random order, so the first ones are a fair sample.
  const sd_row_range sample = {
      .matrix = partitions->centroids,
      .count = min32(partitions->clusters, centre_sample_size(quantizer, partitions->clusters))};
  sd_find_centre(quantizer, sample, (void *)quantizer->centre, scratch);
  return true;
}

static bool encode_centroids(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_partitions *partitions = ((setup_job *)job)->partitions;
  const uint32_t each = packed_rows_per_step(&partitions->metric);
  const sd_row_range rows = {.matrix = partitions->centroids,
                             .first = task * each,
                             .count = part_size(partitions->clusters, task * each, each)};
  sd_quantize_points(&partitions->quantizer, rows, partitions->codes, rows.first, scratch);
  return true;
}

void sd_plan_partitions(sd_job *job, sd_partitions *partitions,
                        const sd_partitions_request *request) {
  lay_out(partitions, request, partitions);
  sd_job_init(job, sizeof(setup_job));
  ((setup_job *)job)->partitions = partitions;
  job->scratch_bytes = quantizer_scratch_bytes(&partitions->quantizer);
  sd_job_add_phase(job, find_centre, 1, 0);
  sd_job_add_phase(job, encode_centroids,
                   ceil_div(partitions->clusters, packed_rows_per_step(&partitions->metric)), 0);
}
