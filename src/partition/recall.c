// From a recall to a number of probes. The samples' lists of neighbours are put through the
// search's own filter, so the answer is right even for a filter that follows the clusters.
#include "partition/partitions.h"

// The estimate must clear the recall by this many standard errors.
#define CONFIDENCE 1.25

enum {
  LEAST_SAMPLES = 64,
  ENTRY_WORK = 64, // to look at one entry of a list, in both passes
};

typedef struct {
  const sd_calibration *calibration;
  const int32_t *groups; // the filter, by index; or NULL
  uint32_t k;
  uint32_t clusters;
  uint32_t samples; // how many to use
} survey;

// Lists the ranks of a sample's first k neighbours that qualify, and returns how many there are.
static uint32_t list_ranks(const survey *of, uint32_t sample, uint16_t *ranks) {
  const sd_calibration *calibration = of->calibration;
  const uint32_t first = sample * calibration->length;
  uint32_t count = 0;
  for (uint32_t at = first; at < first + calibration->length && count < of->k; at++) {
    const uint32_t index = (uint32_t)calibration->neighbours[at];
    if (!is_unchanged(calibration, index)) continue;
    ranks[count] = (uint16_t)min32(calibration->ranks[at], of->clusters);
    count += !of->groups || of->groups[index] >= 0;
  }
  return count;
}

// The fewest probes that find this many of the neighbours that are counted by rank.
static uint32_t probes_to_find(const uint32_t *by_rank, uint32_t clusters, double wanted) {
  uint32_t probes = 0;
  for (double found = 0; probes < clusters && found < wanted; probes++) found += by_rank[probes];
  return probes;
}

// A neighbour past the end of its list counts as missed. So do all those of one imagined sample,
// which keeps a few lucky samples from promising any recall at all.
static uint32_t estimate_probes(const survey *of, double recall) {
  uint32_t by_rank[SD_MAX_CLUSTERS + 1];
  uint16_t ranks[SD_MAX_LIST_LENGTH];
  const sd_calibration *calibration = of->calibration;
  zero_bytes(by_rank, (of->clusters + 1) * sizeof(uint32_t));
  double samples = 1;
  double missed = 0;
  for (uint32_t s = 0; s < of->samples; s++) {
    if (!is_unchanged(calibration, (uint32_t)calibration->indices[s])) continue;
    const uint32_t count = list_ranks(of, s, ranks);
    for (uint32_t i = 0; i < count; i++) by_rank[ranks[i]]++;
    samples++;
    missed += of->k - count;
    if (missed > (1 - recall) * of->samples * of->k) return of->clusters;
  }
  if (samples < LEAST_SAMPLES) return of->clusters;

  const uint32_t probes = probes_to_find(by_rank, of->clusters, recall * samples * of->k);
  double sum = 0;
  double squares = 0;
  for (uint32_t s = 0; s < of->samples; s++) {
    if (!is_unchanged(calibration, (uint32_t)calibration->indices[s])) continue;
    const uint32_t count = list_ranks(of, s, ranks);
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) found += ranks[i] < probes;
    sum += found;
    squares += (double)found * found;
  }
  const double error = sqrt(squares - sum * sum / samples); // of the sum
  return probes_to_find(by_rank, of->clusters, recall * samples * of->k + CONFIDENCE * error);
}

uint32_t sd_probes_for(sd_partitions *partitions, const sd_search_job *search) {
  const sd_search_request *request = &search->request;
  survey of = {.calibration = &partitions->calibration,
               .groups = request->filter.point_groups,
               .k = search->kept,
               .clusters = partitions->clusters,
               .samples = partitions->calibration.samples};
  // About how far down its list a sample's k neighbours reach.
  const double reach = (double)of.k * request->points.count / max32(1, search->candidates);
  if (reach > partitions->calibration.length) return of.clusters;
  if (of.groups) {
    // The estimate must cost little beside an exact search. Fewer samples only widen its margin.
    const double affordable = sd_scan_cost(search) / 8 / (reach * ENTRY_WORK);
    if (affordable < of.samples) of.samples = (uint32_t)affordable;
    return of.samples < LEAST_SAMPLES ? of.clusters : estimate_probes(&of, request->recall);
  }
  if (partitions->known.k != of.k || partitions->known.recall != request->recall) {
    partitions->known.k = of.k;
    partitions->known.recall = request->recall;
    partitions->known.probes = estimate_probes(&of, request->recall);
  }
  return partitions->known.probes;
}

void sd_forget_probes(sd_partitions *partitions) { partitions->known.k = 0; }
