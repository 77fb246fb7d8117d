// Turns the exact neighbours of the samples into an sd_calibration.
#include "partition/partitions.h"

typedef struct {
  sd_job job;
  sd_calibrate_request request;
} calibrate_job;

typedef struct {
  sd_ranking ranking;
  sd_hit *order;
  uint16_t *depths; // by cluster
} calibrate_scratch;

static calibrate_scratch carve(const sd_partitions *partitions, sd_arena *arena) {
  calibrate_scratch scratch = {.ranking = sd_carve_ranking(partitions, arena)};
  scratch.order = sd_carve(arena, partitions->clusters * sizeof(sd_hit));
  scratch.depths = sd_carve(arena, partitions->clusters * sizeof(uint16_t));
  return scratch;
}

// A cluster with a NaN key is always probed, so its depth is 0.
static void find_depths(const sd_partitions *partitions, const float *keys,
                        const calibrate_scratch *scratch) {
  sd_hit *order = scratch->order;
  uint32_t count = 0;
  for (uint32_t c = 0; c < partitions->clusters; c++) {
    scratch->depths[c] = 0;
    if (!isnan(keys[c])) order[count++] = (sd_hit){.key = keys[c], .index = (int32_t)c};
  }
  sd_sort_hits(order, count);
  for (uint32_t i = 1, rank = 0; i < count; i++) {
    if (order[i].key > order[i - 1].key) rank = i;
    scratch->depths[order[i].index] =
        sd_depth_of(partitions, (float)order[0].key, (float)order[i].key, rank);
  }
}

// The distance of a sample's copies, which lie in its own cluster and so would flatter the search.
// Sets `too_many` if they cannot all be left out.
static double distance_of_copies(const sd_calibrate_request *request, uint32_t sample, int32_t own,
                                 bool *too_many) {
  const sd_metric *metric = &request->partitions->metric;
  const sd_dtype dtype = metric->dtype;
  const uint32_t found = request->partitions->calibration.length + request->copies;
  const uint32_t first = sample * found;
  // Copies may crowd a sample out of its own list. Under dot, so may any other points.
  double distance =
      metric->traits->larger_is_nearer ? NAN : value_at(dtype, request->distances, first);
  for (uint32_t at = first; at < first + found; at++) {
    if (request->nearest[at] == own) distance = value_at(dtype, request->distances, at);
  }
  uint32_t copies = 0;
  for (uint32_t at = first; at < first + found; at++)
    copies += value_at(dtype, request->distances, at) == distance;
  *too_many = copies > request->copies;
  return *too_many ? NAN : distance;
}

static void calibrate_sample(const sd_calibrate_request *request, uint32_t sample,
                             const uint16_t *cluster_depths) {
  const sd_calibration *calibration = &request->partitions->calibration;
  const uint32_t position = (uint32_t)request->positions[sample];
  const int32_t own = request->points.indices[position];
  bool too_many;
  const double copies = distance_of_copies(request, sample, own, &too_many);
  // Such a sample says nothing about new queries. Those of a graph do find their copies.
  const bool flatters = too_many && request->copies > 1;
  calibration->indices[sample] = flatters || request->points.labels[position] < 0 ? -1 : own;
  uint32_t from = sample * (calibration->length + request->copies);
  for (uint32_t to = sample * calibration->length; to < (sample + 1) * calibration->length;
       from++) {
    const int32_t index = request->nearest[from];
    if (index == own ||
        value_at(request->partitions->metric.dtype, request->distances, from) == copies)
      continue;
    const int32_t label = index < 0 ? -1 : sd_label_of(&request->points, index);
    calibration->neighbours[to] = index;
    calibration->depths[to++] = label < 0 ? 0 : cluster_depths[label];
  }
}

static bool calibrate_step(sd_job *job, uint32_t task, uint32_t step, void *memory) {
  const sd_calibrate_request *request = &((calibrate_job *)job)->request;
  const sd_partitions *partitions = request->partitions;
  const calibrate_scratch scratch = carve(partitions, &(sd_arena){.base = memory});
  const uint32_t first = task * PRODUCT_QUERIES;
  const sd_row_range rows = {
      .matrix = request->rows,
      .first = first,
      .count = part_size(partitions->calibration.samples, first, PRODUCT_QUERIES)};
  sd_rank_clusters(partitions, rows, &scratch.ranking);
  for (uint32_t q = 0; q < rows.count; q++) {
    find_depths(partitions, scratch.ranking.keys + q * scratch.ranking.pitch, &scratch);
    calibrate_sample(request, first + q, scratch.depths);
    if (first + q >= SD_PROFILED_SAMPLES) continue;
    copy_bytes(partitions->calibration.profiles + (first + q) * partitions->clusters,
               scratch.depths, partitions->clusters * sizeof(uint16_t));
  }
  return true;
}

enum { STEP_POINTS = 1 << 17 };

static bool count_lists(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const sd_calibrate_request *request = &((calibrate_job *)job)->request;
  if (step == 0)
    zero_bytes(request->list_sizes, (request->partitions->clusters + 1) * sizeof(uint32_t));
  const uint32_t first = step * STEP_POINTS;
  const uint32_t end = first + part_size(request->points.n, first, STEP_POINTS);
  for (uint32_t i = first; i < end; i++) request->list_sizes[request->points.labels[i] + 1]++;
  return end == request->points.n;
}

void sd_plan_calibrate(sd_job *job, const sd_calibrate_request *request) {
  sd_job_init(job, sizeof(calibrate_job));
  ((calibrate_job *)job)->request = *request;
  sd_arena measure = {0};
  carve(request->partitions, &measure);
  job->scratch_bytes = measure.used;
  sd_job_add_phase(job, calibrate_step,
                   ceil_div(request->partitions->calibration.samples, PRODUCT_QUERIES), 0);
  sd_job_add_phase(job, count_lists, 1, ceil_div(request->points.n, STEP_POINTS));
}
