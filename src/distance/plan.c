// From a metric's traits to its kernels and their costs.
#include "distance/kernels/kernels.h"
#include "distance/packing/packing.h"
#include "distance/tables.h"

sd_domain sd_domain_of(const sd_metric_traits *traits) {
  switch (traits->preparation) {
  case ROOT_SHARES:
  case SCALED_SHARES:
  case SHARES_AND_LOGS: return DISTRIBUTIONS;
  case VALUES_AND_LOGS: return NO_NEGATIVES;
  case ON_SPHERE: return PLACES;
  default: return ANY_ROWS;
  }
}

uint32_t sd_metric_flags(sd_metric_kind kind) {
  const sd_metric_traits *traits = &sd_metrics[kind];
  return (traits->asymmetric ? SD_METRIC_IS_ASYMMETRIC : 0) |
         (traits->larger_is_nearer ? SD_METRIC_IS_SIMILARITY : 0) |
         (sd_domain_of(traits) != ANY_ROWS ? SD_METRIC_HAS_DOMAIN : 0) |
         (traits->preparation == PACKED_BITS ? SD_METRIC_TAKES_BYTES : 0) |
         (traits->preparation == ON_SPHERE ? SD_METRIC_TAKES_PLACES : 0) |
         (traits->term == POWERED_DIFFERENCE ? SD_METRIC_TAKES_P : 0) |
         (traits->preparation == STANDARDISED ? SD_METRIC_TAKES_V : 0) |
         (traits->preparation == WHITENED ? SD_METRIC_TAKES_VI : 0);
}

sd_geometry sd_metric_geometry(sd_metric_kind kind) { return sd_metrics[kind].geometry; }

// ---- Kernels ----

enum {
  MAX_NARROW_WIDTH = 2,
  MAX_CENTRED_WIDTH = 8192, // beyond which the sums that test a mean are not accurate enough
  LEAST_EXPANDED_DEPTH = 12,
};

// The p-th root multiplies a sum's error by 1/p, which below this only float64 can afford.
#define LEAST_POWER 0.25

static bool needs_float64(const sd_metric *metric) {
  return metric->traits->finish == P_TH_ROOT && metric->p < LEAST_POWER;
}

static sd_term choose_term(const sd_metric *metric) {
  // A float32 coordinate of the unit sphere tells places on Earth apart only to about a metre.
  if (metric->traits->preparation == ON_SPHERE && metric->dtype == SD_FLOAT32)
    return SPLIT_SQUARED_DIFFERENCE;
  return metric->traits->term;
}

static sd_distance_kernel choose_pair_kernel(const sd_metric *metric) {
  const sd_metric_traits *traits = metric->traits;
  const bool is_cosine = traits->finish == AT_MOST_TWO;
  if (needs_float64(metric)) return SD_REFERENCE_PAIRS;
  switch (traits->preparation) {
  case AS_GIVEN:
  case STANDARDISED: return metric->width <= MAX_NARROW_WIDTH ? SD_NARROW_PAIRS : SD_SUM_PAIRS;
  case UNIT_LENGTH: return is_cosine ? SD_COSINE_PAIRS : SD_REFERENCE_PAIRS;
  case CENTRED_UNIT_LENGTH:
    return is_cosine && metric->width <= MAX_CENTRED_WIDTH ? SD_CENTRED_PAIRS : SD_REFERENCE_PAIRS;
  case NONZERO_BITS:
  case PACKED_BITS: return SD_BIT_PAIRS;
  case ON_SPHERE: return SD_SPHERE_PAIRS;
  default: return SD_REFERENCE_PAIRS;
  }
}

static sd_distance_kernel choose_tile_kernel(const sd_metric *metric) {
  const sd_term expanded = metric->traits->expanded_term;
  if (needs_float64(metric)) return SD_NO_DISTANCE_KERNEL;
  // Along short rows a product saves little, and cancels for many pairs.
  const bool expands = expanded == PRODUCT ? metric->depth >= LEAST_EXPANDED_DEPTH : expanded;
  return expands ? SD_EXPANDED_TILES : SD_DIRECT_TILES;
}

static uint32_t depth_of(sd_preparation preparation, uint32_t width) {
  switch (preparation) {
  case ON_SPHERE: return 3;
  case NONZERO_BITS: return (width + 31) / 32;
  case PACKED_BITS: return (width + 3) / 4;
  default: return width;
  }
}

sd_metric sd_metric_of(const sd_metric_space *space) {
  const sd_metric_traits *traits = &sd_metrics[space->kind];
  const sd_dtype stored = traits->preparation == PACKED_BITS ? SD_UINT8 : space->dtype;
  // Scaled shares sum to half the width, which the gains make up for.
  const double scale = traits->preparation == SCALED_SHARES ? 1.0 / space->width : 1;
  sd_metric metric = {
      .traits = traits,
      .kernels = space->dtype == SD_FLOAT32 ? &sd_distance_kernels_f32 : &sd_distance_kernels_f64,
      .dtype = space->dtype,
      .stored = stored,
      .width = space->width,
      .row_bytes = space->width * dtype_bytes(stored),
      .depth = depth_of(traits->preparation, space->width),
      .gain = (traits->gain != 0 ? traits->gain : 1) * scale,
      .expanded_gain = traits->expanded_gain * scale,
      .p = space->p,
      .parameter = space->parameter,
      .angles = space->angles,
      .sphere_radius = space->sphere_radius != 0 ? space->sphere_radius : 1,
  };
  if (space->tables) metric.tables = sd_tables_at(space->tables, space->width);
  metric.term = choose_term(&metric);
  metric.pair_kernel = choose_pair_kernel(&metric);
  metric.tile_kernel = choose_tile_kernel(&metric);
  return metric;
}

// ---- Costs ----

static uint64_t term_work(const sd_metric *metric) {
  switch (metric->term) {
  case POWERED_DIFFERENCE: return is_simple_power(metric->p) ? 8 : 24;
  case MIXTURE_DIVERGENCE: return 16;
  case RELATIVE_DIFFERENCE:
  case COMMON_BITS:
  case DIFFERING_BITS: return 6;
  default: return metric->traits->expanded_term ? 1 : 2;
  }
}

uint64_t sd_tile_work(const sd_metric *metric) {
  const uint32_t finish_work = finishes_in_tile(metric->traits->finish) ? 8 : 24;
  return (metric->depth * term_work(metric) + finish_work) * (dtype_bytes(metric->dtype) / 4);
}

// To prepare a row in float64.
static uint64_t reference_work(const sd_metric *metric) {
  const sd_metric_traits *traits = metric->traits;
  const uint64_t each = traits->preparation == WHITENED    ? 32 + 2 * metric->width
                        : sd_domain_of(traits) != ANY_ROWS ? 80
                                                           : 32;
  return 256 + metric->width * each;
}

uint64_t sd_pack_work(const sd_metric *metric) {
  if (!packs_in_float32(metric)) return reference_work(metric);
  return 64 + metric->width * (metric->term == LOG_RATIO ? 28ULL : 12ULL);
}

bool sd_has_cheap_pairs(const sd_metric *metric) {
  switch (metric->pair_kernel) {
  case SD_SUM_PAIRS:
  case SD_NARROW_PAIRS: return metric->term != POWERED_DIFFERENCE;
  case SD_COSINE_PAIRS: return true;
  case SD_BIT_PAIRS: return metric->stored == SD_UINT8;
  default: return false;
  }
}

uint64_t sd_pair_work(const sd_metric *metric) {
  if (sd_has_cheap_pairs(metric) || sums_stored_rows(metric)) return 16 + 2 * sd_tile_work(metric);
  if (metric->pair_kernel == SD_BIT_PAIRS) return 128 + 8ULL * metric->width;
  return reference_work(metric) + 4 * sd_tile_work(metric);
}

bool sd_can_stream(sd_metric_kind kind, uint32_t queries) {
  const sd_metric metric = sd_metric_of(&(sd_metric_space){.kind = kind, .width = 1});
  if (sd_has_cheap_pairs(&metric)) return queries <= 4;
  return metric.pair_kernel == SD_BIT_PAIRS && queries <= 1;
}

bool sd_has_tiles(const sd_metric *metric) {
  return metric->tile_kernel && (!has_linear_map(metric->traits) || *metric->tables.has_factor);
}

bool sd_tiles_pay(const sd_metric *metric, uint32_t m, uint32_t n, bool y_is_packed) {
  if (!sd_has_tiles(metric)) return false;
  if (!sd_has_cheap_pairs(metric)) return n >= 2 && (m >= 2 || y_is_packed);
  // Each packed row must be measured against enough others to make up for its packing.
  const uint32_t least_m = packs_in_float32(metric) ? 6 : 12;
  const uint32_t least_n = m >= 64 ? 12 : 20;
  return n >= least_n && (m >= least_m || y_is_packed);
}

uint32_t sd_block_columns(const sd_metric *metric) {
  const uint64_t affordable = STEP_WORK / (STRIP_ROWS * sd_tile_work(metric));
  const uint64_t cached = BLOCK_BYTES / metric->row_bytes;
  return clamp32(min64(cached, affordable), 16, MAX_TILE_COLUMNS) / 16 * 16;
}
