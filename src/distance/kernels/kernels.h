// The kernels that this folder gives to the rest of the family.
#ifndef SD_DISTANCE_KERNELS_H
#define SD_DISTANCE_KERNELS_H

#include "distance/pairs.h"
#include "distance/terms.h"
#include "distance/tiles.h"

// How many vectors of a pair are summed before they join a compensated sum.
enum { PAIR_CHAIN_VECTORS = 32 };

// x[i] against y[i], for up to MAX_PAIRS pairs.
typedef struct {
  const void *const *x;
  const void *const *y;
  uint32_t count;
} sd_pairs;

// The sums of some pairs, with what their finish needs. Each array can be read in whole vectors.
typedef struct {
  void *sums; // times the gain
  uint32_t count;
  const void *absolute_sums; // for OVER_ABSOLUTE_SUM
  const void *x_bits;        // how many each row has set, beside COMMON_BITS
  const void *y_bits;
  bool cannot_underflow; // the rows are known to have no tiny values
} sd_sums;

typedef struct {
  uint32_t fault;    // an sd_distance_fault, or 0
  uint32_t position; // of the element
} sd_domain_fault;

// The kernels of one dtype.
struct sd_distance_kernels {
  // As sd_tile_distances.
  bool (*tile)(const sd_metric *metric, const sd_tile *tile, uint32_t *direct_turns);
  // The pair kernels that work in the dtype. They write NaN for what only float64 can get right,
  // and return whether they did.
  bool (*pairs)(const sd_metric *metric, sd_pairs pairs, void *out, void *scratch);
  // Likewise, for a multiple of four pairs.
  bool (*narrow_pairs)(const sd_metric *metric, const sd_dense_pairs *pairs, void *out);
  // Applies the metric's finish. Returns whether any distance is NaN, as it is where the finish
  // overflows.
  bool (*finish)(const sd_metric *metric, const sd_sums *sums, void *out);
  // The same for sums over stored rows, which it overwrites: it applies the gain too, and gives NaN
  // for a sum that has overflowed, or may have lost terms to underflow.
  bool (*finish_raw)(const sd_metric *metric, const sd_sums *sums, void *out);
  // Whether two rows are finite and equal.
  bool (*are_equal)(const void *x, const void *y, uint32_t width);
  // The first element of `count` dense rows that is outside the metric's domain.
  sd_domain_fault (*check_rows)(const sd_metric *metric, const void *rows, uint32_t count);
};

extern const sd_distance_kernels sd_distance_kernels_f32, sd_distance_kernels_f64;

INLINE bool sums_stored_rows(const sd_metric *metric) {
  return metric->pair_kernel == SD_SUM_PAIRS || metric->pair_kernel == SD_NARROW_PAIRS;
}

// Whether a tile applies this finish as it tests its sums. The others take a pass of their own.
INLINE bool finishes_in_tile(sd_finish finish) {
  return finish == AS_SUMMED || finish == ROOT || finish == AT_MOST_TWO;
}

// ---- bits.c ----

void sd_bit_pairs(const sd_metric *metric, sd_pairs pairs, void *out);
// Bits 32 * word to 32 * word + 31 of a row; those past its end are 0.
uint32_t sd_word_of_bits(const sd_metric *metric, const void *row, uint32_t word);

// ---- sphere.c ----

void sd_sphere_pairs(const sd_metric *metric, sd_pairs pairs, void *out);
// Writes out[rows.count][3], the rows' points on the unit sphere.
void sd_to_sphere(const sd_metric *metric, sd_row_range rows, double *out);

#endif
