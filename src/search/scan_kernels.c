// A few queries against a span of points. Each kernel gives a value for each pair, and the points
// whose values may be within a query's bound become its candidates.
#include "distance/pairs.h"
#include "search/scanner.h"

// How a kernel's value relates to a key: the key is within the errors of value / gain, or of its
// root.
typedef struct {
  sd_error_bound error;
  double gain;
  double least; // of any key
} value_scale;

INLINE value_scale scale_of(const sd_metric *metric, sd_error_bound error, double gain) {
  return (value_scale){error, gain, metric->traits->may_be_negative ? -INFINITY : 0};
}

// No value above this can stand for a key within `bound`.
INLINE double value_limit(value_scale scale, double bound) {
  const sd_error_bound error = scale.error;
  const double limit =
      bound * (bound > 0 ? 1 + 2 * error.relative : 1 - 2 * error.relative) + 2 * error.absolute;
  return (error.squared && limit > 0 ? limit * limit : limit) * scale.gain;
}

// From bounds on a value to bounds on its key. With no error they may be equal, and so a score.
INLINE vec key_bounds(value_scale scale, vec values) {
  const sd_error_bound error = scale.error;
  const vec keys = error.squared ? vsqrt(vmax(values, splat(0))) : values * (1 / scale.gain);
  // Negating the upper bound lets one expression widen both.
  const ivec flip = ~real_parts() & (ivec)constant(-0.0);
  const vec outward = (vec)((ivec)keys ^ flip);
  const vec widened =
      vmin(outward * (1 - error.relative), outward * (1 + error.relative)) - error.absolute;
  return (vec)((ivec)vmax((vec){scale.least, -INFINITY}, widened) ^ flip);
}

// Whether a query has k neighbours that no later point can displace, as among many duplicates.
INLINE bool is_settled(const sd_scanner *scanner, const sd_candidates *found, value_scale scale) {
  const sd_search_job *search = scanner->scorer.search;
  return found->last.key == scale.least && search->scan.in_order &&
         search->request.self != SD_SELF_FIRST;
}

INLINE void offer_survivors(sd_scanner *scanner, sd_candidates *found, sd_survivors *survivors,
                            const vec *bounds) {
  if (survivors->count == 0) return;
  uint32_t *slots = survivors->positions;
  for (uint32_t i = 0; i < survivors->count; i++) slots[i] = slot_at(scanner->span, slots[i]);
  sd_offer_bounded(&scanner->scorer, found, slots, bounds, survivors->count);
}

// Offers a row of values in the metric's dtype, which are distances themselves if `scored`.
INLINE void offer_values(sd_scanner *scanner, sd_candidates *found, const void *values, bool scored,
                         value_scale scale) {
  const sd_search_job *search = scanner->scorer.search;
  const sd_metric *metric = &search->metric;
  const bool single = metric->dtype == SD_FLOAT32;
  const sd_value_row row = {values, scanner->span.count, metric->traits->larger_is_nearer};
  const bool all_pass_filter = search->scan.listed || !search->request.filter.point_groups;
  if (scanner->spans == 1 && search->kept && all_pass_filter) {
    // A first bound spares the heap the hits that it would take only to drop them.
    const uint32_t k = search->kept + (search->request.self == SD_SELF_LEFT_OUT);
    const double value = (single ? sd_kth_bound_f32 : sd_kth_bound_f64)(row, k);
    const double high = scored ? value : key_bounds(scale, splat(value))[1];
    if (high < found->bound) found->bound = high;
  }
  sd_survivors survivors;
  vec bounds[MAX_SURVIVORS];
  for (survivors.next = 0; survivors.next < row.count && !is_settled(scanner, found, scale);) {
    const double limit = scored ? found->bound : value_limit(scale, found->bound);
    (single ? sd_filter_values_f32 : sd_filter_values_f64)(row, limit, &survivors);
    for (uint32_t i = 0; i < survivors.count; i++) {
      const vec value =
          splat(key_of(metric, value_at(metric->dtype, values, survivors.positions[i])));
      bounds[i] = scored ? value : key_bounds(scale, value);
    }
    offer_survivors(scanner, found, &survivors, bounds);
  }
}

void sd_compare_by_pairs(sd_scanner *scanner, sd_members members) {
  ALIGNED double values[PRODUCT_ROOM];
  const sd_metric *metric = &scanner->scorer.search->metric;
  const uint32_t points = scanner->span.count;
  sd_row_range queries = scanner->queries;
  queries.first += member_at(members, 0);
  queries.count = members.count;
  sd_pair_grid(metric, queries, scanner->rows, values, points, scanner->scorer.scratch);
  scanner->scorer.scored += members.count * points;
  for (uint32_t i = 0; i < members.count; i++) {
    offer_values(scanner, &scanner->found[member_at(members, i)],
                 (char *)values + i * points * dtype_bytes(metric->dtype), true,
                 scale_of(metric, (sd_error_bound){0}, 1));
  }
}

// The members' strip: one that was packed when the queries began, or else a new one.
static const char *strip_of(sd_scanner *scanner, sd_members members) {
  const sd_metric *metric = &scanner->scorer.search->metric;
  if (!members.list && members.first % STRIP_ROWS == 0)
    return scanner->packed_queries + panels_bytes(metric, X_SIDE, members.first);
  const void *rows[STRIP_ROWS];
  for (uint32_t i = 0; i < members.count; i++)
    rows[i] = row_at(metric, scanner->queries, member_at(members, i));
  sd_pack(metric, X_SIDE, (sd_row_range){.pointers = rows, .count = members.count},
          scanner->spare_strip, scanner->scorer.scratch);
  return scanner->spare_strip;
}

void sd_compare_by_tiles(sd_scanner *scanner, sd_members members) {
  ALIGNED double values[PRODUCT_ROOM];
  const sd_metric *metric = &scanner->scorer.search->metric;
  const sd_tile tile = {.strip = strip_of(scanner, members),
                        .rows = members.count,
                        .panels = scanner->panels,
                        .columns = scanner->span.count,
                        .out = values,
                        .pitch = PRODUCT_POINTS,
                        .for_search = true};
  sd_tile_distances(metric, &tile, &scanner->direct_turns);
  for (uint32_t i = 0; i < members.count; i++) {
    const sd_error_bound error = sd_tile_error(metric, tile.strip, i, scanner->panels_slack);
    offer_values(scanner, &scanner->found[member_at(members, i)],
                 (char *)values + i * PRODUCT_POINTS * dtype_bytes(metric->dtype), false,
                 scale_of(metric, error, 1));
  }
}

// docs/internals/prefilter.md derives these errors.
INLINE value_scale prefilter_scale(const sd_metric *metric) {
  const bool angular = metric->traits->geometry == SD_GEOMETRY_ANGULAR;
  const sd_error_bound error = {
      .squared = is_rooted(metric), .relative = 1e-6, .absolute = angular ? 1.5e-5 : 0x1p-1021};
  return scale_of(metric, error, angular ? 2 : 1);
}

void sd_compare_by_prefilter(sd_scanner *scanner, sd_members members) {
  ALIGNED int32_t products[PRODUCT_ROOM];
  const sd_search_job *search = scanner->scorer.search;
  const sd_quantizer *quantizer = &search->scan.quantizer;
  const value_scale scale = prefilter_scale(&search->metric);
  const uint32_t points = scanner->span.count;
  const sd_query_codes *queries[PRODUCT_QUERIES];
  for (uint32_t i = 0; i < members.count; i++) {
    queries[i] = (const sd_query_codes *)(scanner->packed_queries +
                                          member_at(members, i) * query_codes_bytes(quantizer));
  }
  sd_code_products(quantizer, queries, members.count, &scanner->codes, products);
  for (uint32_t i = 0; i < members.count; i++) {
    sd_candidates *found = &scanner->found[member_at(members, i)];
    const sd_product_row row = {quantizer, queries[i], &scanner->codes,
                                products + i * PRODUCT_POINTS};
    sd_survivors survivors;
    vec bounds[MAX_SURVIVORS];
    for (survivors.next = 0; survivors.next < points && !is_settled(scanner, found, scale);) {
      sd_filter_codes(&row, (float)value_limit(scale, found->bound), &survivors, bounds);
      for (uint32_t j = 0; j < survivors.count; j++) bounds[j] = key_bounds(scale, bounds[j]);
      offer_survivors(scanner, found, &survivors, bounds);
    }
  }
  scanner->prefiltered += members.count * points;
}
