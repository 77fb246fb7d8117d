// What a partitioned set keeps beside its rows, and how a query ranks its clusters.
#ifndef SD_PARTITIONS_H
#define SD_PARTITIONS_H

#include "search/prefilter.h"
#include "search/search.h"
#include "segdist/partition.h"

// The most that a rank is weighted by.
enum { MAX_WEIGHT = 16 };

typedef struct {
  uint32_t depth;  // the clusters of less depth are probed; 0 if only an exact search will do
  uint32_t probes; // about how many those are
} sd_reach;

struct sd_partitions {
  sd_search_index index;
  sd_metric metric;
  uint32_t clusters;
  const char *centroids;
  sd_quantizer quantizer;
  char *codes; // of the centroids
  sd_calibration calibration;
  // The last answer of sd_reach_for with no filter. Only the host's thread uses it.
  struct {
    uint32_t k;
    double recall;
    sd_reach reach;
  } known;
};

// Whether a point was there when the set was partitioned, and still is, with the same row.
INLINE bool is_unchanged(const sd_calibration *calibration, uint32_t index) {
  const uint32_t bit = index & (calibration->removed_bits - 1);
  return index < calibration->index_limit && !(calibration->removed[bit / 8] >> bit % 8 & 1);
}

// ---- indices.c ----

// Where an index stands among n ascending ones.
uint32_t sd_position_of(const int32_t *indices, uint32_t n, int32_t index);
int32_t sd_label_of(const sd_labelling *points, int32_t index);

// ---- finder.c ----

extern const sd_finder sd_partition_finder;

// ---- ranking.c ----

// For each of up to PRODUCT_QUERIES queries, a key for each cluster: less is nearer.
typedef struct {
  float *keys; // [PRODUCT_QUERIES][pitch], padded with INFINITY
  uint32_t pitch;
  char *query_codes;
  void *scratch;
} sd_ranking;

sd_ranking sd_carve_ranking(const sd_partitions *partitions, sd_arena *scratch);
// The keys come from integer products, so they are the same on every engine.
void sd_rank_clusters(const sd_partitions *partitions, sd_row_range queries,
                      const sd_ranking *ranking);

// The depth of a cluster with this key, of which `rank` others are less.
uint16_t sd_depth_of(const sd_partitions *partitions, float least, float key, uint32_t rank);

typedef struct {
  float least;
  float limit; // the clusters to probe are those whose keys are not above this
} sd_probe_keys;
sd_probe_keys sd_find_probe_keys(const sd_partitions *partitions, const float *keys,
                                 uint32_t depth);

// ---- recall.c ----

// How deep a search must look to have its recall.
sd_reach sd_reach_for(sd_partitions *partitions, const sd_search_job *search);

#endif
