// Threshold filters: finding the few values in a row that are not above a limit.
#ifndef SD_THRESHOLD_H
#define SD_THRESHOLD_H

#include "core/base.h"

enum { ENOUGH_SURVIVORS = 16, MAX_SURVIVORS = ENOUGH_SURVIVORS + 16 };

// A filter pauses once it has enough survivors, so that they can lower the limit for the rest.
typedef struct {
  uint32_t next; // the position from which it goes on
  uint32_t count;
  uint32_t positions[MAX_SURVIVORS];
} sd_survivors;

typedef struct {
  const void *values;
  uint32_t count;
  bool negate; // whether it is their negatives that count
} sd_value_row;

// Goes on listing the values that are not above `limit`, NaN included.
void sd_filter_values_f32(sd_value_row row, double limit, sd_survivors *survivors);
void sd_filter_values_f64(sd_value_row row, double limit, sd_survivors *survivors);

// A number that at least k of the values do not exceed; infinity if none is easily found.
double sd_kth_bound_f32(sd_value_row row, uint32_t k);
double sd_kth_bound_f64(sd_value_row row, uint32_t k);

#endif
