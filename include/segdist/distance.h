// Metrics. A request that measures distances holds an sd_metric_space. Before it is planned, the
// host runs sd_plan_metric_tables once for that space, and sd_plan_row_check on each set of rows.
#ifndef SEGDIST_DISTANCE_H
#define SEGDIST_DISTANCE_H

#include "segdist/core.h"

typedef enum {
  SD_EUCLIDEAN,
  SD_SQEUCLIDEAN,
  SD_CITYBLOCK,
  SD_CHEBYSHEV,
  SD_MINKOWSKI,
  SD_CANBERRA,
  SD_BRAYCURTIS,
  SD_HAMMING,
  SD_SEUCLIDEAN,
  SD_MAHALANOBIS,
  SD_COSINE,
  SD_CORRELATION,
  SD_DOT,
  SD_JACCARD,
  SD_DICE,
  SD_RUSSELLRAO,
  SD_ROGERSTANIMOTO,
  SD_SOKALSNEATH,
  SD_YULE,
  SD_BITHAMMING,
  SD_HAVERSINE,
  SD_KL,
  SD_JENSENSHANNON,
  SD_HELLINGER,
  SD_KL_RAFT,
} sd_metric_kind;

// How a metric relates to inner products, which is what quantization and clustering rely on.
typedef enum {
  SD_GEOMETRY_OTHER,
  SD_GEOMETRY_EUCLIDEAN,     // |x - y|^2, or its root
  SD_GEOMETRY_ANGULAR,       // half of |x - y|^2, once the rows are scaled to unit length
  SD_GEOMETRY_INNER_PRODUCT, // x . y
} sd_geometry;

// What the host must know of a metric, as bits.
enum {
  SD_METRIC_IS_ASYMMETRIC = 1,
  SD_METRIC_IS_SIMILARITY = 2, // larger is nearer
  SD_METRIC_HAS_DOMAIN = 4,    // not every row can be measured: see sd_plan_row_check
  SD_METRIC_TAKES_BYTES = 8,   // rows are bits, packed in bytes
  SD_METRIC_TAKES_PLACES = 16, // rows are a latitude and a longitude
  SD_METRIC_TAKES_P = 32,
  SD_METRIC_TAKES_V = 64,
  SD_METRIC_TAKES_VI = 128,
};
uint32_t SD_API(sd_metric_flags)(sd_metric_kind kind);
sd_geometry SD_API(sd_metric_geometry)(sd_metric_kind kind);

typedef enum { SD_RADIANS_LAT_LNG, SD_DEGREES_LAT_LNG, SD_DEGREES_LNG_LAT } sd_angles;

// A metric, for rows of one width and dtype. Fields that the metric does not take may be 0.
typedef struct {
  sd_metric_kind kind;
  sd_dtype dtype; // of the distances, and of rows that are not bytes: float32 or float64
  uint32_t width;
  double p;                // positive and finite
  const double *parameter; // a positive V[width], or VI[width][width]
  void *tables;            // sd_metric_tables_bytes, beside a `parameter`
  sd_angles angles;
  double sphere_radius; // 0 stands for 1, which gives angles
} sd_metric_space;

// The ways to compute distances. docs/internals/distances.md says when each is chosen.
typedef enum {
  SD_NO_DISTANCE_KERNEL,
  // Many rows against many, over packed panels:
  SD_EXPANDED_TILES, // a quicker form of the sum, such as |x|^2 + |y|^2 - 2 x.y, where it is
                     // accurate
  SD_DIRECT_TILES,   // the sum as it is defined
  SD_SKINNY_TILES,   // the same with x unpacked, for few rows on one side; only the sums are tested
  // One pair at a time, from the rows as they are:
  SD_SUM_PAIRS,       // the sum as it is defined, in the rows' dtype
  SD_NARROW_PAIRS,    // the same bits; rows that follow each other are read as one array
  SD_COSINE_PAIRS,    // the product of the rows, over their lengths
  SD_CENTRED_PAIRS,   // the same, once each row's mean is subtracted
  SD_BIT_PAIRS,       // population counts
  SD_SPHERE_PAIRS,    // the arc over a chord, in float64
  SD_REFERENCE_PAIRS, // in float64, scaled so that nothing overflows
} sd_distance_kernel;

// Whether `queries` rows take only about one pass over the rows that they are measured against.
bool SD_API(sd_can_stream)(sd_metric_kind kind, uint32_t queries);

typedef struct {
  sd_metric_space space;
  // NULL, or `sample_rows` rows in memory that are like those to be measured. Tiles are quicker for
  // rows far from 0 if they can work from an origin among them.
  const sd_source *sample;
  uint32_t sample_rows;
  double pairs; // about how many will be measured
} sd_metric_tables_request;

double SD_API(sd_metric_tables_bytes)(const sd_metric_space *space);
// Fills the space's `tables` from its `parameter`.
void SD_API(sd_plan_metric_tables)(sd_job *job, const sd_metric_tables_request *request);

typedef enum {
  SD_FAULT_NEGATIVE = SD_FAULT_OF_FAMILY,
  SD_FAULT_ZERO_ROW,
  SD_FAULT_LATITUDE,         // beyond pi / 2
  SD_FAULT_LONGITUDE,        // beyond 2 pi
  SD_FAULT_LATITUDE_DEGREES, // beyond 90
} sd_distance_fault;

// Fails the job at the first of `count` rows, in memory, that lies outside the metric's domain.
void SD_API(sd_plan_row_check)(sd_job *job, const sd_metric_space *space, const sd_source *rows,
                       uint32_t count);

// Rows that another family keeps in a layout of its own; src/distance/metric.h defines it.
typedef struct sd_row_reader sd_row_reader;

#endif
