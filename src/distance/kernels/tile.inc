// SD_EXPANDED_TILES and SD_DIRECT_TILES, for one dtype: from a strip of x and panels of y to sums,
// and from the sums that can be trusted to distances.
#include "core/relaxed.h"
#include "distance/kernels/kernels.h"
#include "distance/kernels/microkernels.h"

#if SD_BITS == 32
#define EACH_TILE_TERM(X)                                                                          \
  EACH_PLAIN_TERM(X)                                                                               \
  EACH_PREPARED_TERM(X)                                                                            \
  EACH_FLOAT32_TERM(X)
#else
#define EACH_TILE_TERM(X)                                                                          \
  EACH_PLAIN_TERM(X)                                                                               \
  EACH_PREPARED_TERM(X)
#endif

EACH_TILE_TERM(DEFINE_MICROKERNEL)

#define SPECIALISE(term)                                                                           \
  static void fused_##term(const sd_tile_operands *operands) {                                     \
    TYPED(sd_relaxed_tile)(term, operands);                                                        \
  }
EACH_FUSED_TERM(SPECIALISE)
#undef SPECIALISE

sd_microkernel *TYPED(sd_microkernel_of)(sd_term term) {
#define ENTRY(term) [term] = (term) == PRODUCT ? TYPED(sd_product_microkernel) : TYPED(tile_##term),
  static sd_microkernel *const plain[TERM_COUNT] = {
    [POWERED_DIFFERENCE] = power_microkernel,
    EACH_TILE_TERM(ENTRY)
  };
#undef ENTRY
#define ENTRY(term) [term] = fused_##term,
  static sd_microkernel *const fused[TERM_COUNT] = { EACH_FUSED_TERM(ENTRY) };
#undef ENTRY
  return fused[term] && sd_has_relaxed_simd ? fused[term] : plain[term];
}

// The sums of a tile, with each row padded to whole panels.
typedef real tile_sums[STRIP_ROWS * MAX_TILE_COLUMNS];

INLINE uint32_t padded_columns(const sd_tile *tile) { return round_up(tile->columns, PANEL_LANES); }

INLINE uint32_t panel_pitch(const sd_metric *metric) {
  return (packed_length(metric, Y_SIDE) + ROW_STATS) * PANEL_LANES;
}

// One of the stats of the strip's first row, or of the first panel's.
INLINE const real *x_stat(const sd_metric *metric, const sd_tile *tile, uint32_t stat) {
  return (const real *)tile->strip + (packed_length(metric, X_SIDE) + stat) * STRIP_ROWS;
}

INLINE const real *y_stat(const sd_metric *metric, const sd_tile *tile, uint32_t stat) {
  return (const real *)tile->panels + (packed_length(metric, Y_SIDE) + stat) * PANEL_LANES;
}

static void sum_tile(const sd_metric *metric, sd_term term, const sd_tile *tile, real *sums) {
  const real *strip = tile->strip;
  sd_tile_operands operands = {
      .x = {strip, strip + 1, strip + 2, strip + 3},
      .x_stride = STRIP_ROWS,
      .rows = tile->rows,
      .panels = tile->panels,
      .panel_count = padded_columns(tile) / PANEL_LANES,
      .panel_pitch = panel_pitch(metric),
      .terms = metric->depth,
      .out = sums,
      .out_pitch = padded_columns(tile),
      .depth = metric->depth,
      .parameter = metric->p,
  };
  TYPED(sd_sum_tile)(TYPED(sd_microkernel_of)(term), &operands, chain_length(term));
}

// Which form a tile's sums have, and so how they are tested.
typedef enum {
  DIRECT_FORM,
  EXPANDED_FORM,
  // Half the squared distance of unit rows. A row of zeros must be at 1 from the others, not at
  // 1/2.
  DIRECT_COSINE_FORM,
} sum_form;

// One row of a tile on its way through the test.
typedef struct {
  vec gain;
  vec x_bias;
  vec x_threshold;
  vec ceiling; // of the sums that are trusted
  vec cap;     // of the values that are written
} row_test;

// Writes a vector of sums times the gain, or NaN where they are not trusted. Gives the lanes that
// are.
INLINE ivec test_vector(sum_form form, bool takes_root, row_test row, const real *sums,
                        const real *y_stats, real *out) {
  const bool expanded = form == EXPANDED_FORM;
  const vec y_threshold =
      load(y_stats + (expanded ? EXPANDED_THRESHOLD : DIRECT_THRESHOLD) * PANEL_LANES);
  vec sum = load(sums) * row.gain;
  if (expanded) sum += row.x_bias + load(y_stats + BIAS * PANEL_LANES);
  if (form == DIRECT_COSINE_FORM) {
    const ivec one_is_zero = row.x_threshold != y_threshold; // as bound_unit_rows marks them
    sum = pick(one_is_zero & ~is_nan(sum), constant(1), sum);
  }
  const vec size = vabs(sum);
  const ivec trusted = opaque((size >= row.x_threshold + y_threshold) & (size < row.ceiling));
  store(out, nan_where(~trusted, takes_root ? vsqrt(sum) : vmin(sum, row.cap)));
  return trusted;
}

// Tests whole panels of sums, and applies a finish that it can. Returns how many are not trusted.
INLINE uint32_t test_sums_as(sum_form form, bool takes_root, const sd_metric *metric,
                             const sd_tile *tile, const real *sums, uint32_t sums_pitch) {
  const sd_finish finish = metric->traits->finish;
  const bool expanded = form == EXPANDED_FORM;
  const uint32_t columns = tile->columns;
  const uint32_t pitch = panel_pitch(metric);
  const real *x_stats = x_stat(metric, tile, 0);
  const real *first_y_stats = y_stat(metric, tile, 0);
  row_test row = {
      .gain = splat((real)(expanded ? metric->expanded_gain : metric->gain)),
      // The arc sine is too steep near the antipode.
      .ceiling = splat(finish == ARC ? (real)0.997 : INFINITY),
      .cap = splat(finish == AT_MOST_TWO ? 2 : INFINITY),
  };
  ivec trusted = splat_int(0);
  for (uint32_t r = 0; r < tile->rows; r++) {
    row.x_bias = splat(x_stats[BIAS * STRIP_ROWS + r]);
    row.x_threshold =
        splat(x_stats[(expanded ? EXPANDED_THRESHOLD : DIRECT_THRESHOLD) * STRIP_ROWS + r]);
    const real *y_stats = first_y_stats;
    real *out = (real *)tile->out + r * tile->pitch;
    const real *at = sums + r * sums_pitch;
    for (const real *end = at + columns; at != end; at += PANEL_LANES) {
      trusted -= test_vector(form, takes_root, row, at, y_stats, out) +
                 test_vector(form, takes_root, row, at + LANES, y_stats + LANES, out + LANES);
      y_stats += pitch;
      out += PANEL_LANES;
    }
  }
  return tile->rows * columns - (uint32_t)sum_lanes(ints_to_reals(trusted));
}

NOINLINE uint32_t test_panels(bool expanded, const sd_metric *metric, const sd_tile *tile,
                              const real *sums, uint32_t pitch) {
  if (is_rooted(metric) && !tile->for_search) {
    return expanded ? test_sums_as(EXPANDED_FORM, true, metric, tile, sums, pitch)
                    : test_sums_as(DIRECT_FORM, true, metric, tile, sums, pitch);
  }
  if (expanded) return test_sums_as(EXPANDED_FORM, false, metric, tile, sums, pitch);
  return metric->traits->finish == AT_MOST_TWO
             ? test_sums_as(DIRECT_COSINE_FORM, false, metric, tile, sums, pitch)
             : test_sums_as(DIRECT_FORM, false, metric, tile, sums, pitch);
}

// The same for any number of columns.
NOINLINE uint32_t test_sums(bool expanded, const sd_metric *metric, const sd_tile *tile,
                            const real *sums) {
  const uint32_t whole = tile->columns / PANEL_LANES * PANEL_LANES;
  sd_tile part = *tile;
  part.columns = whole;
  uint32_t doubtful = test_panels(expanded, metric, &part, sums, padded_columns(tile));
  if (whole == tile->columns) return doubtful;
  ALIGNED real last[STRIP_ROWS][PANEL_LANES];
  part.panels = (const real *)tile->panels + whole / PANEL_LANES * panel_pitch(metric);
  part.columns = part.pitch = PANEL_LANES;
  part.out = last;
  test_panels(expanded, metric, &part, sums + whole, padded_columns(tile));
  for (uint32_t r = 0; r < tile->rows; r++) {
    real *out = (real *)tile->out + r * tile->pitch + whole;
    for (uint32_t j = 0; j < tile->columns - whole; j++) {
      out[j] = last[r][j];
      doubtful += isnan(last[r][j]);
    }
  }
  return doubtful;
}

// Writes a tile's tested sums. Returns whether any is not trusted.
static bool sum_and_test(const sd_metric *metric, const sd_tile *tile, real *sums,
                         uint32_t *direct_turns) {
  enum { DIRECT_TURNS = 24 };
  if (*direct_turns) {
    --*direct_turns;
  } else if (metric->tile_kernel == SD_EXPANDED_TILES) {
    sum_tile(metric, metric->traits->expanded_term, tile, sums);
    const uint32_t doubtful = test_sums(true, metric, tile, sums);
    // One for each row is usual: its distance from itself.
    if (doubtful <= tile->rows) return doubtful > 0;
    // Past this many, measuring them as pairs costs more than the direct form of the whole tile.
    const uint64_t affordable =
        tile->rows * tile->columns * sd_tile_work(metric) / (3 * sd_pair_work(metric));
    if (doubtful <= tile->rows + affordable) return true;
    *direct_turns = DIRECT_TURNS;
  }
  sum_tile(metric, metric->term, tile, sums);
  return test_sums(false, metric, tile, sums) > 0;
}

// Applies a finish that takes a pass of its own. Returns whether any distance is NaN.
NOINLINE bool finish_tile(const sd_metric *metric, const sd_tile *tile, real *sums) {
  ALIGNED tile_sums absolute_sums;
  ALIGNED real x_bits[MAX_TILE_COLUMNS];
  ALIGNED real y_bits[MAX_TILE_COLUMNS];
  const uint32_t padded = padded_columns(tile);
  const bool needs_bits = metric->term == COMMON_BITS;
  if (metric->traits->finish == OVER_ABSOLUTE_SUM)
    sum_tile(metric, ABSOLUTE_SUM, tile, absolute_sums);
  const real *y_bias = y_stat(metric, tile, BIAS);
  for (uint32_t j = 0; needs_bits && j < padded; j += PANEL_LANES, y_bias += panel_pitch(metric))
    copy_bytes(y_bits + j, y_bias, PANEL_ROW_BYTES);
  bool failed = false;
  for (uint32_t r = 0; r < tile->rows; r++) {
    if (needs_bits) fill(x_bits, x_stat(metric, tile, BIAS)[r], padded);
    const sd_sums row = {
        .sums = sums + r * padded,
        .count = tile->columns,
        .absolute_sums = absolute_sums + r * padded,
        .x_bits = x_bits,
        .y_bits = y_bits,
    };
    failed |= finish_sums(metric, &row, (real *)tile->out + r * tile->pitch);
  }
  return failed;
}

static bool measure_tile(const sd_metric *metric, const sd_tile *tile, uint32_t *direct_turns) {
  ALIGNED tile_sums sums;
  if (finishes_in_tile(metric->traits->finish))
    return sum_and_test(metric, tile, sums, direct_turns);
  if (metric->term == COMMON_BITS) {
    sum_tile(metric, COMMON_BITS, tile, sums); // counts need no test
  } else {
    sd_tile in_place = *tile;
    in_place.out = sums;
    in_place.pitch = padded_columns(tile);
    sum_and_test(metric, &in_place, sums, direct_turns);
  }
  return finish_tile(metric, tile, sums);
}
