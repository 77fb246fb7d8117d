// The bounds that say when a tile's sum can be trusted. docs/numerics.md derives them.
#include "distance/duo.h"

typedef struct {
  double unit;      // the dtype's unit roundoff
  double tolerance; // the relative error allowed, with a margin
  double chain;     // the error of a fast sum, relative to the sum of its terms' sizes
  double tiny;      // a value below this may square to less than the normal range
  double tiny_sum;
} precision;

static precision precision_of(const sd_measure_job *job) {
  precision of = job->dtype == SD_FLOAT32 ? (precision){0x1p-24, 0.9e-4, 0, 0x1p-36, 0x1p-90}
                                          : (precision){0x1p-53, 0.9e-10, 0, 0x1p-450, 0x1p-950};
  const uint32_t chain = min32(job->depth, chain_length(job->spec->fast));
  // Of the preparation and the finish. Logs that are taken in float32 add some.
  const uint32_t roundings = job->metric == SD_KL && packs_quads(job) ? 11 : 7;
  of.chain = (chain + min32(ceil_div(job->depth, chain), PLAIN_CHAINS) + roundings) * of.unit;
  return of;
}

static vec largest_of(const vec *duo, uint32_t count) {
  vec largest = splat(0);
  for (uint32_t i = 0; i < count; i++) largest = vmax(largest, duo[i]);
  return largest;
}

// What a row that may underflow adds to its trust.
static vec underflow_guard(const vec *duo, uint32_t count, precision of) {
  return only(sd_duo_sum(TINY_COUNT, duo, duo, count, of.tiny) > 0, splat(of.tiny_sum));
}

INLINE void bound_squares(const sd_measure_job *job, vec squares, vec guard, precision of,
                          vec *stats) {
  if (job->metric == SD_DOT) {
    stats[SLACK] = vsqrt((squares + guard) * (400 * of.unit));
  } else if (job->spec->preparation != AS_GIVEN) {
    // The map rounds each row, which a much shorter gap between them would not survive.
    guard += squares * (job->metric == SD_MAHALANOBIS
                            ? 1e-2
                            : 64 * of.unit * of.unit / (of.tolerance * of.tolerance));
  }
  stats[BIAS] = squares;
  stats[FAST_TRUST] = squares * (of.chain / of.tolerance) + guard;
  stats[DIRECT_TRUST] = guard;
}

// `extent` is a row's sum of p ln(dp), or for y its greatest log.
static void bound_kl(const sd_measure_job *job, sd_side side, vec extent, precision of,
                     vec *stats) {
  stats[BIAS] = side == X_SIDE ? extent : splat(0);
  const vec error = of.chain * (side == X_SIDE ? vabs(extent) : 2 * extent);
  const double allowed = job->dtype == SD_FLOAT32 ? 0.45e-5 : 0.45e-13;
  // The last terms catch identical rows, which must give exactly 0.
  stats[FAST_TRUST] =
      vmax((error - allowed) / (of.tolerance - of.chain), splat(0)) + 2 * error + allowed;
}

static void bound_kl_raft(const sd_measure_job *job, sd_side side, const vec *duo, precision of,
                          vec *stats) {
  const uint32_t width = job->width;
  if (side == Y_SIDE) {
    stats[SLACK] = 1 + sd_duo_sum(LARGEST_MAGNITUDE, duo, duo, width, 0);
    return;
  }
  const vec sizes = sd_duo_sum(MAGNITUDE_SUM, duo, duo + width, width, 0);
  stats[BIAS] = 0.5 * sd_duo_sum(DOT_PRODUCT, duo, duo + width, width, 0);
  stats[DIRECT_TRUST] = underflow_guard(duo, width, of);
  stats[FAST_TRUST] = of.chain * sizes + stats[DIRECT_TRUST];
  stats[SLACK] =
      (400 * of.unit) * (sizes + sd_duo_sum(PLAIN_SUM, duo, duo, width, 0)) + stats[DIRECT_TRUST];
}

static bool is_bounded_by_squares(const sd_metric_spec *spec) {
  return spec->gain == 1 && (spec->direct == DOT_PRODUCT || spec->direct == SQUARED_GAP);
}

// For the metrics that need to know no more of a row than its bias.
INLINE void bound_simply(const sd_measure_job *job, precision of, vec *stats) {
  const sd_metric_spec *spec = job->spec;
  if (spec->direct == POWER_GAP) {
    stats[DIRECT_TRUST] = splat(job->p < LEAST_POWER ? INFINITY : of.tiny_sum);
  } else if (spec->gain == 0.5F) {
    // Rows of zeros are at 1 from the others, as the fast form finds, but at 0 from each other.
    const ivec zero = stats[BIAS] == 0;
    stats[BIAS] = splat(0.5);
    stats[FAST_TRUST] = pick(zero, splat(0.75), splat(of.chain * (0.5 / of.tolerance)));
    stats[DIRECT_TRUST] = only(zero, splat(-1)); // marks them for the direct form
  }
}

static void bound_errors(const sd_measure_job *job, sd_side side, const vec *duo, precision of,
                         vec *stats) {
  const sd_metric_spec *spec = job->spec;
  if (spec->preparation == SHARES_AND_LOGS) {
    const uint32_t width = job->width;
    bound_kl(job, side,
             side == X_SIDE ? sd_duo_sum(DOT_PRODUCT, duo, duo + width, width, 0)
                            : largest_of(duo, width),
             of, stats);
  } else if (spec->preparation == VALUES_AND_LOGS) {
    bound_kl_raft(job, side, duo, of, stats);
  } else if (spec->preparation == HALF_SHARES) {
    stats[BIAS] = sd_duo_sum(MIXTURE_ENTROPY, duo, duo, job->width, 0) / (2.0 * job->width);
    stats[FAST_TRUST] = (stats[BIAS] + 0.5) * (of.chain / (2 * of.tolerance));
  } else if (is_bounded_by_squares(spec)) {
    bound_squares(job, sd_duo_sum(DOT_PRODUCT, duo, duo, job->depth, 0),
                  underflow_guard(duo, job->depth, of), of, stats);
  } else {
    bound_simply(job, of, stats);
  }
}
