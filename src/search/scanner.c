// Choosing a scanner's kernel, and bringing queries and points into the form that it reads.
#include "search/scanner.h"

#include "distance/pairs.h"

_Static_assert(PRODUCT_QUERIES == STRIP_ROWS && PRODUCT_POINTS == MAX_TILE_COLUMNS,
               "the prefilter and the tiles take as many queries and points at a time");

// Whether a scan that walks blocks finds them prepared in this form.
static bool set_has(const sd_search_job *search, bool listed, sd_prepared_form form) {
  const sd_points *points = &search->request.points;
  return !listed && !points->matrix && points->format.prepared == form &&
         (form != SD_PREPARED_CODES || points->format.centre);
}

static bool is_stream(const sd_points *points) { return points->matrix && points->matrix->stream; }

static bool prefilter_pays(const sd_search_job *search, bool quantized, uint32_t queries,
                           uint32_t points) {
  // Quantizing a point costs about as much as scoring it for this many queries.
  enum { LEAST_QUERIES = 16 };
  if (search->request.method == SD_SCAN_PREFILTER) return true;
  return search->metric.width >= LEAST_PREFILTER_WIDTH && points >= 256 + 4ULL * search->kept &&
         (quantized || queries >= LEAST_QUERIES);
}

static bool tiles_pay(const sd_search_job *search, bool packed, uint32_t queries, uint32_t points) {
  if (search->request.method == SD_SCAN_TILES) return sd_has_tiles(&search->metric);
  return sd_tiles_pay(&search->metric, queries, points, packed);
}

sd_scan_plan sd_choose_scan(const sd_search_job *search, uint32_t points, bool listed) {
  const sd_search_request *request = &search->request;
  const bool quantized = set_has(search, listed, SD_PREPARED_CODES);
  sd_scan_plan plan = {.kernel = SD_SCAN_PAIRS,
                       .listed = listed,
                       .span_points = sd_block_columns(&search->metric),
                       .quantizer = block_quantizer(&search->metric, &request->points.format)};
  plan.quantizer.int8_points &= quantized;
  if (request->method == SD_SCAN_PAIRS || is_stream(&request->points)) return plan;
  plan.tiles =
      tiles_pay(search, set_has(search, listed, SD_PREPARED_PANELS), request->query_count, points);
  if (plan.tiles) plan.kernel = SD_SCAN_TILES;
  const bool has_centre = request->points.matrix || request->points.format.centre;
  if (request->method != SD_SCAN_TILES && has_centre && can_quantize(&plan.quantizer) &&
      prefilter_pays(search, quantized, request->query_count, points))
    plan.kernel = SD_SCAN_PREFILTER;
  return plan;
}

uint64_t sd_scan_work(const sd_search_job *search, sd_search_method kernel, uint32_t queries) {
  if (kernel == SD_SCAN_PAIRS) return sd_pair_work(&search->metric);
  if (kernel == SD_SCAN_TILES) return sd_tile_work(&search->metric);
  // A single query waits for memory.
  return search->metric.width / (queries == 1 ? 1 : 3) + 4;
}

void sd_plan_scanner(sd_search_job *search, uint32_t points, bool listed) {
  search->scan = sd_choose_scan(search, points, listed);
  // The prefilter's intervals overlap, so more hits wait to be scored.
  if (search->scan.kernel == SD_SCAN_PREFILTER && search->kept)
    search->room = (uint32_t)min64(32ULL * search->kept + 192, search->candidates + 2ULL);
}

void sd_carve_scanner(sd_search_job *search, sd_scanner *scanner, sd_arena *scratch) {
  const sd_metric *metric = &search->metric;
  const sd_scan_plan *plan = &search->scan;
  const bool prefilters = plan->kernel == SD_SCAN_PREFILTER;
  const bool packs = plan->tiles && !set_has(search, plan->listed, SD_PREPARED_PANELS);
  const bool quantizes = prefilters && !set_has(search, plan->listed, SD_PREPARED_CODES);
  const uint64_t queries = plan->queries;
  sd_carve_scorer(search, &scanner->scorer, scratch);
  scanner->found = sd_carve(scratch, queries * sizeof(sd_candidates));
  scanner->rooms = sd_carve(scratch, queries * sd_candidates_bytes(search));
  scanner->packed_queries =
      sd_carve(scratch, max64(plan->tiles ? panels_bytes(metric, X_SIDE, queries) : 0,
                              prefilters ? queries * query_codes_bytes(&plan->quantizer) : 0));
  scanner->spare_strip = sd_carve(scratch, plan->tiles ? panels_bytes(metric, X_SIDE, 1) : 0);
  scanner->fetched_points =
      sd_carve(scratch, sd_fetch_bytes(metric, &search->request.points, plan->span_points));
  scanner->packed_points =
      sd_carve(scratch, max64(packs ? panels_bytes(metric, Y_SIDE, plan->span_points) : 0,
                              quantizes ? codes_bytes(&plan->quantizer, plan->span_points) : 0));
}

// Whether the points need no packing for this kernel.
static bool is_prepared(const sd_search_job *search, sd_search_method kernel) {
  if (search->scan.prepared) return kernel == search->scan.kernel;
  return set_has(search, search->scan.listed,
                 kernel == SD_SCAN_PREFILTER ? SD_PREPARED_CODES : SD_PREPARED_PANELS);
}

// A small batch may take a simpler kernel than the plan's.
static uint64_t pack_queries(sd_scanner *scanner) {
  const sd_search_job *search = scanner->scorer.search;
  const sd_scan_plan *plan = &search->scan;
  const sd_row_range queries = scanner->queries;
  const uint32_t points = scanner->expected_points;
  if (plan->kernel == SD_SCAN_PREFILTER && !plan->prefilter_dropped &&
      prefilter_pays(search, is_prepared(search, SD_SCAN_PREFILTER), queries.count, points)) {
    scanner->kernel = SD_SCAN_PREFILTER;
    for (uint32_t i = 0; i < queries.count; i++) {
      void *codes = scanner->packed_queries + i * query_codes_bytes(&plan->quantizer);
      sd_quantize_query(&plan->quantizer, row_at(&search->metric, queries, i), codes,
                        scanner->scorer.scratch);
    }
  } else if (plan->tiles &&
             tiles_pay(search, is_prepared(search, SD_SCAN_TILES), queries.count, points)) {
    scanner->kernel = SD_SCAN_TILES;
    sd_pack(&search->metric, X_SIDE, queries, scanner->packed_queries, scanner->scorer.scratch);
  } else {
    scanner->kernel = SD_SCAN_PAIRS;
    return 0;
  }
  return queries.count * sd_pack_work(&search->metric);
}

uint64_t sd_scanner_begin(sd_scanner *scanner, sd_row_range queries, uint32_t points) {
  enum { BEGIN_WORK = 256 };
  const sd_search_job *search = scanner->scorer.search;
  scanner->queries = queries;
  scanner->expected_points = points;
  scanner->spans = scanner->direct_turns = 0;
  scanner->prefiltered = 0;
  scanner->scored_before = scanner->scorer.scored;
  for (uint32_t i = 0; i < queries.count; i++) {
    sd_begin_candidates(search, &scanner->found[i], row_number(queries, i),
                        scanner->rooms + i * (size_t)sd_candidates_bytes(search));
  }
  return (uint64_t)queries.count * BEGIN_WORK + pack_queries(scanner);
}

// Whether so many pairs survive that scoring them costs more than the prefilter saves.
static bool prefilter_fails(const sd_scanner *scanner) {
  const sd_search_job *search = scanner->scorer.search;
  const uint64_t expected = scanner->queries.count * (6ULL * search->kept + 512);
  return scanner->scorer.scored - scanner->scored_before > scanner->prefiltered / 8 + expected;
}

static uint32_t most_span_points(const sd_scanner *scanner, uint32_t queries) {
  const sd_search_job *search = scanner->scorer.search;
  const uint32_t most = search->scan.span_points;
  if (scanner->kernel == SD_SCAN_PAIRS)
    return clamp32(STEP_WORK / sd_pair_work(&search->metric), 1, most);
  if (scanner->kernel == SD_SCAN_TILES || !is_prepared(search, SD_SCAN_PREFILTER)) return most;
  // Codes are at most a quarter the size of the rows, and a single query reads them only once.
  return queries == 1 ? min32(32 * most, PRODUCT_ROOM) : min32(4 * most, PRODUCT_POINTS);
}

// Finds the codes or panels of the span among those that were made beforehand.
static void point_at_prepared(sd_scanner *scanner) {
  const sd_search_job *search = scanner->scorer.search;
  const sd_metric *metric = &search->metric;
  const sd_points *points = &search->request.points;
  const char *prepared = search->scan.prepared;
  uint32_t first = scanner->span.first;
  if (!points->matrix) {
    const sd_block *block = block_of(points, first);
    first = position_of(first);
    prepared = block_prepared(metric, &points->format, block);
    scanner->codes.int8_rows = (const int8_t *)block_row(metric, &points->format, block, first);
  }
  if (scanner->kernel == SD_SCAN_PREFILTER) {
    scanner->codes.codes = prepared + codes_bytes(&search->scan.quantizer, first);
  } else {
    scanner->panels = prepared + panels_bytes(metric, Y_SIDE, first);
  }
}

static uint64_t fetch_and_pack(sd_scanner *scanner) {
  sd_search_job *search = scanner->scorer.search;
  const sd_metric *metric = &search->metric;
  char *packed = scanner->packed_points;
  scanner->rows = sd_fetch_points(&search->job, metric, &search->request.points, scanner->span,
                                  scanner->fetched_points);
  if (scanner->kernel == SD_SCAN_PAIRS) return 0;
  if (scanner->kernel == SD_SCAN_PREFILTER) {
    sd_quantize_points(&search->scan.quantizer, scanner->rows, packed, 0, scanner->scorer.scratch);
  } else {
    sd_pack(metric, Y_SIDE, scanner->rows, packed, scanner->scorer.scratch);
  }
  scanner->codes.codes = scanner->panels = packed;
  return scanner->span.count * sd_pack_work(metric);
}

uint64_t sd_scanner_load(sd_scanner *scanner, sd_walk *walk, uint32_t queries) {
  sd_search_job *search = scanner->scorer.search;
  uint64_t work = 0;
  if (scanner->kernel == SD_SCAN_PREFILTER &&
      (search->scan.prefilter_dropped || prefilter_fails(scanner))) {
    search->scan.prefilter_dropped = true;
    work += pack_queries(scanner);
  }
  scanner->span = sd_walk_next(&search->request.points, walk, most_span_points(scanner, queries));
  scanner->codes.count = scanner->span.count;
  scanner->spans++;
  if (scanner->kernel != SD_SCAN_PAIRS && is_prepared(search, scanner->kernel)) {
    point_at_prepared(scanner);
  } else {
    work += fetch_and_pack(scanner);
  }
  if (scanner->kernel == SD_SCAN_TILES)
    scanner->panels_slack = sd_panels_slack(&search->metric, scanner->panels, scanner->span.count);
  return work;
}

uint64_t sd_scanner_compare(sd_scanner *scanner, sd_members *members) {
  const sd_search_job *search = scanner->scorer.search;
  const uint32_t points = scanner->span.count;
  uint32_t most = STRIP_ROWS;
  if (scanner->kernel == SD_SCAN_PAIRS) {
    most = clamp32(STEP_WORK / (points * sd_pair_work(&search->metric)), 1,
                   members->list ? 1 : PRODUCT_ROOM / points);
  }
  const sd_members some = {members->list, members->first, min32(members->count, most)};
  members->first += some.count;
  members->count -= some.count;
  if (scanner->kernel == SD_SCAN_PAIRS) {
    sd_compare_by_pairs(scanner, some);
    return 0;
  }
  (scanner->kernel == SD_SCAN_TILES ? sd_compare_by_tiles : sd_compare_by_prefilter)(scanner, some);
  return some.count * points * sd_scan_work(search, scanner->kernel, some.count);
}

uint64_t sd_scanner_finish(sd_scanner *scanner, uint32_t member) {
  enum { SORT_WORK = 512, WRITE_WORK = 16 };
  const sd_search_request *request = &scanner->scorer.search->request;
  const uint64_t hits = scanner->found[member].count;
  sd_finish_candidates(&scanner->scorer, &scanner->found[member]);
  return hits * SORT_WORK + (request->offsets ? 0 : (uint64_t)request->k * WRITE_WORK);
}
