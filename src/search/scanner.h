// A scanner compares some queries with spans of points, and keeps each query's candidates. It has
// three kernels: the pair kernel itself, or tiles or the int8 prefilter, which only bound
// distances.
#ifndef SD_SCANNER_H
#define SD_SCANNER_H

#include "search/candidates.h"
#include "search/prefilter.h"

typedef struct {
  sd_scorer scorer;
  sd_row_range queries; // of request.queries, so row_number gives a query's number
  sd_candidates *found; // for each of them
  sd_search_method kernel;
  uint32_t expected_points; // that each query will scan
  uint32_t spans;           // loaded since the queries began
  uint32_t direct_turns;
  uint64_t prefiltered; // pairs, since the queries began
  uint64_t scored_before;

  // The span that is loaded, in the form that the kernel reads.
  sd_span span;
  sd_row_range rows;
  sd_code_range codes;
  const char *panels;
  double panels_slack;

  char *rooms;
  char *packed_queries; // strips or codes
  char *spare_strip;
  char *fetched_points;
  char *packed_points;
} sd_scanner;

// Some of a scanner's queries: those from `first` on, or with a list those entries of it.
typedef struct {
  const uint16_t *list;
  uint32_t first;
  uint32_t count;
} sd_members;

// ---- Planning ----

// The best kernel for this search's queries, if each scans this many points.
sd_scan_plan sd_choose_scan(const sd_search_job *search, uint32_t points, bool listed);
// The work of one query against one point.
uint64_t sd_scan_work(const sd_search_job *search, sd_search_method kernel, uint32_t queries);
// Sets search->scan, and search->room to suit it. Then set scan.queries, before carving a scanner.
void sd_plan_scanner(sd_search_job *search, uint32_t points, bool listed);
// With an arena that has no base, this only measures.
void sd_carve_scanner(sd_search_job *search, sd_scanner *scanner, sd_arena *scratch);

// ---- Scanning. Each gives the work that it did, apart from what it adds to scorer.scored. ----

// Starts on some queries, each of which is to scan about this many points.
uint64_t sd_scanner_begin(sd_scanner *scanner, sd_row_range queries, uint32_t points);

// Loads the next points of a walk, which this many queries are to scan. A span of a block starts at
// a multiple of CODE_ROWS.
uint64_t sd_scanner_load(sd_scanner *scanner, sd_walk *walk, uint32_t queries);
// Compares the loaded points with the first few members, which it takes off.
uint64_t sd_scanner_compare(sd_scanner *scanner, sd_members *members);

// Emits the neighbours of one of the queries.
uint64_t sd_scanner_finish(sd_scanner *scanner, uint32_t member);

// ---- scan_kernels.c: each offers the loaded span to at most STRIP_ROWS members ----

INLINE uint32_t member_at(sd_members members, uint32_t i) {
  return members.list ? members.list[members.first + i] : members.first + i;
}

// By pairs there may be more, if the results fit PRODUCT_ROOM and there is no list.
void sd_compare_by_pairs(sd_scanner *scanner, sd_members members);
void sd_compare_by_tiles(sd_scanner *scanner, sd_members members);
void sd_compare_by_prefilter(sd_scanner *scanner, sd_members members);

#endif
