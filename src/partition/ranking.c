// Which clusters are nearest to a query.
#define SD_BITS 32
#include "partition/partitions.h"

sd_ranking sd_carve_ranking(const sd_partitions *partitions, sd_arena *scratch) {
  const sd_quantizer *quantizer = &partitions->quantizer;
  sd_ranking ranking = {.pitch = round_up(partitions->clusters, CODE_ROWS)};
  ranking.keys = sd_carve(scratch, PRODUCT_QUERIES * ranking.pitch * sizeof(float));
  ranking.query_codes = sd_carve(scratch, PRODUCT_QUERIES * query_codes_bytes(quantizer));
  ranking.scratch = sd_carve(scratch, quantizer_scratch_bytes(quantizer));
  return ranking;
}

void sd_rank_clusters(const sd_partitions *partitions, sd_row_range queries,
                      const sd_ranking *ranking) {
  const sd_quantizer *quantizer = &partitions->quantizer;
  const sd_query_codes *codes[PRODUCT_QUERIES];
  for (uint32_t q = 0; q < queries.count; q++) {
    sd_query_codes *query =
        (sd_query_codes *)(ranking->query_codes + q * query_codes_bytes(quantizer));
    sd_quantize_query(quantizer, row_at(&partitions->metric, queries, q), query, ranking->scratch);
    // With no allowance for error, the prefilter's lower bound becomes its best estimate.
    query->stats[CODE_LENGTH] = query->stats[CODE_RESIDUE] = 0;
    codes[q] = query;
  }
  const sd_code_range centroids = {.codes = partitions->codes, .count = partitions->clusters};
  sd_all_lower_bounds(quantizer, codes, queries.count, &centroids, ranking->keys, ranking->pitch);
  for (uint32_t q = 0; q < queries.count; q++) {
    for (uint32_t c = partitions->clusters; c < ranking->pitch; c++)
      ranking->keys[q * ranking->pitch + c] = INFINITY;
  }
}

static uint32_t count_within(const float *keys, uint32_t clusters, float limit) {
  ivec counts = splat_int(0);
  for (const float *end = keys + clusters; keys < end; keys += 4 * LANES) {
    counts -= (load(keys) <= limit) + (load(keys + LANES) <= limit) +
              (load(keys + 2 * LANES) <= limit) + (load(keys + 3 * LANES) <= limit);
  }
  return (uint32_t)(counts[0] + counts[1] + counts[2] + counts[3]);
}

// The key against which others are weighed. Inner products have no ratios, so all weigh the same.
static float base_of(const sd_partitions *partitions, float least) {
  return least > 0 && partitions->quantizer.geometry != SD_GEOMETRY_INNER_PRODUCT ? least
                                                                                  : -INFINITY;
}

// The fourth power of a ratio of squared distances, up to MAX_WEIGHT. So a query that is much
// nearer to a few centroids than to the others probes fewer clusters than one that lies between
// many.
INLINE float weight_of(float base, float key) {
  const float ratio = key < 2 * base ? key / base : 2;
  return ratio * ratio * (ratio * ratio);
}

uint16_t sd_depth_of(const sd_partitions *partitions, float least, float key, uint32_t rank) {
  return (uint16_t)min32((uint32_t)((float)rank * weight_of(base_of(partitions, least), key)),
                         UINT16_MAX);
}

// By bisection, since a vector count takes far less time than a step of quickselect.
sd_probe_keys sd_find_probe_keys(const sd_partitions *partitions, const float *keys,
                                 uint32_t depth) {
  const uint32_t clusters = partitions->clusters;
  vec lows = constant(INFINITY);
  vec highs = constant(-INFINITY);
  for (uint32_t c = 0; c < clusters; c += LANES) {
    const vec next = load(keys + c);
    lows = vmin(lows, next);
    highs = vmax(highs, nan_where(next == constant(INFINITY), next));
  }
  const float least = least_lane(lows);
  const float base = base_of(partitions, least);
  // The keys within `low` are probed, and those above `high` are not.
  float low = least;
  float high = -least_lane(-highs);
  uint32_t within_low = 0; // a count that is not known yet is taken at its extreme
  uint32_t within_high = clusters + 1;
  for (float middle = low / 2 + high / 2;
       within_high > within_low + 1 && low < middle && middle < high; middle = low / 2 + high / 2) {
    const uint32_t count = count_within(keys, clusters, middle);
    const bool is_probed = (float)count * weight_of(base, middle) < (float)depth;
    low = is_probed ? middle : low;
    high = is_probed ? high : middle;
    within_low = is_probed ? count : within_low;
    within_high = is_probed ? within_high : count;
  }
  // What lies between them has one rank, so its weight decides.
  if (within_low == 0) within_low = count_within(keys, clusters, low);
  if (within_low * MAX_WEIGHT < depth) return (sd_probe_keys){.least = least, .limit = high};
  const float limit = base * sqrtf(sqrtf((float)depth / (float)within_low));
  return (sd_probe_keys){.least = least,
                         .limit = limit > low ? (limit < high ? limit : high) : low};
}
