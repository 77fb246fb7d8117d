// The planner. It turns a request into passes, and chooses the arithmetic, accumulators, driver and
// kernels of each. No choice depends on the number of threads, so neither do the results' bits.
#include "core/simd.h"
#include "core/tuning.h"
#include "reduce/drivers/drivers.h"
#include "reduce/producer.h"
#include "segdist/index.h"

_Static_assert(sizeof(sd_fold) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");
_Static_assert(SD_MAX_OUTPUTS < 32 && SD_REDUCER_COUNT < 32, "sets of them are a bit for each");

const sd_reducer_traits *sd_reducer_traits_of(sd_reducer reducer) {
  return &reducer_row(reducer)->traits;
}

const sd_fold_choice *sd_fold_choice_of(const sd_job *job) {
  static sd_fold_choice choice;
  const sd_fold *fold = (const sd_fold *)job;
  choice = (sd_fold_choice){fold->pass,       fold->driver, fold->kernel,
                            fold->arithmetic, fold->tile,   fold->block_rows};
  return &choice;
}

static bool is_float32(const sd_fold_request *request) { return request->dtype == SD_FLOAT32; }
static bool weighs(const sd_fold_request *request) {
  return request->weights.repeat && !request->weights_multiply;
}
static bool multiplies(const sd_fold_request *request) {
  return request->weights.repeat && request->weights_multiply;
}
// Whether the values that are folded are results of arithmetic, and so are rounded.
static bool computes(const sd_fold_request *request) {
  return multiplies(request) || request->producer;
}

// ---- Access: streamed, in place or sorted ----

uint32_t sd_fold_access(const sd_fold_outline *outline) {
  bool selects = false, needs_row_numbers = outline->has_factors;
  uint32_t fields = 0;
  for (uint32_t left = outline->reducers; left; left &= left - 1) {
    const sd_reducer_row *reducer = reducer_row(__builtin_ctz(left));
    selects |= reducer->traits.gives == SD_GIVES_QUANTILE;
    needs_row_numbers |= reducer->traits.gives == SD_GIVES_POSITION;
    fields = max32(fields, sd_kernels_f64[reducer->type].traits.fields);
  }
  const uint32_t sorted = outline->has_ids ? SD_SORT | (needs_row_numbers ? SD_NUMBER_ROWS : 0) : 0;
  if (outline->gathers) return sorted | SD_CONVERT;
  if (selects) return sorted;
  const double row_bytes = outline->width * (outline->dtype == SD_FLOAT32 ? 4.0 : 8.0);
  const double field_bytes = row_bytes * outline->segments;
  const double value_bytes = outline->rows * outline->width * dtype_bytes(outline->dtype);
  // Scattering keeps a state for every segment, which can take more memory than copying the values.
  const bool outweighs = sorted && fields > 2 && fields * field_bytes > value_bytes;
  if (outline->can_stream && !outweighs) return SD_STREAM;
  // Rows of a cache line or more are faster gathered in order than scattered beyond the cache.
  const bool misses = row_bytes >= 64 && field_bytes > NEAR_BYTES;
  return misses && !outline->has_outer_axes && !outline->concatenated ? sorted : 0;
}

// ---- Accumulators ----

static sd_type type_for(const sd_fold *fold, const sd_reducer_row *reducer) {
  const sd_fold_request *request = &fold->request;
  if (fold->pass == SD_EXTENDED_RETRY) return reducer->extended_type;
  if (request->weights.repeat && !fold->multiplies && reducer->weighted_type)
    return reducer->weighted_type;
  if (request->complex && reducer->complex_type) return reducer->complex_type;
  if ((request->skip_nan || fold->masks_values) && reducer->nan_type) return reducer->nan_type;
  return reducer->type;
}

// Whether a weighted output depends on how many values count, and not only on their weight.
static bool needs_weighted_count(const sd_fold *fold, const sd_planned_output *planned) {
  return fold->request.skip_nan || fold->sink ||
         (!planned->reducer->averages && planned->output->of_nothing != 0);
}

// The type that counts the values that an output keeps, or none if the number of rows will do.
static sd_type counter_for(const sd_fold *fold, const sd_planned_output *planned) {
  const bool weighted =
      fold->request.weights.repeat && !fold->multiplies && planned->reducer->weighted_type;
  if (weighted && needs_weighted_count(fold, planned)) return WEIGHTED_TALLY;
  if (fold->masks_values) return weighted ? WEIGHTED_TALLY : TALLY;
  if (!fold->request.skip_nan) return NO_TYPE;
  return sd_kernels_f64[planned->type].traits.count_field ? planned->type : NAN_SUM;
}

// Whether the feed multiplies the values by their weights, or gives the kernels both.
static bool multiplies_in_feed(const sd_fold *fold) {
  if (!fold->request.weights.repeat || fold->pass == SD_EXTENDED_RETRY) return false;
  bool plain_sums = true, exact_products = false;
  for (const sd_planned_output *each = fold->outputs; each < fold->outputs + fold->output_count;
       each++) {
    plain_sums &= !each->reducer->averages && !needs_weighted_count(fold, each);
    exact_products |= each->reducer->cancels && !is_float32(&fold->request);
  }
  return multiplies(&fold->request) ? !exact_products : plain_sums;
}

static uint64_t mean_length(const sd_fold *fold) {
  return (fold->request.reduced_axes ? fold->rows : fold->end - fold->begin) /
         fold->request.segments;
}

static bool needs_float64(const sd_fold *fold, const sd_planned_output *planned) {
  const sd_fold_request *request = &fold->request;
  const sd_result_kind gives = planned->reducer->traits.gives;
  if (planned->type && !sd_kernels_f32[planned->type].fold[SD_GENERAL_KERNEL]) return true;
  if (computes(request)) {
    // Float32 picks the right product if it holds the weights exactly: each product is then rounded
    // once, which keeps their order.
    if (gives == SD_GIVES_ELEMENT && request->weights.source &&
        !fits_float32(request->weights.source))
      return true;
    return !is_float32(request) || gives == SD_GIVES_POSITION || gives == SD_GIVES_QUANTILE ||
           planned->reducer->cancels;
  }
  // Scattering one column uses one lane, so float64 is as fast, and its moments flush less often.
  if (planned->reducer->cancels && request->ids && request->width == 1 &&
      mean_length(fold) >= 3 * SD_FIRST_BLOCK / 4)
    return true;
  // Float32 also holds small integers that are only picked or counted.
  const bool exact = gives == SD_GIVES_QUANTILE || planned->output->dtype != SD_FLOAT64;
  return !is_float32(request) &&
         !(dtype_bytes(request->dtype) <= 2 && fits_float32(request->values) && exact);
}

sd_accumulator sd_accumulator_of(sd_type type, sd_dtype arithmetic, bool reversed) {
  const sd_kernels *kernels = &(arithmetic == SD_FLOAT32 ? sd_kernels_f32 : sd_kernels_f64)[type];
  const sd_type total_type = kernels->traits.total_type;
  return (sd_accumulator){.type = type,
                          .arithmetic = arithmetic,
                          .kernels = kernels,
                          .total = &sd_kernels_f64[total_type ? total_type : type],
                          .reversed = reversed};
}

// The number of the accumulator, which is added if there is none like it.
static uint32_t accumulator_for(sd_fold *fold, sd_type type, bool reversed) {
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    if (fold->accumulators[i].type == type && fold->accumulators[i].reversed == reversed) return i;
  }
  sd_accumulator *added = &fold->accumulators[fold->accumulator_count];
  *added = sd_accumulator_of(type, fold->arithmetic, reversed);
  added->skip_nan = fold->request.skip_nan;
  added->multiplies = multiplies(&fold->request);
  const sd_traits *traits = &added->kernels->traits;
  fold->needs_values |= traits->fields > 0;
  fold->needs_dense |= traits->fields && !added->kernels->fold[SD_WIDE_KERNEL];
  fold->needs_weights |= traits->takes_weights;
  fold->needs_positions |= traits->position_field > 0;
  fold->checks_sizes |= traits->needs_moderate_inputs;
  return fold->accumulator_count++;
}

static void choose_accumulators(sd_fold *fold) {
  for (sd_planned_output *each = fold->outputs; each < fold->outputs + fold->output_count; each++) {
    const bool reversed = each->reducer->reversed;
    const sd_type counter = counter_for(fold, each);
    // A type with no fields reads only the number of rows, which any accumulator has.
    if (sd_kernels_f64[each->type].traits.fields)
      each->accumulator = accumulator_for(fold, each->type, reversed);
    each->counter = counter
                        ? (int32_t)accumulator_for(fold, counter, counter == each->type && reversed)
                        : NO_COUNTER;
  }
  if (!fold->accumulator_count) accumulator_for(fold, fold->outputs->type, false);
}

// ---- Blocks and kernels ----

static void cut_columns(sd_fold *fold, uint32_t most) {
  const sd_fold_request *request = &fold->request;
  if (request->order && (request->weights.repeat || request->mask.repeat))
    most = min32(most, FACTOR_CHUNK);
  const uint32_t even = ceil_div(request->width, ceil_div(request->width, most));
  const uint32_t tile = fold->tile =
      request->width <= most ? request->width : min32(most, round_up(even, SD_WIDE_COLUMNS));
  fold->tiles = ceil_div(request->width, tile);
  // Gathered rows are prefetched, and must still be in the cache when they are used.
  const uint32_t bytes = request->order ? BLOCK_BYTES / 2 : BLOCK_BYTES;
  fold->block_rows = fold->needs_values
                         ? clamp32(bytes / (tile * fold->real_bytes), 2, MAX_BLOCK_ROWS)
                         : MAX_BLOCK_ROWS;
}

static bool lies_in_main_memory(const sd_fold *fold) {
  const sd_source *values = fold->request.values;
  return !(fold->request.producer && fold->request.producer->values) &&
         sd_in_place(values, fold->arithmetic) && values->length * fold->real_bytes >= CACHED_BYTES;
}

// Whether blocks need nothing but their values, in memory order.
static bool reads_plainly(const sd_fold *fold) {
  const sd_fold_request *request = &fold->request;
  return !request->order && !request->weights.repeat && !request->mask.repeat &&
         !fold->needs_dense && !fold->needs_positions;
}

// The longest segments that can go straight to results, or 0.
static uint32_t most_fused_rows(const sd_fold *fold) {
  const sd_fold_request *request = &fold->request;
  const sd_kernels *kernels = fold->accumulators->kernels;
  if (fold->driver != SD_ORDERED_DRIVER || !has_single_output(fold) ||
      fold->outputs->output->reports_empty)
    return 0;
  if (fold->width == 1)
    return kernels->short_axis && !request->offsets && !request->mask.repeat && fold->rows
               ? SD_SHORT_AXIS_ROWS
               : 0;
  if (!kernels->fused || fold->width * fold->real_bytes < 16) return 0;
  // The fused kernel has one chain for each column, which is too few for a long run of narrow rows.
  return min32(fold->width < SD_WIDE_COLUMNS ? SD_SUMMATION_BLOCK
                                             : summation_block(&kernels->traits),
               fold->block_rows);
}

// The first kernel that suits the shape, of those that the type has.
static sd_fold_kernel choose_kernel(const sd_fold *fold, const sd_traits *traits) {
  const uint64_t length = mean_length(fold);
  const bool by_id = fold->request.ids;
  const bool fused = fold->fused_rows && length <= fold->fused_rows;
  const bool ordered_column = fold->width == 1 && fold->driver == SD_ORDERED_DRIVER;
  const uint32_t longest_medium = inner_block_rows(traits, 16 / fold->real_bytes, 1);
  const struct {
    sd_fold_kernel kernel;
    bool suits;
  } choices[] = {
      {SD_SCATTER_TOTALS_KERNEL, by_id && fold->width == 1 && length >= SD_TOTALS_ROWS},
      {SD_SCATTER_KERNEL, by_id},
      {SD_SHORT_AXIS_KERNEL, fused && fold->width == 1},
      {SD_FUSED_KERNEL, fused},
      {SD_INTERLEAVED_KERNEL, fold->streams && length > fold->block_rows},
      {SD_WIDE_KERNEL, !by_id && fold->tile >= SD_WIDE_COLUMNS},
      {SD_MEDIUM_KERNEL, ordered_column && length >= SD_MEDIUM_ROWS && length <= longest_medium},
      {SD_LANE_PER_SEGMENT_KERNEL, ordered_column && length <= SD_LANE_ROWS},
      {SD_NARROW_KERNEL, !by_id && fold->tile < SD_WIDE_COLUMNS && length >= SD_SHORT_ROWS},
  };
  for (uint32_t i = 0; i < sizeof choices / sizeof *choices && !fold->masks_values; i++) {
    if (choices[i].suits && traits->kernels >> choices[i].kernel & 1) return choices[i].kernel;
  }
  return SD_GENERAL_KERNEL;
}

// The CPU prefetches only reads that go in address order. For other kernels the feed prefetches.
static void choose_prefetch(sd_fold *fold) {
  const uint32_t row_bytes = fold->tile * fold->real_bytes;
  const bool by_pointers = fold->fused_rows || fold->tile >= SD_WIDE_COLUMNS;
  const bool single_field = fold->accumulators->kernels->traits.fields == 1;
  if (!lies_in_main_memory(fold)) return;
  if (fold->request.order) {
    fold->prefetches = by_pointers;
  } else if (fold->driver == SD_ORDERED_DRIVER) {
    // After very short segments of long rows, finishing would hold up the reads.
    fold->in_sequence =
        single_field && by_pointers && (row_bytes <= SHORT_ROW_BYTES || mean_length(fold) >= 6);
    fold->prefetches = !fold->in_sequence && fold->tiles == 1 && row_bytes >= 64;
  }
}

static void plan_accumulation(sd_fold *fold) {
  const sd_fold_request *request = &fold->request;
  const bool ordered = !request->ids && !request->reduced_axes;
  fold->driver = ordered ? SD_ORDERED_DRIVER : SD_UNORDERED_DRIVER;
  choose_accumulators(fold);
  fold->needs_dense |= fold->masks_values || fold->checks_sizes;
  // Reading a row in parts is slower, but larger states would leave the cache.
  const bool single_field =
      fold->accumulator_count == 1 && fold->accumulators->kernels->traits.fields == 1;
  cut_columns(fold, (single_field ? MAX_TILE_BYTES : MAX_TILE_BYTES / 2) / fold->real_bytes);
  // Float32 cannot hold a given centre, nor every count or position.
  fold->direct = !request->centre;
  for (uint32_t i = 0; i < fold->output_count && fold->arithmetic == SD_FLOAT32; i++)
    fold->direct &= fold->outputs[i].output->dtype != SD_INT32 ||
                    fold->outer * fold->rows <= (uint64_t)fold->kept_outer << 24;
  const sd_traits *first = &fold->accumulators->kernels->traits;
  const uint32_t row_bytes = fold->tile * fold->real_bytes;
  if (ordered && first->streams && fold->accumulator_count == 1 && reads_plainly(fold)) {
    const bool uncached = lies_in_main_memory(fold);
    if (uncached && tile_columns(fold, fold->tiles - 1) >= SD_WIDE_COLUMNS)
      fold->streams = first->streams;
    // Longer blocks: the CPU's prefetcher takes a microsecond to regain speed after each one.
    if (fold->tiles == 1)
      fold->block_rows = min32((uncached ? 4 : 1) * BLOCK_BYTES / row_bytes,
                               row_bytes < 16 ? MAX_STEP_ROWS : MAX_POINTERS);
  }
  fold->fused_rows = most_fused_rows(fold);
  for (uint32_t i = 0; i < fold->accumulator_count; i++)
    fold->accumulators[i].kernel = choose_kernel(fold, &fold->accumulators[i].kernels->traits);
  fold->kernel = fold->accumulators->kernel;
  choose_prefetch(fold);
  (ordered ? sd_plan_ordered : sd_plan_unordered)(fold);
}

static void plan_selection(sd_fold *fold) {
  const sd_fold_request *request = &fold->request;
  // The driver sees the rows of all the reduced axes as one segment.
  if (!request->offsets) fold->end = fold->outer / fold->kept_outer * fold->rows;
  const uint32_t longest = request->offsets
                               ? sd_longest_segment(request->offsets, request->segments)
                               : (uint32_t)fold->end;
  const bool sorts = longest <= SD_NETWORK_ROWS && !request->reduced_axes && !fold->masks_values;
  fold->driver = SD_QUANTILE_DRIVER;
  fold->kernel = sorts ? SD_NETWORK_KERNEL : SD_SELECTION_KERNEL;
  fold->needs_values = true;
  // A task holds a copy of each of its columns.
  cut_columns(fold, sorts ? NETWORK_COLUMNS : (longest > 1 << 20 ? 2 : SELECTED_COLUMNS));
  (fold->arithmetic == SD_FLOAT32 ? sd_plan_quantiles_f32 : sd_plan_quantiles_f64)(fold, longest);
}

// ---- Passes ----

static void plan_pass(sd_fold *fold, uint32_t outputs, sd_fold_pass pass, bool keeps_finite) {
  const sd_fold_request *request = &fold->request;
  const uint64_t had_empty = fold->job.outcome & SD_HAD_EMPTY;
  sd_job_init(&fold->job, offsetof(sd_fold, waiting));
  fold->job.outcome = had_empty;
  fold->pass = pass;
  fold->keeps_finite = keeps_finite;
  for (; outputs; outputs &= outputs - 1) {
    const sd_output *output = &request->outputs[__builtin_ctz(outputs)];
    fold->outputs[fold->output_count++] =
        (sd_planned_output){.output = output, .reducer = reducer_row(output->reducer)};
  }
  fold->masks_rows = request->mask.repeat >= request->width;
  fold->masks_values = request->mask.repeat && !fold->masks_rows;
  fold->multiplies = multiplies_in_feed(fold);
  fold->zero_leaves_out = weighs(request);
  fold->checks_sizes = pass == SD_FLOAT64_RETRY;
  fold->needs_dense = request->complex && request->skip_nan;
  bool float64 = pass != SD_FAST_PASS || fold->sink, spreads = false;
  for (sd_planned_output *each = fold->outputs; each < fold->outputs + fold->output_count; each++) {
    each->type = type_for(fold, each->reducer);
    float64 |= needs_float64(fold, each);
    spreads |= each->reducer->cancels;
  }
  fold->arithmetic = float64 ? SD_FLOAT64 : SD_FLOAT32;
  fold->real_bytes = dtype_bytes(fold->arithmetic);
  if (spreads && weighs(request) && pass == SD_FAST_PASS) sd_plan_weight_check(fold);
  (fold->outputs->type ? plan_accumulation : plan_selection)(fold);
}

// Outputs share a pass if this is the same for them. Quantiles come last.
static uint32_t pass_number(const sd_fold_request *request, uint32_t output) {
  const sd_reducer_row *reducer = reducer_row(request->outputs[output].reducer);
  if (!reducer->type) return 2;
  return reducer->cancels && multiplies(request) && !is_float32(request);
}

static bool plan_waiting_outputs(sd_fold *fold) {
  for (uint32_t number = 0; fold->waiting; number++) {
    uint32_t outputs = 0;
    for (uint32_t i = 0; i < fold->request.output_count; i++)
      outputs |= (uint32_t)(pass_number(&fold->request, i) == number) << i;
    if (!(outputs & fold->waiting)) continue;
    fold->waiting &= ~outputs;
    plan_pass(fold, outputs, SD_FAST_PASS, false);
    return true;
  }
  return false;
}

// After a range flag, sums and moments are folded again in float64. That is enough unless the
// inputs are extreme, and then they are folded with extended numbers, which is many times slower.
static bool plan_retry(sd_fold *fold) {
  const uint64_t flags = fold->job.outcome & (OVERFLOWED | UNDERFLOWED | EXTREME_INPUT);
  const sd_fold_pass pass = fold->pass;
  if (!flags || pass == SD_EXTENDED_RETRY) return false;
  const bool rounds = fold->arithmetic == SD_FLOAT32 && computes(&fold->request);
  uint32_t outputs = 0;
  for (const sd_planned_output *each = fold->outputs; each < fold->outputs + fold->output_count;
       each++)
    outputs |= (uint32_t)(rounds || each->reducer->extended_type)
               << (each->output - fold->request.outputs);
  if (!outputs) return false;
  // Some NaN inputs raise the overflow flag, by their bits. So after an overflow alone the finite
  // results are kept, and do not depend on whether there was a retry.
  if (!fold->checks_sizes) {
    plan_pass(fold, outputs, SD_FLOAT64_RETRY, flags == OVERFLOWED && !fold->sink);
    return true;
  }
  const bool out_of_range = flags & (OVERFLOWED | UNDERFLOWED);
  const bool extreme = flags & EXTREME_INPUT;
  const bool doubtful = pass == SD_FAST_PASS || out_of_range;
  if (!(extreme ? doubtful : fold->request.centre != NULL)) return false;
  plan_pass(fold, outputs, SD_EXTENDED_RETRY, fold->keeps_finite && !(flags & UNDERFLOWED));
  return true;
}

bool sd_plan_next_pass(sd_job *job) {
  return plan_retry((sd_fold *)job) || plan_waiting_outputs((sd_fold *)job);
}

sd_fold *sd_begin_fold(sd_job *job, const sd_fold_request *request) {
  sd_fold *fold = (sd_fold *)job;
  sd_job_init(job, offsetof(sd_fold, request));
  copy_bytes(&fold->request, request,
             offsetof(sd_fold_request, outputs) + request->output_count * sizeof(sd_output));
  fold->waiting = (1U << request->output_count) - 1;
  fold->width = request->width;
  fold->rows = (uint64_t)request->rows;
  fold->begin = request->offsets ? (uint32_t)request->offsets[0] : 0;
  fold->end = request->offsets ? (uint32_t)request->offsets[request->segments] : fold->rows;
  fold->outer = fold->kept_outer = 1;
  for (uint32_t axis = 0; axis < request->axis_count; axis++) {
    fold->outer *= request->axes[axis];
    if (!(request->reduced_axes >> axis & 1)) fold->kept_outer *= request->axes[axis];
  }
  return fold;
}

void sd_plan_first_pass(sd_fold *fold) { plan_waiting_outputs(fold); }

void sd_plan_fold(sd_job *job, const sd_fold_request *request) {
  sd_plan_first_pass(sd_begin_fold(job, request));
}
