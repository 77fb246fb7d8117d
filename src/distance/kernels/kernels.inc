// The kernels of one dtype. Each group of files builds on those before it.
#include "distance/kernels/finish.inc"
#include "distance/kernels/powers.inc"

#include "distance/kernels/domains.inc"
#include "distance/kernels/sum_pairs.inc"
#include "distance/kernels/tile.inc"

#include "distance/kernels/cosine_pairs.inc"
#include "distance/kernels/narrow_pairs.inc"

static bool measure_pairs(const sd_metric *metric, sd_pairs pairs, void *out, void *scratch) {
  switch (metric->pair_kernel) {
  case SD_COSINE_PAIRS: return cosine_pairs(metric, pairs, out);
  case SD_CENTRED_PAIRS: return centred_pairs(metric, pairs, out, scratch);
  default: return sum_pairs(metric, pairs, out);
  }
}

const sd_distance_kernels TYPED(sd_distance_kernels) = {
    .tile = measure_tile,
    .pairs = measure_pairs,
    .narrow_pairs = narrow_pairs,
    .finish = finish_sums,
    .finish_raw = finish_raw_sums,
    .are_equal = are_equal,
    .check_rows = check_rows,
};
