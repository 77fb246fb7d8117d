// What every distance and search job shares: the metric, the two sets of rows, and three ways to
// measure.
//
//   tiles   many rows against many, over packed panels. Fast, and says where it may be wrong.
//   pairs   single pairs of raw rows. Search returns these values, whatever found the pair.
//   duos    two pairs at a time in float64, one a lane. Right for any input, and the last resort.
//           Most rows are also prepared for the tiles as duos.
#ifndef SD_MEASURE_H
#define SD_MEASURE_H

#include "core/simd.h"
#include "core/source.h"
#include "segdist/distance.h"

// What is accumulated along two rows. distance/steps.h has the arithmetic.
#define EACH_STEP(X)                                                                               \
  X(DOT_PRODUCT)                                                                                   \
  X(SQUARED_GAP)                                                                                   \
  X(ABSOLUTE_GAP)                                                                                  \
  X(LARGEST_GAP)                                                                                   \
  X(POWER_GAP)                                                                                     \
  X(RELATIVE_GAP)                                                                                  \
  X(ABSOLUTE_SUM)                                                                                  \
  X(UNEQUAL)                                                                                       \
  X(COMMON_BITS)                                                                                   \
  X(LOG_RATIO)                                                                                     \
  X(MIXTURE_ENTROPY)                                                                               \
  X(MIXTURE_DIVERGENCE)

#define NAME(step) step,
typedef enum {
  NO_STEP,
  EACH_STEP(NAME)
  // Never in a tile:
  SCALED_GAP,
  WEIGHTED_GAP,
  PLAIN_SUM,
  MAGNITUDE_SUM,
  LARGEST_MAGNITUDE,
  TINY_COUNT,
} sd_step;
#undef NAME

// What is done to each row first.
typedef enum {
  AS_GIVEN,
  UNIT_LENGTH,
  CENTRED_UNIT_LENGTH,
  ROOT_SHARES,
  SHARES_AND_LOGS,
  VALUES_AND_LOGS,
  HALF_SHARES,
  STANDARDISED,
  WHITENED,
  ON_SPHERE,
  NONZERO_BITS,
  PACKED_BITS,
} sd_preparation;

// What is done to the sum.
typedef enum {
  AS_SUMMED,
  ROOT,
  P_TH_ROOT,
  OVER_WIDTH,
  OVER_ABSOLUTE_SUM,
  UP_TO_TWO,
  DIVERGENCE,
  ARC,
  FROM_BIT_COUNTS,
} sd_finish;

typedef enum { ANY_VALUES, NO_NEGATIVES, DISTRIBUTION, LATITUDES } sd_domain;

// A metric's sum is gain * (its direct step), or, where that cancels little enough, the two rows'
// biases + fast_gain * (its fast step).
typedef struct {
  sd_preparation preparation;
  sd_step direct;
  float gain;
  sd_finish finish;
  sd_step fast;
  float fast_gain;
  sd_domain domain;
  // How far a float32 tile may be from the single pair, beyond the usual relative error.
  float absolute_error;
  float relative_error;
} sd_metric_spec;

// What prepared rows are measured from.
typedef struct {
  bool *indefinite; // VI has no Cholesky factor
  void *origin;     // doubles for the tiles, or the dtype for the screen
  double *factor;   // 1 / sqrt(V), or the upper Cholesky factor of VI
  void *weights;    // 1 / sqrt(V) in the dtype, or NaN where that cannot hold it
} sd_basis;

typedef struct sd_distance_kernels sd_distance_kernels;

typedef struct {
  sd_job job;
  sd_metric metric;
  const sd_metric_spec *spec;
  const sd_distance_kernels *kernels;
  sd_dtype dtype;
  sd_dtype stored;
  uint32_t width;
  uint32_t row_bytes;
  uint32_t depth; // of a prepared row
  double p;
  const double *parameter;
  const sd_source *x;
  const sd_source *y;
  uint32_t m;
  uint32_t n;
  bool was_prepared;
  bool packs_panels; // this job makes `panels`, or `codes`, from row `first_new` of y on
  bool packs_codes;
  uint32_t first_new;
  bool needs_centre; // for the screen
  sd_basis basis;
  char *panels; // all of y, or NULL
  char *codes;
} sd_measure_job;

// A panel holds some prepared rows as [planes * depth + STATS][lanes]. Those of y have two vectors
// of lanes; those of x, called strips, have STRIP_ROWS. A pair's sum is trusted if it is at least
// the total of the rows' TRUST; search allows the product of their SLACK for its error
// (mahalanobis: the sum).
enum { BIAS, FAST_TRUST, DIRECT_TRUST, SLACK, STATS };
enum { STRIP_ROWS = 4, PANEL_ROW_BYTES = 32, MAX_BLOCK_COLUMNS = 512 };
typedef enum { X_SIDE, Y_SIDE } sd_side;

INLINE uint32_t plane_count_of(const sd_measure_job *job, sd_side side) {
  return side == X_SIDE && job->spec->direct == LOG_RATIO ? 2 : 1;
}

INLINE uint32_t panel_rows(const sd_measure_job *job, sd_side side) {
  return side == X_SIDE ? STRIP_ROWS : PANEL_ROW_BYTES / dtype_bytes(job->dtype);
}

INLINE size_t panel_bytes(const sd_measure_job *job, sd_side side) {
  return (plane_count_of(job, side) * job->depth + STATS) * panel_rows(job, side) *
         dtype_bytes(job->dtype);
}

INLINE uint64_t panels_bytes(const sd_measure_job *job, sd_side side, uint64_t rows) {
  return (uint64_t)ceil_div(rows, panel_rows(job, side)) * panel_bytes(job, side);
}

// Rows `first` to `first + count` of a matrix, or those entries of a list of its rows.
typedef struct {
  const char *matrix;
  const int32_t *list;
  uint32_t first;
  uint32_t count;
} sd_row_range;

INLINE uint32_t row_number(sd_row_range rows, uint32_t i) {
  return rows.list ? (uint32_t)rows.list[rows.first + i] : rows.first + i;
}

INLINE const void *row_at(const sd_measure_job *job, sd_row_range rows, uint32_t i) {
  return rows.matrix + row_number(rows, i) * job->row_bytes;
}

// Points at `count` rows, or `count` times at one if `repeat`. `out` has room for 3 more.
INLINE void point_at(const sd_measure_job *job, sd_row_range rows, uint32_t first, uint32_t count,
                     bool repeat, const void **out) {
  if (rows.list && !repeat) {
    for (uint32_t i = 0; i < count; i++) out[i] = row_at(job, rows, first + i);
    return;
  }
  space_pointers(out, row_at(job, rows, first), repeat ? 0 : job->row_bytes, count);
}

// ---- measure.c ----

extern const sd_metric_spec sd_metric_specs[];

// The root of a smaller power magnifies a sum's error beyond what tiles and pairs can promise.
#define LEAST_POWER 0.25

// A step may do this much work. One unit is about one element of a product tile.
enum { STEP_WORK = 1 << 22 };
uint64_t sd_tile_work(const sd_measure_job *job);
uint64_t sd_pair_work(const sd_measure_job *job);
uint64_t sd_pack_work(const sd_measure_job *job);
// Whether packing pays for m by n pairs. `in_order` says that panels made beforehand can serve.
bool sd_tiles_pay(const sd_measure_job *job, uint32_t m, uint32_t n, bool in_order);
bool sd_has_raw_pairs(sd_metric metric);
INLINE bool has_tiles(const sd_measure_job *job) {
  return !job->basis.indefinite || !*job->basis.indefinite;
}
// How many rows of y make a block that stays in the cache.
uint32_t sd_block_columns(const sd_measure_job *job);
// Gives rows of y densely or by list, in `buffer` if y is a stream.
sd_row_range sd_fetch_y(sd_measure_job *job, const int32_t *list, uint32_t first, uint32_t count,
                        void *buffer);

// ---- prepare.c ----

// Adds the phases that check the rows, find the basis if `tiles`, and pack what `packs_*` say.
// Call sd_carve_preparation from the job's layout.
void sd_plan_preparation(sd_measure_job *job, bool tiles);
void sd_carve_preparation(sd_job *job, sd_arena *workspace);
// Finds the parts of what sd_prepare makes.
void sd_adopt_prepared(sd_measure_job *job, void *prepared);

// ---- rows.c and exact.c: duos. Each takes sd_duo_bytes of scratch. ----

INLINE uint64_t sd_duo_bytes(const sd_measure_job *job) { return (job->width + 4ULL) * 3 * 16; }
INLINE bool packs_quads(const sd_measure_job *job) {
  return job->dtype == SD_FLOAT32 &&
         (job->spec->preparation == AS_GIVEN || job->spec->preparation == UNIT_LENGTH ||
          job->metric == SD_KL);
}
// Packs rows into panels, the first of which starts with rows.first.
void sd_pack(const sd_measure_job *job, sd_side side, sd_row_range rows, void *panels, void *duos);
// `out` is aligned, and holds MAX_PAIRS.
void sd_exact_pairs(const sd_measure_job *job, const void *const *x, const void *const *y,
                    uint32_t count, double *out, void *duos);

// ---- bits.c ----

// As `pairs` below, for the metrics that count bits.
void sd_bit_pairs(const sd_measure_job *job, const void *const *x, const void *const *y,
                  uint32_t count, void *out);

// ---- Kernels of one dtype ----

typedef struct {
  const void *strip;
  uint32_t rows;
  const void *panels;
  uint32_t columns;
  void *out;
  uint32_t pitch;
  bool skip_root; // leave the squares of a ROOT metric
} sd_tile;

enum { MAX_PAIRS = 256, SIEVE_ENOUGH = 16, SIEVE_ROOM = SIEVE_ENOUGH + 16 };

// A scan for the few values within a limit. It stops once it has enough, for the limit to tighten.
typedef struct {
  uint32_t next; // where it goes on
  uint32_t count;
  uint32_t positions[SIEVE_ROOM];
} sd_sieve;

// Adds first + i for each bit i.
INLINE uint32_t list_bits(uint32_t *positions, uint32_t count, uint32_t first, uint32_t bits) {
  for (; bits; bits &= bits - 1) positions[count++] = first + (uint32_t)__builtin_ctz(bits);
  return count;
}

struct sd_distance_kernels {
  // Writes each distance, or NaN where it is not trusted, and returns whether any is not.
  // `direct_turns` counts down the tiles for which the fast step is not tried.
  bool (*tile)(const sd_measure_job *job, const sd_tile *tile, uint32_t *direct_turns);
  // out[i] = d(x[i], y[i]), for up to MAX_PAIRS pairs.
  void (*pairs)(const sd_measure_job *job, const void *const *x, const void *const *y,
                uint32_t count, void *out, void *duos);
  // Goes on listing the positions whose values, negated if asked, are not above `limit`.
  void (*sift)(const void *values, uint32_t count, bool negate, double limit, sd_sieve *sieve);
  // A value that at least k of them, so negated, do not exceed; infinity if none is easily found.
  double (*rank_bound)(const void *values, uint32_t count, bool negate, uint32_t k);
  // Fails the job at the first value outside the metric's domain.
  void (*check)(sd_measure_job *job, const sd_source *source, uint32_t first, uint32_t count);
};

extern const sd_distance_kernels sd_distance_kernels_f32, sd_distance_kernels_f64;

INLINE double value_at(const sd_measure_job *job, const void *values, uint32_t i) {
  return job->dtype == SD_FLOAT32 ? ((const float *)values)[i] : ((const double *)values)[i];
}

INLINE void set_value(const sd_measure_job *job, void *values, uint32_t i, double value) {
  if (job->dtype == SD_FLOAT32) {
    ((float *)values)[i] = (float)value;
  } else {
    ((double *)values)[i] = value;
  }
}

// out[i * pitch + j] = d(x[i], y[j]), by pairs.
void sd_pair_grid(const sd_measure_job *job, sd_row_range x, sd_row_range y, void *out,
                  uint32_t pitch, void *duos);

#endif
