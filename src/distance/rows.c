// Each preparation of a row, on duos.
#include "distance/duo.h"

// Brings float64 rows near 1, so that their sums neither overflow nor underflow.
NOINLINE void bring_near_one(const sd_measure_job *job, vec *duo) {
  if (job->dtype == SD_FLOAT32) return;
  sd_duo_scale(duo, job->width,
               inverse_scale(sd_duo_sum(LARGEST_MAGNITUDE, duo, duo, job->width, 0)));
}

// Two passes, the first from a value of the row: a constant row becomes exactly zero.
NOINLINE void subtract_mean(vec *duo, uint32_t width) {
  const vec first = duo[0];
  for (uint32_t i = 0; i < width; i++) duo[i] -= first;
  const vec mean = sd_duo_sum(PLAIN_SUM, duo, duo, width, 0) / (double)width;
  for (uint32_t i = 0; i < width; i++) duo[i] -= mean;
}

// Returns 1/2, or 0 for a row of zeros.
NOINLINE vec to_unit_length(vec *duo, uint32_t width) {
  const vec length = vsqrt(sd_duo_sum(DOT_PRODUCT, duo, duo, width, 0));
  sd_duo_scale(duo, width, only(length != 0, 1 / length));
  return only(length != 0, splat(0.5));
}

// Scales each row to sum to `total`. What was positive stays so. Returns the factor, in two parts.
NOINLINE extras to_shares(const sd_measure_job *job, vec *duo, double total) {
  const uint32_t width = job->width;
  const vec scale = job->dtype == SD_FLOAT32
                        ? splat(1)
                        : inverse_scale(sd_duo_sum(LARGEST_MAGNITUDE, duo, duo, width, 0));
  for (uint32_t i = 0; job->dtype == SD_FLOAT64 && i < width; i++) {
    duo[i] = vmax(duo[i] * scale, only(duo[i] > 0, splat(0x1p-1020)));
  }
  const vec factor = total / sd_duo_sum(PLAIN_SUM, duo, duo, width, 0);
  sd_duo_scale(duo, width, factor);
  return (extras){scale, factor};
}

// x keeps its values, with their logs after them; y has only the logs.
NOINLINE void take_logs(const sd_measure_job *job, sd_side side, vec *duo, double of_zero) {
  const uint32_t width = job->width;
  vec *logs = side == X_SIDE ? duo + width : duo;
  if (job->dtype == SD_FLOAT64) {
    for (uint32_t i = 0; i < width; i++) logs[i] = vlog(duo[i], of_zero);
    return;
  }
  // Nothing from float32 is subnormal here. The last term keeps NaN.
  for (uint32_t i = 0; i < width; i++)
    logs[i] = pick(duo[i] == 0, splat(of_zero), log_in(1, FEW_LOG_TERMS, duo[i]) + duo[i] * 0);
}

NOINLINE void to_shares_and_logs(const sd_measure_job *job, sd_side side, const double *first,
                                 const double *second, vec *duo) {
  const uint32_t width = job->width;
  const extras factor = to_shares(job, duo, width);
  take_logs(job, side, duo, LOG_OF_ZERO);
  vec *logs = side == X_SIDE ? duo + width : duo;
  for (uint32_t i = 0; job->dtype == SD_FLOAT64 && i < width; i++) {
    // A share too small for float64 still has a log.
    const ivec lost = (logs[i] < constant(-650)) & (logs[i] > constant(LOG_OF_ZERO));
    if (!RARELY(any(lost))) continue;
    const vec shift = vlog(factor.first, 0) + vlog(factor.second, 0);
    logs[i] = pick(lost, vlog((vec){first[i], second[i]}, 0) + shift, logs[i]);
  }
  const vec each = splat(1.0 / width);
  for (uint32_t i = 0; side == X_SIDE && i < width; i++) {
    duo[i] = vmax(duo[i] * each, only(duo[i] > 0, constant(LEAST_SHARE)));
  }
}

// Beyond what vsincos can reduce.
NOINLINE void wrap_angles(double *angles) {
  for (uint32_t i = 0; i < 4; i++) {
    if (fabs(angles[i]) >= 1e6) angles[i] = sd_host_wrap(angles[i]);
  }
}

NOINLINE void to_sphere(vec *duo) {
  if (RARELY(any((vabs(duo[0]) >= 1e6) | (vabs(duo[1]) >= 1e6)))) wrap_angles((double *)duo);
  vec sine[2];
  vec cosine[2];
  for (int angle = 0; angle < 2; angle++) vsincos(duo[angle], &sine[angle], &cosine[angle]);
  duo[0] = cosine[0] * cosine[1];
  duo[1] = cosine[0] * sine[1];
  duo[2] = sine[0];
}

vec sd_duo_prepare(const sd_measure_job *job, sd_side side, const void *first, const void *second,
                   vec *duo) {
  const uint32_t width = job->width;
  if (job->spec->direct == COMMON_BITS) return sd_duo_bits(job, first, second, duo);
  sd_duo_load(job, first, second, duo);
  switch (job->spec->preparation) {
  case UNIT_LENGTH: bring_near_one(job, duo); return to_unit_length(duo, width);
  case CENTRED_UNIT_LENGTH:
    bring_near_one(job, duo);
    subtract_mean(duo, width);
    return to_unit_length(duo, width);
  case ROOT_SHARES:
    to_shares(job, duo, 1);
    for (uint32_t i = 0; i < width; i++) duo[i] = vsqrt(duo[i]);
    return splat(0.5);
  // Shares that average 1 have small logs, whose sums cancel less.
  case HALF_SHARES: to_shares(job, duo, width / 2.0); break;
  case SHARES_AND_LOGS: to_shares_and_logs(job, side, first, second, duo); break;
  case VALUES_AND_LOGS: take_logs(job, side, duo, 0); break;
  case ON_SPHERE: to_sphere(duo); break;
  default: break;
  }
  return splat(0);
}
