// The planner: from a request to the finder that serves it for the least work.
#include "search/kdtree/finder.h"
#include "search/search.h"

_Static_assert(sizeof(sd_search_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

static bool is_scan(sd_search_method method) {
  return method == SD_SCAN_PAIRS || method == SD_SCAN_TILES || method == SD_SCAN_PREFILTER;
}

static const sd_finder *choose_finder(const sd_search_job *search) {
  const sd_search_request *request = &search->request;
  if (is_scan(request->method)) return &sd_scan_finder;
  const sd_finder *const rivals[] = {request->index ? request->index->finder : NULL,
                                     &sd_kd_tree_finder};
  const sd_finder *best = &sd_scan_finder;
  double least = sd_scan_cost(search);
  for (uint32_t i = 0; i < sizeof rivals / sizeof *rivals; i++) {
    const double cost = rivals[i] ? rivals[i]->cost(search) : INFINITY;
    if (cost < INFINITY && rivals[i]->method == request->method) return rivals[i];
    if (cost < least) {
      least = cost;
      best = rivals[i];
    }
  }
  return best;
}

static void carve_search(sd_job *job, sd_arena *workspace) {
  sd_search_job *search = (sd_search_job *)job;
  if (search->finder->carve) search->finder->carve(search, workspace);
  sd_carve_results(search, workspace);
}

// With batches this takes a sample of the queries, evenly spaced in the order of their groups.
static uint32_t mean_compared_points(const sd_search_job *search) {
  const sd_search_filter *filter = &search->request.filter;
  if (!filter->query_groups) return search->candidates;
  const uint32_t queries = search->request.query_count;
  const uint32_t sample = min32(queries, 1024);
  uint64_t total = 0;
  for (uint64_t i = 0; i < sample; i++) {
    const int32_t group = filter->query_groups[filter->query_order[i * queries / sample]];
    total += (uint32_t)(filter->offsets[group + 1] - filter->offsets[group]);
  }
  return ceil_div(total, sample);
}

static void set_sizes(sd_search_job *search) {
  enum { UNLIMITED_ROOM = 256 };
  const sd_search_request *request = &search->request;
  search->candidates = request->filter.slots ? request->filter.count : request->points.count;
  search->compared_points = mean_compared_points(search);
  const bool keeps_all = request->offsets && request->k >= search->candidates;
  search->kept = keeps_all ? 0 : clamp32(search->candidates, 1, request->k);
  const uint64_t room = keeps_all ? UNLIMITED_ROOM : 2ULL * search->kept + 16;
  search->room = (uint32_t)min64(room, search->candidates + 2ULL);
  search->splits = 1;
}

sd_search_method sd_plan_search(sd_job *job, const sd_search_request *request) {
  sd_search_job *search = (sd_search_job *)job;
  sd_job_init(job, sizeof(sd_search_job));
  search->request = *request;
  search->metric = sd_metric_of(&request->space);
  set_sizes(search);
  search->finder = choose_finder(search);
  sd_plan_pool(search);
  search->finder->plan(search);
  sd_plan_results(search);
  sd_job_set_layout(job, carve_search);
  return is_scan(search->finder->method) ? search->scan.kernel : search->finder->method;
}

uint32_t sd_find_bad_radius(const double *radii, uint32_t count, double most) {
  uint32_t i = 0;
  while (i < count && (radii[i] <= most || radii[i] == INFINITY)) i++;
  return i;
}
