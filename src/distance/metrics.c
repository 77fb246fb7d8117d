// Every metric. docs/internals/distances.md says how to add one.
#include "distance/metric.h"

// |x - y|^2 = |x|^2 + |y|^2 - 2 x.y
#define SQUARED_DISTANCE .term = SQUARED_DIFFERENCE, .expanded_term = PRODUCT, .expanded_gain = -2
// For rows of unit length, |x - y|^2 / 2 = 1 - x.y
#define HALF_SQUARED_DISTANCE                                                                      \
  .term = SQUARED_DIFFERENCE, .gain = 0.5F, .expanded_term = PRODUCT, .expanded_gain = -1
// Rounding unit rows moves their distance d by at most 3.4e-7 sqrt(d) + 4e-12 < 3e-11 + 2e-3 d.
#define COSINE_DISTANCE                                                                            \
  HALF_SQUARED_DISTANCE, .finish = AT_MOST_TWO, .tile_absolute_error = 3e-11F,                     \
      .tile_relative_error = 2e-3F
#define RATIO_OF_COUNTS .preparation = NONZERO_BITS, .term = COMMON_BITS, .finish = COUNT_RATIO

const sd_metric_traits sd_metrics[] = {
    [SD_EUCLIDEAN] = {SQUARED_DISTANCE, .finish = ROOT, .geometry = SD_GEOMETRY_EUCLIDEAN},
    [SD_SQEUCLIDEAN] = {SQUARED_DISTANCE, .geometry = SD_GEOMETRY_EUCLIDEAN},
    [SD_CITYBLOCK] = {.term = ABSOLUTE_DIFFERENCE},
    [SD_CHEBYSHEV] = {.term = LARGEST_DIFFERENCE},
    [SD_MINKOWSKI] = {.term = POWERED_DIFFERENCE, .finish = P_TH_ROOT},
    [SD_CANBERRA] = {.term = RELATIVE_DIFFERENCE},
    [SD_BRAYCURTIS] = {.term = ABSOLUTE_DIFFERENCE, .finish = OVER_ABSOLUTE_SUM},
    [SD_HAMMING] = {.term = UNEQUAL, .finish = OVER_WIDTH},
    [SD_SEUCLIDEAN] = {.preparation = STANDARDISED, SQUARED_DISTANCE, .finish = ROOT},
    [SD_MAHALANOBIS] = {.preparation = WHITENED, .term = SQUARED_DIFFERENCE, .finish = ROOT},

    [SD_COSINE] = {.preparation = UNIT_LENGTH, COSINE_DISTANCE, .geometry = SD_GEOMETRY_ANGULAR},
    [SD_CORRELATION] = {.preparation = CENTRED_UNIT_LENGTH, COSINE_DISTANCE},
    [SD_DOT] = {.term = PRODUCT,
                .geometry = SD_GEOMETRY_INNER_PRODUCT,
                .larger_is_nearer = true,
                .may_be_negative = true},

    [SD_JACCARD] = {RATIO_OF_COUNTS, .numerator = {.one = 1}, .denominator = {.both = 1, .one = 1}},
    [SD_DICE] = {RATIO_OF_COUNTS, .numerator = {.one = 1}, .denominator = {.both = 2, .one = 1}},
    [SD_RUSSELLRAO] = {RATIO_OF_COUNTS, .numerator = {.one = 1, .neither = 1},
                       .denominator = {.both = 1, .one = 1, .neither = 1}},
    [SD_ROGERSTANIMOTO] = {RATIO_OF_COUNTS, .numerator = {.one = 2},
                           .denominator = {.both = 1, .one = 2, .neither = 1}},
    [SD_SOKALSNEATH] = {RATIO_OF_COUNTS, .numerator = {.one = 2},
                        .denominator = {.both = 1, .one = 2}},
    [SD_YULE] = {.preparation = NONZERO_BITS, .term = COMMON_BITS, .finish = YULE_RATIO},
    [SD_BITHAMMING] = {.preparation = PACKED_BITS, .term = DIFFERING_BITS},

    // The absolute error is that of a unit sphere.
    [SD_HAVERSINE] = {.preparation = ON_SPHERE,
                      .term = SQUARED_DIFFERENCE,
                      .gain = 0.25F,
                      .finish = ARC,
                      .tile_absolute_error = 1e-13F},

    // sum p (ln p - ln q) = sum p ln p - p . ln q
    [SD_KL] = {.preparation = SHARES_AND_LOGS,
               .term = LOG_RATIO,
               .finish = DIVERGENCE,
               .expanded_term = PRODUCT,
               .expanded_gain = -1,
               .tile_absolute_error = 2e-5F,
               .asymmetric = true},
    [SD_KL_RAFT] = {.preparation = VALUES_AND_LOGS,
                    .term = LOG_RATIO,
                    .gain = 0.5F,
                    .expanded_term = PRODUCT,
                    .expanded_gain = -0.5F,
                    .asymmetric = true,
                    .may_be_negative = true},
    // The square is (sum p ln p + sum q ln q) / 2 - sum m ln m, with m = (p + q) / 2.
    [SD_JENSENSHANNON] = {.preparation = SCALED_SHARES,
                          .term = MIXTURE_DIVERGENCE,
                          .gain = 0.5F,
                          .finish = ROOT,
                          .expanded_term = MIXTURE_ENTROPY,
                          .expanded_gain = -1,
                          .tile_absolute_error = 2e-5F},
    [SD_HELLINGER] = {.preparation = ROOT_SHARES,
                      HALF_SQUARED_DISTANCE,
                      .finish = ROOT,
                      .tile_absolute_error = 2e-6F},
};
