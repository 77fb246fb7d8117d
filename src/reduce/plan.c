// Planning a reduction: its accumulators, their slots, and its driver.
#include "reduce/fold.h"

// Whether a weighted result depends on how many values count, and not just on their weights' sum.
static bool counts_weighed(const sd_fold_job *fold) {
  bool counts = fold->skip_nan;
  for (uint32_t i = 0; i < fold->output_count; i++) {
    counts |= fold->outputs[i].reducer == SD_SUM && fold->outputs[i].of_nothing != 0;
  }
  return counts;
}

static sd_family family_of(const sd_fold_job *fold, sd_reducer reducer) {
  switch (reducer) {
  case SD_SUM:
  case SD_MEAN:
    if (fold->weights && !fold->multiply)
      return counts_weighed(fold) ? PRESENT_WEIGHTED_SUM : WEIGHTED_SUM;
    return fold->skip_nan ? PRESENT_SUM : SUM;
  case SD_VAR:
  case SD_STD: return fold->skip_nan ? PRESENT_MOMENTS : MOMENTS;
  case SD_MAX:
  case SD_MIN: return EXTREME;
  case SD_ARGMAX:
  case SD_ARGMIN: return ARG_EXTREME;
  case SD_PROD:
    if (fold->complex) return COMPLEX_PRODUCT;
    return fold->skip_nan || fold->guards_products ? PRODUCT : QUICK_PRODUCT;
  case SD_COUNT: return fold->skip_nan ? PRESENT_SUM : ROWS;
  default: return EXP_SUM;
  }
}

static uint8_t accumulator_for(sd_fold_job *fold, sd_family family, bool negate) {
  uint32_t i = 0;
  for (; i < fold->accumulator_count; i++) {
    const sd_accumulator have = fold->accumulators[i];
    // Every accumulator counts rows.
    if (family == ROWS || (have.family == family && have.negate == negate)) return (uint8_t)i;
  }
  fold->accumulators[fold->accumulator_count++] =
      (sd_accumulator){family, negate, fold->skip_nan, fold->arithmetic == SD_FLOAT64};
  fold->needs_values |= family != ROWS;
  fold->checks_factors |= family == QUICK_PRODUCT && (fold->values->dtype == SD_FLOAT64 ||
                                                      fold->values->next || fold->weights);
  fold->needs_positions |= family == ARG_EXTREME;
  return (uint8_t)i;
}

static void choose_accumulators(sd_fold_job *fold, bool counts) {
  for (uint32_t i = 0; i < fold->output_count; i++) {
    sd_output *output = &fold->outputs[i];
    if ((output->reducer == SD_COUNT) != counts) continue;
    const sd_family family = family_of(fold, output->reducer);
    output->counter = output->accumulator =
        accumulator_for(fold, family, output->reducer == SD_MIN || output->reducer == SD_ARGMIN);
    const bool counts_itself =
        is_weighted(family) || family == PRESENT_MOMENTS || family == ARG_EXTREME;
    if (fold->skip_nan && !counts_itself)
      output->counter = accumulator_for(fold, PRESENT_SUM, false);
  }
}

// The moments and two more of its members are enough for STATISTICS to pay.
static void choose_statistics(sd_fold_job *fold) {
  uint32_t wanted = 0;
  for (uint32_t i = 0; i < fold->output_count; i++) {
    const sd_reducer reducer = fold->outputs[i].reducer;
    wanted |= 1U << (reducer == SD_MEAN ? SD_SUM : (reducer == SD_STD ? SD_VAR : reducer));
  }
  const int others = __builtin_popcount(wanted & (1U << SD_SUM | 1U << SD_MAX | 1U << SD_MIN));
  fold->statistics = wanted >> SD_VAR & 1 && others >= 2 && !fold->skip_nan;
  if (!fold->statistics) return;
  accumulator_for(fold, MOMENTS, false);
  accumulator_for(fold, SUM, false);
  accumulator_for(fold, EXTREME, false);
  accumulator_for(fold, EXTREME, true);
}

void sd_cut_columns(sd_fold_job *fold, uint32_t most) {
  const uint32_t even = ceil_div(fold->width, ceil_div(fold->width, most));
  fold->tile = fold->width <= most ? fold->width : min32(most, round_up(even, WIDE));
  fold->tiles = ceil_div(fold->width, fold->tile);
  // Gathered rows are touched ahead of their use, and must still be in the cache by then.
  const uint32_t bytes = fold->order ? BLOCK_BYTES / 2 : BLOCK_BYTES;
  fold->block_rows =
      !fold->needs_values
          ? MAX_BLOCK_ROWS
          : clamp32(bytes / (fold->tile * dtype_bytes(fold->arithmetic)), 4, MAX_BLOCK_ROWS);
}

// Weighted sums need no sum of their weights, and so can be plain sums of products.
static bool only_sums_weighed(const sd_fold_job *fold) {
  bool sums = fold->weights && !fold->multiply && !fold->rescue && !counts_weighed(fold);
  for (uint32_t i = 0; i < fold->output_count; i++) sums &= fold->outputs[i].reducer != SD_MEAN;
  return sums;
}

void sd_plan_fold(sd_job *job) {
  sd_fold_job *fold = (sd_fold_job *)job;
  if (only_sums_weighed(fold)) fold->multiply = fold->zero_leaves_out = true;
  choose_statistics(fold);
  choose_accumulators(fold, false);
  choose_accumulators(fold, true);
  sd_cut_columns(fold, MAX_TILE_BYTES / dtype_bytes(fold->arithmetic));
  fold->direct = !fold->rescue && !fold->keeps_finite && !fold->centre &&
                 (!fold->weights || fold->multiply || !counts_weighed(fold));
  for (uint32_t i = 0; i < fold->output_count; i++) {
    const sd_reducer reducer = fold->outputs[i].reducer;
    // Float32 cannot hold every position.
    const bool too_many = fold->arithmetic == SD_FLOAT32 &&
                          fold->outer * fold->rows > (uint64_t)fold->kept_outer << 24;
    if (reducer == SD_PROD ? family_of(fold, reducer) != QUICK_PRODUCT
                           : (reducer == SD_ARGMAX || reducer == SD_ARGMIN) && too_many)
      fold->direct = false;
  }
  (is_unordered(fold) ? sd_plan_unordered : sd_plan_ordered)(fold);
}

void sd_plan_quantiles(sd_job *job, double longest) {
  sd_fold_job *fold = (sd_fold_job *)job;
  fold->needs_values = true;
  if (!fold->offsets) fold->end = (uint64_t)longest;
  sd_cut_columns(fold, longest > 1 << 20
                           ? 2
                           : (longest > NETWORK_ROWS || fold->reduced_axes ? QUANTILE_COLUMNS
                                                                           : NETWORK_COLUMNS));
  fold->task_rows = (STEP_ELEMENTS / 16) / fold->tile;
  // A segment is not split, so more tasks than segments would only be empty.
  const uint64_t places = place_count(fold);
  if (!fold->offsets) fold->task_rows = max64(fold->task_rows, fold->end + 1);
  fold->row_tasks = ceil_div(places, fold->task_rows);
  job->scratch_bytes =
      QUANTILE_STATE_BYTES + (uint64_t)longest * fold->tile * dtype_bytes(fold->arithmetic);
  sd_job_add_phase(job,
                   fold->arithmetic == SD_FLOAT32 ? sd_quantile_step_f32 : sd_quantile_step_f64,
                   fold->row_tasks * fold->tiles, places * fold->width / (STEP_ELEMENTS / 16));
}

sd_cursor sd_cursor_at(const sd_fold_job *fold, uint64_t place) {
  const uint64_t span = fold->end - fold->begin;
  const uint32_t outer = (uint32_t)(place / (span + fold->segments));
  const uint64_t origin = outer * (span + fold->segments);
  if (!fold->offsets) return (sd_cursor){outer, 0, outer * span, origin};
  uint32_t low = 0;
  for (uint32_t high = fold->segments; low + 1 < high;) {
    const uint32_t middle = low + (high - low) / 2;
    *(origin + (uint32_t)fold->offsets[middle] - fold->begin + middle <= place ? &low : &high) =
        middle;
  }
  const uint32_t row = (uint32_t)fold->offsets[low];
  return (sd_cursor){outer * fold->segments + low, low, outer * fold->rows + row,
                     origin + row - fold->begin + low};
}

void sd_carve_slots(const sd_fold_job *fold, sd_arena *arena, sd_slots *slots, uint32_t columns,
                    uint64_t longest, uint64_t rows, void *partials) {
  // Planes that lie a power of two apart would compete for a few sets of the cache.
  enum { PLANE_GAP = 16 };
  const uint64_t count = fold->window;
  const uint32_t size = dtype_bytes(fold->arithmetic);
  sd_slots carved = {0};
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    const sd_accumulator of = fold->accumulators[i];
    const sd_family folded_as = fold->statistics && i < STATISTICS_MEMBERS ? STATISTICS : of.family;
    if (i > 0 && folded_as == STATISTICS) {
      if (slots)
        carved.partials =
            (char *)carved.partials + plane_count(carved.of.family) * carved.plane_pitch * size;
    } else {
      const uint32_t planes = plane_count(folded_as);
      carved.slot_pitch = is_unordered(fold) ? planes * columns : columns;
      carved.plane_pitch = is_unordered(fold) ? columns : fold->window * columns + PLANE_GAP;
      const uint64_t values =
          is_unordered(fold) ? count * carved.slot_pitch : planes * carved.plane_pitch;
      carved.partials = partials ? partials : sd_carve(arena, values * size);
      carved.held = sd_carve(arena, count * sizeof(uint32_t));
    }
    const uint32_t first_piece =
        first_piece_rows(of.family == EXTREME ? EXTREME : folded_as, fold->arithmetic);
    // For scatter_to_totals, if there are rows enough to pay for a total each.
    carved.in_order = folded_as == SUM && size == 4 && columns == 1 && fold->ids.source &&
                      rows >= 32 * count && rows > PIECE;
    const uint64_t totals =
        carved.in_order
            ? count
            : (longest > first_piece ? clamp32(rows / first_piece, 1, fold->window) : 0);
    carved.of = of;
    carved.skips_rows = !isnan(fold->ids.ignored);
    carved.folded_as = folded_as;
    carved.width = columns;
    carved.head_start = head_start(folded_as, fold->arithmetic);
    carved.keeps_records = fold->output_count == 1 && of.family == EXTREME && !fold->skip_nan &&
                           columns == 1 && rows >= LONG_PIECE * count;
    carved.total_of = totals && !carved.in_order ? sd_carve(arena, count * sizeof(uint32_t)) : NULL;
    carved.totals = sd_carve(arena, totals * (1 + total_planes(of) * columns) * sizeof(double));
    if (slots) slots[i] = carved;
  }
}
