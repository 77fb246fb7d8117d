// The assignment step. Hamerly's bounds skip the points that cannot change label. For the others,
// cheap bounds rule out most centroids, and float64 distances decide among the rest.
#define SD_BITS 32
#include "cluster/bounds.h"
#include "search/prefilter.h"

void sd_move_point(sd_kmeans *km, uint32_t i, uint32_t cluster) {
  const int32_t before = km->labels[i];
  if (before == (int32_t)cluster) return;
  if (before >= 0) {
    km->clusters[before].size--;
    if (!km->clusters[before].changed) km->clusters[before].changed = true;
  }
  km->clusters[cluster].size++;
  if (!km->clusters[cluster].changed) km->clusters[cluster].changed = true;
  km->labels[i] = (int32_t)cluster;
}

typedef struct {
  uint32_t position; // of the least
  float second;
} least_two;

static least_two find_least_two(const float *values, uint32_t count) {
  vec least = constant(INFINITY);
  vec second = least;
  ivec where = splat_int(0);
  const ivec lanes = {0, 1, 2, 3};
  for (uint32_t j = 0; j < count; j += LANES) {
    const vec next = load(values + j);
    where = (ivec)max_u32((u32x4)where, (u32x4)((next < least) & splat_int((int32_t)j)));
    second = vmin(second, vmax(least, next));
    least = vmin(least, next);
  }
  const uint32_t lane = (uint32_t)__builtin_ctz(lane_bits(least == least_lane(least)));
  return (least_two){.position = (uint32_t)where[lane] + lane,
                     .second = least_lane(pick(lanes == (int32_t)lane, second, least))};
}

// A label, the squared distance to its centroid or more, and that to any other or less.
typedef struct {
  uint32_t label;
  double nearest;
  float second;
} verdict;

static void record(sd_kmeans *km, uint32_t i, verdict found) {
  km->bounds[i] =
      (sd_point_bounds){.upper = sqrt(found.nearest) * (1 + SLACK),
                        .lower = found.second > 0 ? sqrtf(found.second) * (1 - SLACK) : 0};
  sd_move_point(km, i, found.label);
}

// Decides among the centroids whose lower bounds are within `limit`. Returns how many they are.
static uint32_t measure_candidates(sd_kmeans *km, uint32_t i, float *lows, float limit) {
  verdict found = {.nearest = INFINITY};
  uint32_t measured = 0;
  for (uint32_t first = 0; first < km->k; first += CODE_ROWS) {
    for (uint32_t bits = ~bits_above(lows + first, limit) & 0xffff; bits; bits &= bits - 1) {
      const uint32_t j = first + (uint32_t)__builtin_ctz(bits);
      const double square = sd_squared_distance(km, point_row(km, i), centroid_row(km, j));
      lows[j] = (float)square - 0x1p-126F;
      measured++;
      found.label = square < found.nearest ? j : found.label;
      found.nearest = square < found.nearest ? square : found.nearest;
    }
  }
  lows[found.label] = -INFINITY;
  found.second = find_least_two(lows, km->k).second;
  record(km, i, found);
  return measured;
}

static void label_batch(sd_kmeans *km, sd_batch *batch) {
  struct {
    uint32_t count;
    int32_t points[MAX_BATCH];
    float *lows[MAX_BATCH];
    float limits[MAX_BATCH];
  } doubtful;
  doubtful.count = 0;
  sd_find_lower_bounds(km, batch);
  for (uint32_t row = 0; row < batch->count; row++) {
    float *lows = batch->lows + row * batch->pitch;
    const least_two least = find_least_two(lows, km->k);
    const float limit = sd_upper_bound(km, batch, row, least.position);
    if (least.second <= limit) {
      doubtful.points[doubtful.count] = (int32_t)batch->points[row];
      doubtful.lows[doubtful.count] = lows;
      doubtful.limits[doubtful.count++] = limit;
    } else {
      record(km, batch->points[row],
             (verdict){.label = least.position, .nearest = limit, .second = least.second});
    }
  }
  sd_prefetch_rows(km->points, km->row_bytes, km->row_bytes, doubtful.points, doubtful.count);
  uint32_t measured = 0;
  for (uint32_t d = 0; d < doubtful.count; d++)
    measured +=
        measure_candidates(km, (uint32_t)doubtful.points[d], doubtful.lows[d], doubtful.limits[d]);
  sd_review_codes(km, batch, measured);
  batch->count = 0;
}

// Brings some points' bounds up to date with the centroids' drift, and lists those that may now
// have another label.
static uint32_t list_unsure(const sd_kmeans *km, sd_range range, uint32_t *unsure) {
  const double drifts[] = {km->clusters[km->fastest].drift, km->second_drift};
  uint32_t count = 0;
  for (uint32_t i = range.first; i < range.end; i++) {
    // A point with no label yet has an infinite upper bound, which no drift changes.
    const uint32_t label = km->labels[i] < 0 ? 0 : (uint32_t)km->labels[i];
    sd_point_bounds *bounds = &km->bounds[i];
    bounds->upper += km->clusters[label].drift;
    bounds->lower -= drifts[label == km->fastest];
    unsure[count] = i;
    count += bounds->upper >= bounds->lower;
  }
  return count;
}

// Measures those points' distances from their centroids, and keeps the ones that are still unsure.
static uint32_t tighten(const sd_kmeans *km, uint32_t *unsure, uint32_t count) {
  uint32_t kept = 0;
  for (uint32_t at = 0; at < count; at++) {
    const uint32_t i = unsure[at];
    sd_point_bounds *bounds = &km->bounds[i];
    if (bounds->lower > 0) {
      const char *centroid = centroid_row(km, (uint32_t)km->labels[i]);
      bounds->upper = sqrt(sd_squared_distance(km, point_row(km, i), centroid)) * (1 + SLACK);
    }
    unsure[kept] = i;
    kept += bounds->upper >= bounds->lower;
  }
  return kept;
}

// Labels do not depend on how the points are cut into tasks.
static uint32_t task_points(const sd_kmeans *km) {
  return round_up(ceil_div(STEP_WORK, sd_bounds_work(km)), 4);
}

static bool assign_points(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  enum { BLOCK_POINTS = 256 };
  sd_kmeans *km = kmeans_of(job);
  const sd_range range = range_of(km->n, ((sd_kmeans_job *)job)->task_points, task);
  sd_batch *batch = sd_begin_batch(km, scratch);
  // One float64 distance takes about as long as the codes of 32 centroids.
  const bool worth_tightening = !km->point_codes || km->k >= 256;
  for (uint32_t first = range.first; first < range.end; first += BLOCK_POINTS) {
    uint32_t unsure[BLOCK_POINTS];
    const sd_range block = {.first = first,
                            .end = first + part_size(range.end, first, BLOCK_POINTS)};
    uint32_t count = list_unsure(km, block, unsure);
    if (worth_tightening) count = tighten(km, unsure, count);
    for (uint32_t at = 0; at < count; at++) {
      batch->points[batch->count++] = unsure[at];
      if (batch->count == batch->capacity) label_batch(km, batch);
    }
  }
  if (batch->count) label_batch(km, batch);
  return true;
}

void sd_plan_kmeans_assign(sd_job *job, sd_kmeans *km) {
  sd_begin_kmeans_job(job, km);
  sd_add_target_phase(job, km->centroids, km->k);
  const uint32_t points = ((sd_kmeans_job *)job)->task_points = task_points(km);
  sd_job_add_phase(job, assign_points, ceil_div(km->n, points), 0);
}
