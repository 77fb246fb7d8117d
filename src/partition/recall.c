// From a recall to a depth. The samples' lists of neighbours are put through the
// search's own filter, so the answer is right even for a filter that follows the clusters.
#include "partition/partitions.h"

// The estimate must clear the recall by this many standard errors.
#define CONFIDENCE 1.25

enum {
  LEAST_SAMPLES = 64,
  ENTRY_WORK = 160, // to look at one entry of a list, in both passes
};

typedef struct {
  const sd_calibration *calibration;
  const int32_t *groups; // the filter, by index; or NULL
  uint32_t k;
  uint32_t deepest;
  uint32_t samples; // how many to use
} survey;

// Lists the depths of a sample's first k neighbours that qualify, and returns how many there are.
static uint32_t list_depths(const survey *of, uint32_t sample, uint16_t *depths) {
  const sd_calibration *calibration = of->calibration;
  const uint32_t first = sample * calibration->length;
  uint32_t count = 0;
  for (uint32_t at = first; at < first + calibration->length && count < of->k; at++) {
    const uint32_t index = (uint32_t)calibration->neighbours[at];
    if (!is_unchanged(calibration, index)) continue;
    depths[count] = (uint16_t)min32(calibration->depths[at], of->deepest);
    count += !of->groups || of->groups[index] >= 0;
  }
  return count;
}

// The least depth above which lie this many of the counted neighbours, or 0 if there is none.
static uint32_t depth_to_find(const uint32_t *by_depth, uint32_t deepest, double wanted) {
  double found = 0;
  for (uint32_t depth = 0; depth < deepest; depth++) {
    found += by_depth[depth];
    if (found >= wanted) return depth + 1;
  }
  return 0;
}

// A neighbour past the end of its list counts as missed. So do all those of one imagined sample,
// which keeps a few lucky samples from promising any recall at all.
static uint32_t estimate_depth(const survey *of, double recall) {
  uint32_t by_depth[UINT16_MAX + 1];
  uint16_t depths[SD_MAX_LIST_LENGTH];
  const sd_calibration *calibration = of->calibration;
  zero_bytes(by_depth, (of->deepest + 1) * sizeof(uint32_t));
  double samples = 1;
  double missed = 0;
  for (uint32_t s = 0; s < of->samples; s++) {
    if (!is_unchanged(calibration, (uint32_t)calibration->indices[s])) continue;
    const uint32_t count = list_depths(of, s, depths);
    for (uint32_t i = 0; i < count; i++) by_depth[depths[i]]++;
    samples++;
    missed += of->k - count;
    if (missed > (1 - recall) * of->samples * of->k) return 0;
  }
  if (samples < LEAST_SAMPLES) return 0;

  const uint32_t depth = depth_to_find(by_depth, of->deepest, recall * samples * of->k);
  if (depth == 0) return 0;
  double sum = 0;
  double squares = 0;
  for (uint32_t s = 0; s < of->samples; s++) {
    if (!is_unchanged(calibration, (uint32_t)calibration->indices[s])) continue;
    const uint32_t count = list_depths(of, s, depths);
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) found += depths[i] < depth;
    sum += found;
    squares += (double)found * found;
  }
  const double error = sqrt(squares - sum * sum / samples); // of the sum
  return depth_to_find(by_depth, of->deepest, recall * samples * of->k + CONFIDENCE * error);
}

static sd_reach reach_of(const sd_partitions *partitions, uint32_t depth) {
  const uint16_t *profiles = partitions->calibration.profiles;
  u32x4 probed = {0};
  for (uint32_t i = 0; depth && i < SD_PROFILED_SAMPLES * partitions->clusters; i += 4)
    probed -= (u32x4)((i32x4)wasm_u32x4_load16x4(profiles + i) < (int32_t)depth);
  return (sd_reach){
      .depth = depth,
      .probes = ceil_div(probed[0] + probed[1] + probed[2] + probed[3], SD_PROFILED_SAMPLES)};
}

sd_reach sd_reach_for(sd_partitions *partitions, const sd_search_job *search) {
  const sd_search_request *request = &search->request;
  survey of = {.calibration = &partitions->calibration,
               .groups = request->filter.point_groups,
               .k = search->kept,
               .deepest = min32(MAX_WEIGHT * partitions->clusters, UINT16_MAX),
               .samples = partitions->calibration.samples};
  // About how far down its list a sample's k neighbours lie.
  const double entries = (double)of.k * request->points.count / max32(1, search->candidates);
  if (entries > partitions->calibration.length) return (sd_reach){0};
  if (of.groups) {
    // The estimate must cost little beside an exact search. Fewer samples only widen its margin.
    const double affordable = sd_scan_cost(search) / 8 / (entries * ENTRY_WORK);
    if (affordable < of.samples) of.samples = (uint32_t)affordable;
    return reach_of(partitions,
                    of.samples < LEAST_SAMPLES ? 0 : estimate_depth(&of, request->recall));
  }
  if (partitions->known.k != of.k || partitions->known.recall != request->recall) {
    partitions->known.k = of.k;
    partitions->known.recall = request->recall;
    partitions->known.reach = reach_of(partitions, estimate_depth(&of, request->recall));
  }
  return partitions->known.reach;
}

void sd_forget_reach(sd_partitions *partitions) { partitions->known.k = 0; }
