// The arithmetic of each preparation.
#include "distance/reference/reference.h"

static void load_rows(const sd_metric *metric, const void *const *stored, vec *rows) {
  const uint32_t width = metric->width;
  if (metric->dtype == SD_FLOAT64) {
    sd_interleave_f64(stored, width, rows, LANES);
    return;
  }
  const float *a = stored[0];
  const float *b = stored[1];
  for (uint32_t i = 0; i < width; i++) rows[i] = promote_low((f32x4){a[i], b[i]});
}

// Each lane takes 32 bits of its row. Returns how many are set.
static vec load_bits(const sd_metric *metric, const void *const *stored, vec *rows) {
  for (uint32_t i = 0; i < metric->depth; i++)
    rows[i] =
        (vec)(ivec){sd_word_of_bits(metric, stored[0], i), sd_word_of_bits(metric, stored[1], i)};
  return sum_of_row(COMMON_BITS, rows, metric->depth);
}

static void load_places(const sd_metric *metric, const void *const *stored, vec *rows) {
  double points[LANES][3];
  sd_to_sphere(metric, (sd_row_range){.pointers = stored, .count = LANES}, points[0]);
  for (uint32_t axis = 0; axis < 3; axis++) {
    const vec coordinate = {points[0][axis], points[1][axis]};
    rows[axis] = coordinate;
    rows[3 + axis] = coordinate - promote_low(demote_low(coordinate)); // what float32 will lose
  }
}

// A power of two that brings the rows near 1, so that their sums neither overflow nor underflow.
// What came from float32 needs none.
static vec scale_to_one(const sd_metric *metric, const vec *rows) {
  if (metric->dtype == SD_FLOAT32) return splat(1);
  return inverse_scale(sum_of_row(LARGEST_MAGNITUDE, rows, metric->width));
}

// Two passes, the first from a value of the row, so that a constant row becomes exactly zero.
static void subtract_mean(vec *rows, uint32_t width) {
  const vec first = rows[0];
  for (uint32_t i = 0; i < width; i++) rows[i] -= first;
  const vec mean = sum_of_row(VALUE, rows, width) / (double)width;
  for (uint32_t i = 0; i < width; i++) rows[i] -= mean;
}

// Returns 1, or 0 for a row of zeros.
static vec to_unit_length(const sd_metric *metric, bool centres, vec *rows) {
  const uint32_t width = metric->width;
  if (metric->dtype == SD_FLOAT64) sd_scale_rows(rows, width, scale_to_one(metric, rows));
  if (centres) subtract_mean(rows, width);
  const vec length = vsqrt(sum_of_row(PRODUCT, rows, width));
  sd_scale_rows(rows, width, only(length != 0, 1 / length));
  return only(length != 0, splat(1));
}

// Two factors whose product may be out of range.
typedef struct {
  vec power;
  vec factor;
} row_scale;

// Scales each row to sum to `total`. What was positive stays so.
NOINLINE row_scale to_shares(const sd_metric *metric, vec *rows, double total) {
  const uint32_t width = metric->width;
  const vec power = scale_to_one(metric, rows);
  for (uint32_t i = 0; metric->dtype == SD_FLOAT64 && i < width; i++)
    rows[i] = vmax(rows[i] * power, only(rows[i] > 0, splat(0x1p-1020)));
  const vec factor = total / sum_of_row(VALUE, rows, width);
  sd_scale_rows(rows, width, factor);
  return (row_scale){power, factor};
}

// x keeps its values, with their logarithms after them; y has only the logarithms.
INLINE vec *logs_of(const sd_metric *metric, sd_side side, vec *rows) {
  return side == X_SIDE ? rows + metric->width : rows;
}

NOINLINE void take_logs(const sd_metric *metric, sd_side side, vec *rows, double of_zero) {
  const uint32_t width = metric->width;
  vec *logs = logs_of(metric, side, rows);
  if (metric->dtype == SD_FLOAT64) {
    for (uint32_t i = 0; i < width; i++) logs[i] = vlog(rows[i], of_zero);
    return;
  }
  // Nothing from float32 is subnormal here. The last term keeps NaN.
  for (uint32_t i = 0; i < width; i++)
    logs[i] = pick(rows[i] == 0, splat(of_zero), log_in(1, FEW_LOG_TERMS, rows[i]) + rows[i] * 0);
}

// The logarithms are those of shares that average 1. They are small, so their sums cancel less.
NOINLINE void to_shares_and_logs(const sd_metric *metric, sd_side side, const void *const *stored,
                                 vec *rows) {
  const uint32_t width = metric->width;
  const row_scale scale = to_shares(metric, rows, width);
  take_logs(metric, side, rows, LOG_OF_ZERO);
  vec *logs = logs_of(metric, side, rows);
  for (uint32_t i = 0; metric->dtype == SD_FLOAT64 && i < width; i++) {
    // A share too small for float64 still has a logarithm.
    const ivec lost = (logs[i] < constant(-650)) & (logs[i] > constant(LOG_OF_ZERO));
    if (!RARELY(any(lost))) continue;
    const vec values = {((const double *)stored[0])[i], ((const double *)stored[1])[i]};
    const vec shift = sd_log(scale.power, 0) + sd_log(scale.factor, 0);
    logs[i] = pick(lost, sd_log(values, 0) + shift, logs[i]);
  }
  const vec each = splat(1.0 / width);
  for (uint32_t i = 0; side == X_SIDE && i < width; i++)
    rows[i] = vmax(rows[i] * each, only(rows[i] > 0, constant(LEAST_SHARE)));
}

vec sd_prepare_rows(const sd_metric *metric, sd_side side, const void *const stored[LANES],
                    vec *rows) {
  const sd_preparation preparation = metric->traits->preparation;
  const uint32_t width = metric->width;
  if (!has_bit_rows(metric->traits) && preparation != ON_SPHERE) load_rows(metric, stored, rows);
  switch (preparation) {
  case AS_GIVEN:
  case STANDARDISED:
  case WHITENED: break;
  case UNIT_LENGTH:
  case CENTRED_UNIT_LENGTH: return to_unit_length(metric, preparation == CENTRED_UNIT_LENGTH, rows);
  case ROOT_SHARES:
    to_shares(metric, rows, 1);
    for (uint32_t i = 0; i < width; i++) rows[i] = vsqrt(rows[i]);
    return splat(1);
  case SCALED_SHARES: to_shares(metric, rows, width / 2.0); break;
  case SHARES_AND_LOGS: to_shares_and_logs(metric, side, stored, rows); break;
  case VALUES_AND_LOGS: take_logs(metric, side, rows, 0); break;
  case ON_SPHERE: load_places(metric, stored, rows); break;
  case NONZERO_BITS:
  case PACKED_BITS: return load_bits(metric, stored, rows);
  }
  return splat(0);
}
