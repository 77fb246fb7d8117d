// The C API of segdist.
//
// All work is a job. The host describes one with the functions of its family, gives it the
// workspace that it asks for, and runs it:
//
//   sd_job_start(job, workspace);
//   do {
//     sd_lane_reset(lane);
//     while (sd_job_step(job, lane)) {}
//   } while (sd_job_advance(job));
//
// The inner loop may run on many threads at once, each with a lane of its own, and may pause
// between steps. The result is that of the serial loop, bit for bit. A step takes well under a
// millisecond as a rule. Nothing here allocates, or reads or writes past the end of a buffer.
// Describing a job touches only `job` and its sources, so other buffers need not exist until
// sd_job_start. Sizes that may pass 2^32 are doubles. Matrices are dense and row-major.
#ifndef SEGDIST_H
#define SEGDIST_H

#include <stdbool.h>
#include <stdint.h>

#define SD_API(name) __attribute__((export_name(#name))) name

// ---- Sources: where a job reads its inputs ----

typedef enum {
  SD_FLOAT32,
  SD_FLOAT64,
  SD_INT32,
  SD_INT8,
  SD_INT16,
  SD_UINT8,
  SD_UINT16,
  SD_UINT32,
  SD_INT64,
  SD_UINT64,
  SD_FLOAT16,
} sd_dtype;

typedef struct sd_source sd_source;
enum { SD_SOURCE_BYTES = 32 };

// Describes `length` elements, followed by those of `next` (or NULL). They lie at `data`, or, if
// `stream` is not 0, with the host. A job that reads a stream must run on the host's thread.
void SD_API(sd_source_init)(sd_source *source, const void *data, uint32_t stream, sd_dtype dtype,
                    double length, const sd_source *next);

// Supplied by the host. Copies `count` elements of a stream, from element `first` on, to `buffer`
// or up to 63 bytes after it (CPUs copy faster between like alignments), and returns where.
__attribute__((import_name("read_stream"))) const void *sd_host_read(uint32_t stream, double first,
                                                                     uint32_t count, void *buffer);

// ---- Running a job ----

typedef struct sd_job sd_job;
typedef struct sd_lane sd_lane;
enum {
  SD_JOB_BYTES = 2048,
  SD_STACK_BYTES = 1 << 20
}; // for a job, and for each thread (0.9 is used)

typedef enum {
  SD_WORKSPACE_BYTES, // what sd_job_start needs, 16-byte aligned
  SD_LANE_BYTES,      // what each lane needs, 16-byte aligned
  SD_TASKS,           // how many lanes the present phase can keep busy
  SD_PHASE_STEPS,     // about how many steps the present phase has
  SD_PROGRESS,        // 0 to 1
  SD_FAULT,           // an sd_fault: bad input ended the job, and its result is void
  SD_FAULT_POSITION,
  SD_FAULT_VALUE,
  SD_OUTCOME, // a number whose meaning each family states
} sd_property;

typedef enum {
  SD_FAULT_NONE,
  SD_FAULT_BIG_INTEGER, // a 64-bit integer beyond 2^53
  SD_FAULT_ID,          // not whole, or out of range
  SD_FAULT_ORDER,       // an offset below the one before it
  SD_FAULT_CROSSING,    // an edge between components
  SD_FAULT_MISPLACED,   // an edge outside its stated component
  SD_FAULT_NEGATIVE,
  SD_FAULT_ZERO_ROW,
  SD_FAULT_LATITUDE,
  SD_FAULT_TOO_LARGE, // for float32
} sd_fault;

double SD_API(sd_job_get)(const sd_job *job, sd_property property);
// The source in which the fault was found, or NULL.
const sd_source *SD_API(sd_job_fault_source)(const sd_job *job);
void SD_API(sd_job_start)(sd_job *job, void *workspace);
void SD_API(sd_lane_reset)(sd_lane *lane);
// Does one step of the present phase. False when this lane has no more to do in it.
bool SD_API(sd_job_step)(sd_job *job, sd_lane *lane);
// Opens the next phase, once every lane is done. False when the job is over.
bool SD_API(sd_job_advance)(sd_job *job);

// ---- Copies and indices ----

// out[i] = source[i], as `dtype`: the source's own, float32 or float64.
void SD_API(
    sd_convert)(sd_job *job, const sd_source *source, double count, void *out, sd_dtype dtype);

// Checks that each id is whole and below `limit`, or equals `ignored` (NaN: none). Unless `out` is
// NULL, out[i] = id + shift, or -1 if ignored. With `ascending`, no id may be below the one before.
// Outcome: the largest id that is not ignored, plus 1.
void SD_API(sd_index)(sd_job *job, const sd_source *ids, double count, double limit, double ignored,
              bool ascending, int32_t shift, int32_t *out);

// Sorts rows by id (-1: left out), stably. offsets[size + 1] and order[count] are the CSR form.
// Unless NULL, sorted_payload[j] = payload[order[j]]; it may lie at `order`, if only it is wanted.
// With `order` NULL, gives the offsets alone.
void SD_API(
    sd_group)(sd_job *job, const int32_t *ids, uint32_t count, uint32_t size, int32_t *offsets,
              int32_t *order, const int32_t *payload, int32_t *sorted_payload);

// The converse of offsets[size + 1]: out[j] = s for each j of segment s.
void SD_API(
    sd_expand)(sd_job *job, const int32_t *offsets, uint32_t size, uint32_t count, int32_t *out);

// Checks that the three components of each edge agree: its source's, its target's and, unless
// NULL, the stated one.
void SD_API(sd_check_edges)(sd_job *job, const int32_t *of_source, const int32_t *of_target,
                    const int32_t *stated, uint32_t count);

// out[o][i] = x[o][ids[i]], or zeros for id -1, with x as [outer][rows][width] and checked ids.
void SD_API(
    sd_gather)(sd_job *job, const sd_source *x, uint32_t outer, uint32_t rows, uint32_t width,
               const int32_t *ids, uint32_t count, void *out, sd_dtype dtype);

typedef enum {
  SD_EXPONENTIATE, // e^(x - t), or 0 if t is -infinity
  SD_NORMALISE,    // x / t, or 0 if t is 0
} sd_softmax_pass;

// out[o][i] = the pass of x[o][i] and t = table[o][ids[i]] (0 for id -1), with x as
// [outer][count][width] and the table as [outer][size][width]. `out` may be where x is.
void
    SD_API(sd_softmax)(sd_job *job, sd_softmax_pass pass, const sd_source *x, uint32_t outer,
                uint32_t size, uint32_t width, const int32_t *ids, uint32_t count, void *out,
                sd_dtype dtype, const void *table);

// ---- Reductions ----
//
// A fold reads `values` as [outer][rows][width] and gives [outer][segments][width] for each output.
// Call sd_fold, then any of the sd_fold_* that apply, then one of the two sd_plan_*.
// Without offsets, ids or an order, all rows are one segment.

typedef enum {
  SD_SUM,
  SD_MEAN,
  SD_VAR,
  SD_STD,
  SD_MAX,
  SD_MIN,
  SD_COUNT,
  SD_ARGMAX,
  SD_ARGMIN,
  SD_PROD,
  SD_LOGSUMEXP,
  SD_QUANTILE,
} sd_reducer;

enum { SD_SKIP_NAN = 1, SD_COMPLEX = 2, SD_GUARD_PRODUCTS = 4, SD_KEEP_FINITE = 8 };
enum { SD_MAX_OUTPUTS = 24, SD_MAX_AXES = 32 };

// A fold's outcome has these bits. After the first two, a sum or a variance may have left the range
// of the arithmetic: fold those again, in float64, and from float64 with the matching `rescue`.
// After the last, fold the products again with SD_GUARD_PRODUCTS.
enum { SD_OVERFLOWED = 1, SD_UNDERFLOWED = 2, SD_PRODUCT_LEFT_RANGE = 4 };

// `arithmetic` is float32 or float64, and float64 for SD_PROD. With SD_COMPLEX, `width` counts
// both parts. A `rescue` scales the values, and replaces only the results that need it.
// SD_KEEP_FINITE replaces only those that are not finite.
void SD_API(
    sd_fold)(sd_job *job, const sd_source *values, double rows, uint32_t width, sd_dtype arithmetic,
             uint32_t flags, uint32_t rescue);
// Adds an axis of `outer`, outermost first. A reduced one folds into the same results.
void SD_API(sd_fold_axis)(sd_job *job, double size, bool reduced);
// Checked offsets[segments + 1], of which the first and last are `begin` and `end`. Unless NULL,
// entry j stands for row order[j]; and unless NULL, that row's values are row through[j].
// An order goes with outer axes only for SD_QUANTILE.
void SD_API(sd_fold_offsets)(sd_job *job, const int32_t *offsets, uint32_t segments, uint32_t begin,
                     uint32_t end, const int32_t *order, const int32_t *through);
// One id per row, checked on the way as in sd_index.
void SD_API(sd_fold_ids)(sd_job *job, const sd_source *ids, uint32_t segments, double ignored);
// Element e has weight weights[e / repeat % period]. They multiply the values for any reducer if
// `multiply`; else they weigh SD_SUM and SD_MEAN.
void SD_API(sd_fold_weights)(sd_job *job, const sd_source *weights, double repeat, double period,
                     bool multiply);
// For SD_VAR and SD_STD. `centre` is NULL, or has one value per result.
void SD_API(sd_fold_spread)(sd_job *job, double correction, const double *centre);
// Adds an output. Its results go to `out` in runs of `run`, one every `pitch` elements; a `run` of
// 0 means densely. `of_nothing` and `of_missing` stand for no values, and for none but NaNs. With
// `as_complex`, a real result gets an imaginary part of 0.
void SD_API(sd_fold_output)(sd_job *job, sd_reducer reducer, double q, void *out, sd_dtype dtype,
                    bool as_complex, uint32_t run, uint32_t pitch, double of_nothing,
                    double of_missing);
// For any reducers but SD_QUANTILE.
void SD_API(sd_plan_fold)(sd_job *job);
// For SD_QUANTILE alone. It takes neither streams nor ids. No segment is longer than `longest`.
void SD_API(sd_plan_quantiles)(sd_job *job, double longest);
uint32_t SD_API(sd_longest_segment)(const int32_t *offsets, uint32_t segments);

// ---- Distances ----
//
// Call sd_measure, then the function of one verb. Rows are checked on the way.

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
} sd_metric;

// x is [m][width] and y is [n][width], both stored as `dtype` (SD_BITHAMMING: as bytes, with
// float32 results). `p` is Minkowski's; `parameter` is a positive V[width], or VI[width][width].
// `prepared` is NULL, or what sd_prepare made of y. y may be a stream if sd_can_stream(metric, m);
// in sd_paired, both may if sd_can_stream(metric, 1).
void SD_API(sd_measure)(sd_job *job, sd_metric metric, sd_dtype dtype, uint32_t width, double p,
                const double *parameter, const sd_source *x, uint32_t m, const sd_source *y,
                uint32_t n, void *prepared);
// Whether m queries take only about one pass over y.
bool SD_API(sd_can_stream)(sd_metric metric, uint32_t m);

// Supplied by the host, for SD_HAVERSINE beyond a million radians: the same angle within -pi...pi.
__attribute__((import_name("wrap_angle"))) double sd_host_wrap(double angle);

double SD_API(sd_prepared_bytes)(sd_metric metric, sd_dtype dtype, uint32_t width, double capacity);
// Checks and prepares rows `first` to n of y. What was made of the earlier rows stays valid
// throughout, unless `first` is 0.
void SD_API(sd_prepare)(sd_job *job, uint32_t first);

typedef enum {
  SD_FULL,      // out[m][n]
  SD_SYMMETRIC, // out[n][n], where x is y
  SD_CONDENSED, // out[n (n - 1) / 2], where x is y
} sd_matrix_form;
void SD_API(sd_matrix)(sd_job *job, sd_matrix_form form, void *out);
// out[i] = d(x[i], y[i]) for i below `count`; a side with one row meets every row of the other.
void SD_API(sd_paired)(sd_job *job, uint32_t count, void *out);

// ---- Search ----
//
// Call sd_measure, sd_search, any of sd_search_*, then sd_plan_knn or sd_plan_radius.

typedef enum { SD_SELF_IS_ANY, SD_SELF_LEFT_OUT, SD_SELF_FIRST } sd_self;

// At most k neighbours a query, none beyond `radius`. `threads` only shapes the split of the work.
void SD_API(sd_search)(sd_job *job, uint32_t k, double radius, sd_self self, uint32_t threads);
// Narrows the search to what sd_match and sd_group found. `point_groups` and `query_groups` give
// each row's group; point_order and query_order list the rows by group, the first with
// offsets[groups + 1] and `candidates` entries. Without batches, the query arrays are NULL.
void SD_API(sd_search_among)(sd_job *job, const int32_t *point_groups, const int32_t *offsets,
                     const int32_t *point_order, uint32_t candidates, uint32_t groups,
                     const int32_t *query_groups, const int32_t *query_order);
// indices[m][k] and distances[m][k]. Outcome: how many pairs were scored in full.
void SD_API(sd_plan_knn)(sd_job *job, int32_t *indices, void *distances);
// Finds the neighbours, holds them in `capacity` records of workspace, and writes offsets[m + 1].
// Outcome: the records needed. If that is more than `capacity`, search again with more.
void SD_API(sd_plan_radius)(sd_job *job, int32_t *offsets, double capacity);
// Sorts the neighbours that `search` holds into `indices` and `distances`, of offsets[m] each.
void SD_API(sd_collect)(sd_job *job, const sd_job *search, int32_t *indices, void *distances);

// Numbers the distinct batch ids of the m queries from 0, giving query_groups[m]. Each of
// point_groups[n] is the number of that point's id, or -1 if no query has it or its `mask` flag is
// 0 or NaN. Without ids there is one group. point_order[n] lists the points that have a group, and
// offsets[2] is 0 and their number. Outcome: the number of groups.
void SD_API(
    sd_match)(sd_job *job, const sd_source *query_ids, uint32_t m, int32_t *query_groups,
              const sd_source *point_ids, const sd_source *mask, uint32_t n, int32_t *point_groups,
              int32_t *point_order, int32_t *offsets);

// ---- Relaxed SIMD ----

// Says that the host has supplied the imports of src/core/relaxed.h, which are not called before.
void SD_API(sd_use_relaxed_simd)(void);

#endif
