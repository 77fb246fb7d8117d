#ifndef SD_TABLES_H
#define SD_TABLES_H

#include "distance/metric.h"

// The parts of a metric space's `tables`. The factor comes last, as its size depends on the metric.
INLINE sd_metric_tables sd_tables_at(void *tables, uint32_t width) {
  double *origin = (double *)tables + 1;
  return (sd_metric_tables){
      .has_factor = tables,
      .origin = origin,
      .weights = origin + width,
      .factor = origin + 2 * width,
  };
}

#endif
