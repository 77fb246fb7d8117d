#define SD_BITS 32
#include "cluster/bounds.h"

#include "gemm/gemm.h"
#include "search/prefilter.h"

// The float32 product gives |a|^2 + |b|^2 - 2 a.b within this share of |a|^2 + |b|^2, and within
// FLOAT_FLOOR more where its terms underflow.
#define FLOAT_MARGIN 0x1p-16F
#define FLOAT_FLOOR 0x1p-100F

// Both ways take the rows as sd_centre_row gives them, so the quantizer has no centre of its own.
static sd_quantizer quantizer_of(const sd_kmeans *km) {
  return (sd_quantizer){.dtype = SD_FLOAT32,
                        .width = km->width,
                        .geometry = SD_GEOMETRY_EUCLIDEAN,
                        .centre = km->origin};
}

static bool has_codes(const sd_kmeans *km) {
  const sd_quantizer quantizer = quantizer_of(km);
  return km->width >= LEAST_PREFILTER_WIDTH && can_quantize(&quantizer);
}

static uint32_t most_targets(const sd_kmeans *km) {
  return round_up(max32(km->k, MAX_TRIALS), CODE_ROWS);
}

static sd_query_codes *codes_of_point(const sd_kmeans *km, uint32_t i) {
  const sd_quantizer quantizer = quantizer_of(km);
  return (sd_query_codes *)(km->point_codes + (size_t)i * query_codes_bytes(&quantizer));
}

void sd_carve_prepared_rows(sd_kmeans *km, sd_arena *workspace) {
  const sd_quantizer quantizer = quantizer_of(km);
  const uint32_t targets = most_targets(km);
  km->targets.panels = sd_carve(workspace, sd_gemm_panels_bytes(SD_FLOAT32, targets, km->width));
  km->targets.biases = sd_carve(workspace, (uint64_t)targets * sizeof(float));
  if (!has_codes(km)) return;
  km->targets.codes = sd_carve(workspace, codes_bytes(&quantizer, targets));
  km->point_codes = sd_carve(workspace, (uint64_t)km->n * query_codes_bytes(&quantizer));
  km->origin = sd_carve(workspace, km->width * sizeof(float));
  if (km->origin) zero_bytes(km->origin, km->width * sizeof(float));
}

static sd_batch *carve_batch(const sd_kmeans *km, sd_arena *scratch) {
  // So many floats of bounds, or of centred rows, stay in the first-level cache.
  enum { BATCH_FLOATS = 4096 };
  const sd_quantizer quantizer = quantizer_of(km);
  const uint32_t pitch = most_targets(km);
  const uint32_t capacity =
      4 * clamp32(BATCH_FLOATS / 4 / max32(pitch, km->width), 1, MAX_BATCH / 4);
  sd_batch *batch = sd_carve(scratch, sizeof(sd_batch));
  float *lows = sd_carve(scratch, (uint64_t)capacity * pitch * sizeof(float));
  float *centred =
      sd_carve(scratch, (uint64_t)max32(capacity, CODE_ROWS) * km->width * sizeof(float));
  void *rest = sd_carve(scratch, quantizer_scratch_bytes(&quantizer));
  if (batch) {
    *batch = (sd_batch){
        .capacity = capacity, .pitch = pitch, .lows = lows, .centred = centred, .scratch = rest};
  }
  return batch;
}

uint64_t sd_batch_bytes(const sd_kmeans *km) {
  sd_arena measure = {0};
  carve_batch(km, &measure);
  return measure.used;
}

sd_batch *sd_begin_batch(const sd_kmeans *km, void *scratch) {
  return carve_batch(km, &(sd_arena){.base = scratch});
}

double sd_prepare_point(const sd_kmeans *km, const sd_batch *batch, uint32_t i) {
  const sd_quantizer quantizer = quantizer_of(km);
  const double square = sd_centre_row(km, point_row(km, i), batch->centred);
  if (km->point_codes)
    sd_quantize_query(&quantizer, batch->centred, codes_of_point(km, i), batch->scratch);
  return square;
}

// ---- The targets ----

static void prepare_group(sd_kmeans *km, const sd_batch *batch, sd_range rows) {
  const sd_quantizer quantizer = quantizer_of(km);
  const sd_targets *targets = &km->targets;
  const uint32_t count = rows.end - rows.first;
  for (uint32_t j = rows.first; j < rows.end; j++) {
    const double square = sd_centre_row(km, targets->rows + (size_t)j * km->row_bytes,
                                        batch->centred + (j - rows.first) * km->width);
    targets->biases[j] = (float)(square * (1 - FLOAT_MARGIN));
  }
  for (uint32_t j = rows.end; j % CODE_ROWS; j++) targets->biases[j] = 0;
  if (targets->codes) {
    sd_quantize_points(&quantizer, (sd_row_range){.matrix = (char *)batch->centred, .count = count},
                       targets->codes, rows.first, batch->scratch);
  }
  for (uint32_t i = 0; i < count * km->width; i++) batch->centred[i] *= -2;
  sd_gemm_pack(SD_FLOAT32, batch->centred, count, km->width,
               targets->panels + sd_gemm_panels_bytes(SD_FLOAT32, rows.first, km->width));
}

static uint32_t task_targets(const sd_kmeans *km) { return round_up(km->chunk_points, CODE_ROWS); }

static bool prepare_targets(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  sd_kmeans *km = kmeans_of(job);
  const sd_batch *batch = sd_begin_batch(km, scratch);
  const sd_range range = range_of(km->targets.count, task_targets(km), task);
  for (uint32_t first = range.first; first < range.end; first += CODE_ROWS)
    prepare_group(km, batch, range_of(range.end, CODE_ROWS, first / CODE_ROWS));
  return true;
}

void sd_add_target_phase(sd_job *job, const char *rows, uint32_t count) {
  sd_kmeans *km = kmeans_of(job);
  km->targets.rows = rows;
  km->targets.count = count;
  sd_job_add_phase(job, prepare_targets, ceil_div(count, task_targets(km)), 0);
}

// ---- The bounds ----

static bool uses_codes(const sd_kmeans *km) { return km->point_codes && !km->codes_are_loose; }

uint64_t sd_bounds_work(const sd_kmeans *km) {
  enum { POINT_WORK = 512 };
  const uint64_t each = km->width / (uses_codes(km) ? 3 : 1) + 8;
  return POINT_WORK + each * round_up(km->targets.count, CODE_ROWS);
}

static void bound_by_codes(const sd_kmeans *km, const sd_batch *batch, sd_range rows) {
  const sd_quantizer quantizer = quantizer_of(km);
  const sd_code_range targets = {.codes = km->targets.codes, .count = km->targets.count};
  const uint32_t count = rows.end - rows.first;
  const sd_query_codes *queries[PRODUCT_QUERIES];
  for (uint32_t q = 0; q < count; q++)
    queries[q] = codes_of_point(km, batch->points[rows.first + q]);
  sd_all_lower_bounds(&quantizer, queries, count, &targets, batch->lows + rows.first * batch->pitch,
                      batch->pitch);
}

static void bound_by_floats(const sd_kmeans *km, sd_batch *batch) {
  for (uint32_t row = 0; row < batch->count; row++) {
    batch->squares[row] = (float)sd_centre_row(km, point_row(km, batch->points[row]),
                                               batch->centred + row * km->width);
  }
  // Whole panels are faster. What their spare lanes give is overwritten.
  sd_gemm(&(sd_gemm_block){.dtype = SD_FLOAT32,
                           .x = batch->centred,
                           .rows = batch->count,
                           .panels = km->targets.panels,
                           .columns = round_up(km->targets.count, gemm_panel_rows(SD_FLOAT32)),
                           .depth = km->width,
                           .bias = km->targets.biases,
                           .out = batch->lows,
                           .pitch = batch->pitch});
  for (uint32_t row = 0; row < batch->count; row++) {
    const float bias = batch->squares[row] * (1 - FLOAT_MARGIN) - FLOAT_FLOOR;
    float *lows = batch->lows + row * batch->pitch;
    for (uint32_t j = 0; j < km->targets.count; j += LANES) store(lows + j, load(lows + j) + bias);
  }
}

void sd_find_lower_bounds(const sd_kmeans *km, sd_batch *batch) {
  batch->by_codes = uses_codes(km);
  if (batch->by_codes) {
    for (uint32_t strip = 0; strip * PRODUCT_QUERIES < batch->count; strip++)
      bound_by_codes(km, batch, range_of(batch->count, PRODUCT_QUERIES, strip));
  } else {
    bound_by_floats(km, batch);
  }
  const uint32_t count = km->targets.count;
  for (uint32_t j = count / LANES * LANES; j < round_up(count, CODE_ROWS); j += LANES) {
    const ivec is_target = first_lanes((int32_t)(count - j));
    for (uint32_t row = 0; row < batch->count; row++) {
      float *lows = batch->lows + row * batch->pitch + j;
      store(lows, pick(is_target, load(lows), constant(INFINITY)));
    }
  }
}

float sd_upper_bound(const sd_kmeans *km, const sd_batch *batch, uint32_t row, uint32_t target) {
  const float low = batch->lows[row * batch->pitch + target];
  if (!batch->by_codes)
    return low +
           2 * (FLOAT_MARGIN * (batch->squares[row] + km->targets.biases[target]) + FLOAT_FLOOR);
  const sd_quantizer quantizer = quantizer_of(km);
  return sd_code_upper_bound(&quantizer, codes_of_point(km, batch->points[row]), km->targets.codes,
                             target, low);
}

void sd_review_codes(sd_kmeans *km, sd_batch *batch, uint32_t measured) {
  // A float64 distance costs as much as floats add to the codes for about ten targets. The last
  // term keeps a few hard points from deciding for all.
  batch->measured += measured;
  batch->allowed += batch->count * (2 + km->targets.count / 10);
  if (batch->by_codes && batch->measured > batch->allowed + 64) km->codes_are_loose = true;
}
