// Every metric: a preparation of each row, a step along two rows, and a finish.
#include "distance/measure.h"

const sd_metric_spec sd_metric_specs[] = {
    // |x - y|^2 = |x|^2 + |y|^2 - 2 x.y
    [SD_EUCLIDEAN] = {AS_GIVEN, SQUARED_GAP, 1, ROOT, DOT_PRODUCT, -2},
    [SD_SQEUCLIDEAN] = {AS_GIVEN, SQUARED_GAP, 1, AS_SUMMED, DOT_PRODUCT, -2},
    [SD_CITYBLOCK] = {AS_GIVEN, ABSOLUTE_GAP, 1, AS_SUMMED},
    [SD_CHEBYSHEV] = {AS_GIVEN, LARGEST_GAP, 1, AS_SUMMED},
    [SD_MINKOWSKI] = {AS_GIVEN, POWER_GAP, 1, P_TH_ROOT},
    [SD_CANBERRA] = {AS_GIVEN, RELATIVE_GAP, 1, AS_SUMMED},
    [SD_BRAYCURTIS] = {AS_GIVEN, ABSOLUTE_GAP, 1, OVER_ABSOLUTE_SUM},
    [SD_HAMMING] = {AS_GIVEN, UNEQUAL, 1, OVER_WIDTH},
    [SD_DOT] = {AS_GIVEN, DOT_PRODUCT, 1, AS_SUMMED},

    // Euclidean, after a linear map.
    [SD_SEUCLIDEAN] = {STANDARDISED, SQUARED_GAP, 1, ROOT, DOT_PRODUCT, -2},
    [SD_MAHALANOBIS] = {WHITENED, SQUARED_GAP, 1, ROOT},

    // For unit vectors, |x - y|^2 / 2 = 1 - x.y. Rounding them moves a distance d by at most
    // 3.4e-7 sqrt(d) + 4e-12, which is within 3e-11 + 2e-3 d.
    [SD_COSINE] = {UNIT_LENGTH, SQUARED_GAP, 0.5F, UP_TO_TWO, DOT_PRODUCT, -1, ANY_VALUES, 3e-11F,
                   2e-3F},
    [SD_CORRELATION] = {CENTRED_UNIT_LENGTH, SQUARED_GAP, 0.5F, UP_TO_TWO, DOT_PRODUCT, -1,
                        ANY_VALUES, 3e-11F, 2e-3F},
    [SD_HELLINGER] = {ROOT_SHARES, SQUARED_GAP, 0.5F, ROOT, DOT_PRODUCT, -1, DISTRIBUTION, 2e-6F},
    // The arc over the chord between two points of the unit sphere.
    [SD_HAVERSINE] = {ON_SPHERE, SQUARED_GAP, 0.25F, ARC, NO_STEP, 0, LATITUDES, 2e-6F},

    // sum p (ln p - ln q) = sum p ln p - p . ln q
    [SD_KL] = {SHARES_AND_LOGS, LOG_RATIO, 1, DIVERGENCE, DOT_PRODUCT, -1, DISTRIBUTION, 2e-5F},
    [SD_KL_RAFT] = {VALUES_AND_LOGS, LOG_RATIO, 0.5F, AS_SUMMED, DOT_PRODUCT, -0.5F, NO_NEGATIVES},
    // (sum p ln p + sum q ln q) / 2 - sum m ln m, with m = (p + q) / 2. Gains are per column.
    [SD_JENSENSHANNON] = {HALF_SHARES, MIXTURE_DIVERGENCE, 0.5F, ROOT, MIXTURE_ENTROPY, -1,
                          DISTRIBUTION, 2e-5F},

    // From the bits that each row has set, and those that both have.
    [SD_JACCARD] = {NONZERO_BITS, COMMON_BITS, 1, FROM_BIT_COUNTS},
    [SD_DICE] = {NONZERO_BITS, COMMON_BITS, 1, FROM_BIT_COUNTS},
    [SD_RUSSELLRAO] = {NONZERO_BITS, COMMON_BITS, 1, FROM_BIT_COUNTS},
    [SD_ROGERSTANIMOTO] = {NONZERO_BITS, COMMON_BITS, 1, FROM_BIT_COUNTS},
    [SD_SOKALSNEATH] = {NONZERO_BITS, COMMON_BITS, 1, FROM_BIT_COUNTS},
    [SD_YULE] = {NONZERO_BITS, COMMON_BITS, 1, FROM_BIT_COUNTS},
    [SD_BITHAMMING] = {PACKED_BITS, COMMON_BITS, 1, FROM_BIT_COUNTS},
};
