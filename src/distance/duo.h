// A duo is two rows in float64, one in each lane of an array of vectors.
#ifndef SD_DUO_H
#define SD_DUO_H

#include "distance/steps.h"

typedef vec sd_duo_sum_fn(const vec *a, const vec *b, uint32_t count, double parameter);
extern sd_duo_sum_fn *const sd_duo_sums[];

// The step's sum along `count` vectors. For LOG_RATIO, the logs of `a` follow it.
INLINE vec sd_duo_sum(sd_step step, const vec *a, const vec *b, uint32_t count, double parameter) {
  return sd_duo_sums[step](a, b, count, parameter);
}

// The sum of duo[i] * weights[i].
vec sd_duo_weigh(const vec *duo, const double *weights, uint32_t count);
void sd_duo_scale(vec *duo, uint32_t count, vec factor);
void sd_duo_load(const sd_measure_job *job, const void *first, const void *second, vec *duo);
// Loads two rows as words of 32 bits. Returns how many bits are set.
vec sd_duo_bits(const sd_measure_job *job, const void *first, const void *second, vec *duo);
// Loads two rows and applies the metric's preparation, but for the linear maps. Returns their bias.
vec sd_duo_prepare(const sd_measure_job *job, sd_side side, const void *first, const void *second,
                   vec *duo);

#endif
