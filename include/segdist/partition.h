// Partitions for approximate search: an inverted file over a PointSet, whose list c + 1 holds the
// points of cluster c. docs/internals/clustering.md has the design.
#ifndef SEGDIST_PARTITION_H
#define SEGDIST_PARTITION_H

#include "segdist/search.h"

enum {
  SD_MAX_CLUSTERS = 8192,
  SD_MAX_LIST_LENGTH = 1024,
  SD_PROFILED_SAMPLES = 16,
};

// For a query, a cluster's *depth* is the number of nearer centroids, weighted by how much farther
// its own is than the nearest. A search probes the clusters that lie above some depth.
//
// What is known of some sample points: their exact neighbours, and how far a search must look to
// find each. Any contents are safe to search with.
typedef struct {
  uint32_t samples;
  uint32_t length;      // of each list; at most SD_MAX_LIST_LENGTH
  uint32_t index_limit; // no point that was partitioned has an index as high
  int32_t *indices;     // [samples]; -1 for one that is of no use
  int32_t *neighbours;  // [samples][length], nearest first, padded with -1
  uint16_t *depths;     // [samples][length]: that of each neighbour's cluster, for the sample
  uint16_t *profiles;   // [SD_PROFILED_SAMPLES][clusters]: the depth of every cluster
  // Bit (index modulo removed_bits) is set for each point since removed or replaced.
  uint8_t *removed;
  uint32_t removed_bits; // a power of two
} sd_calibration;

typedef struct {
  sd_metric_space space;
  uint32_t clusters;
  const void *centroids; // [clusters][width]
  sd_calibration calibration;
} sd_partitions_request;

// It starts with an sd_search_index, for sd_search_request.
typedef struct sd_partitions sd_partitions;

double SD_API(sd_partitions_bytes)(const sd_partitions_request *request);
// Sets up `partitions`, of that size. The job encodes the centroids.
void SD_API(sd_plan_partitions)(sd_job *job, sd_partitions *partitions,
                        const sd_partitions_request *request);
// Call it after setting a bit of `removed`.
void SD_API(sd_forget_reach)(sd_partitions *partitions);

// Draws `count` different entries of slots[n]: drawn[i] = slots[positions[i]].
typedef struct {
  const int32_t *slots;
  uint32_t n;
  uint32_t count;
  double seed;
  int32_t *positions;
  int32_t *drawn;
} sd_draw_request;
void SD_API(sd_plan_draw)(sd_job *job, const sd_draw_request *request);

// The cluster of every point of a set.
typedef struct {
  uint32_t n;
  const int32_t *indices; // ascending
  const int32_t *labels;  // -1 for a point that belongs in no cluster
} sd_labelling;

typedef struct {
  sd_partitions *partitions; // whose calibration is written
  sd_labelling points;
  const int32_t *positions; // [samples]: which of those are the samples
  const void *rows;         // [samples][width]
  uint32_t copies;        // the most copies of a sample, itself included, to leave out of its list
  const int32_t *nearest; // [samples][length + copies], from an exact search
  const void *distances;  // the same
  uint32_t *list_sizes;   // out: [clusters + 1]
} sd_calibrate_request;
void SD_API(sd_plan_calibrate)(sd_job *job, const sd_calibrate_request *request);

// lists[i] = the list for the point of indices[i]: 0 if it came or changed after it was labelled.
void SD_API(
    sd_find_lists)(sd_partitions *partitions, const sd_labelling *points, const int32_t *indices,
                   uint32_t count, int32_t *lists);

// values[i] = names[values[i]]
void SD_API(sd_plan_rename)(sd_job *job, const int32_t *names, int32_t *values, uint32_t count);

#endif
