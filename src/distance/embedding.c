#include "distance/embedding.h"

#include "distance/kernels/kernels.h"

// The p of the norm that the distance is, or is the square of; or 0.
static double norm_of(const sd_metric *metric) {
  const sd_metric_traits *traits = metric->traits;
  if (metric->gain != 1 || (traits->preparation != AS_GIVEN && traits->preparation != STANDARDISED))
    return 0;
  switch (traits->term) {
  case ABSOLUTE_DIFFERENCE: return traits->finish == AS_SUMMED ? 1 : 0;
  case SQUARED_DIFFERENCE: return traits->finish == AS_SUMMED || traits->finish == ROOT ? 2 : 0;
  case LARGEST_DIFFERENCE: return traits->finish == AS_SUMMED ? INFINITY : 0;
  case POWERED_DIFFERENCE: return traits->finish == P_TH_ROOT && metric->p >= 1 ? metric->p : 0;
  default: return 0;
  }
}

sd_embedding sd_embedding_of(const sd_metric *metric) {
  const sd_metric_traits *traits = metric->traits;
  if (traits->finish == ARC)
    return (sd_embedding){.axes = 3, .p = 2, .sphere_radius = metric->sphere_radius};
  const double p = norm_of(metric);
  return (sd_embedding){
      .axes = p != 0 ? metric->width : 0,
      .p = p,
      .weights = traits->preparation == STANDARDISED ? metric->tables.factor : NULL,
      .squared = traits->term == SQUARED_DIFFERENCE && !is_rooted(metric),
  };
}

void sd_embed_rows(const sd_metric *metric, sd_row_range rows, double *out) {
  if (metric->traits->preparation == ON_SPHERE) {
    sd_to_sphere(metric, rows, out);
    return;
  }
  for (uint32_t i = 0; i < rows.count; i++) {
    const void *row = row_at(metric, rows, i);
    for (uint32_t axis = 0; axis < metric->width; axis++)
      *out++ = value_at(metric->dtype, row, axis);
  }
}
