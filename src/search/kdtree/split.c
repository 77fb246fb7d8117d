// No loop here branches on the data: a comparison only moves a cursor.
#include "search/kdtree/split.h"

enum { PART_POINTS = 4096 };

INLINE void begin_pass(kd_split *split, kd_pass pass, uint32_t end) {
  split->pass = pass;
  split->next = 0;
  split->end = end;
  split->written = 0;
}

void sd_begin_split(kd_split *split, kd_node node, double *spare) {
  split->node = node;
  split->spare = spare + node.first;
  split->random = node.first + node.count;
  split->least_index = UINT32_MAX;
  for (uint32_t axis = 0; axis < split->tree->axes; axis++) {
    split->low[axis] = INFINITY;
    split->high[axis] = -INFINITY;
  }
  begin_pass(split, MEASURE_BOX, node.count);
}

static void widen_bounds(const double *values, uint32_t count, double *low, double *high) {
  vec lows[2] = {splat(*low), splat(*low)};
  vec highs[2] = {splat(*high), splat(*high)};
  uint32_t i = 0;
  for (; i + 2 * LANES <= count; i += 2 * LANES) {
    UNROLLED_FOR (uint32_t v = 0; v < 2; v++) {
      lows[v] = vmin(load(values + i + v * LANES), lows[v]);
      highs[v] = vmax(load(values + i + v * LANES), highs[v]);
    }
  }
  vec least = vmin(lows[0], lows[1]);
  vec most = vmax(highs[0], highs[1]);
  for (; i < count; i++) {
    least = vmin(least, splat(values[i]));
    most = vmax(most, splat(values[i]));
  }
  *low = vmin(least, swap_halves(least))[0];
  *high = vmax(most, swap_halves(most))[0];
}

static void measure_box(kd_split *split, uint32_t first, uint32_t count) {
  const kd_tree *tree = split->tree;
  first += split->node.first;
  for (uint32_t axis = 0; axis < tree->axes; axis++)
    widen_bounds(column_of(tree, axis) + first, count, &split->low[axis], &split->high[axis]);
  // Two tags to a vector. Unsigned, NAN_ROW is the greatest index.
  const kd_tag *tags = tree->tags + first;
  u32x4 least = (u32x4)wasm_u32x4_splat(min32(split->least_index, (uint32_t)tags[count - 1].index));
  for (uint32_t i = 0; i + 2 <= count; i += 2) least = min_u32(least, (u32x4)load_i32(tags + i));
  split->least_index = min32(least[0], least[2]);
}

static void record_box(const kd_split *split) {
  const kd_tree *tree = split->tree;
  const uint32_t number = split->node.number;
  kd_bounds *box = boxes_of(tree, number);
  // A store of one lane only: another thread may be writing the sibling's.
  for (uint32_t axis = 0; axis < tree->axes; axis++) {
    ((double *)&box[axis].low)[number % 2] = split->low[axis];
    ((double *)&box[axis].high)[number % 2] = split->high[axis];
  }
  tree->least_indices[number] = split->least_index;
}

static uint32_t widest_axis(const kd_split *split) {
  uint32_t widest = 0;
  double greatest = 0;
  for (uint32_t axis = 0; axis < split->tree->axes; axis++) {
    const double extent =
        (split->high[axis] - split->low[axis]) * (split->weights ? split->weights[axis] : 1);
    if (extent > greatest) {
      greatest = extent;
      widest = axis;
    }
  }
  return widest;
}

// The pivot is the value of a sample that lies where the median does among `values`, or a little
// nearer their middle, so that most rounds leave few. The sample is scattered, so no order is slow.
static void begin_round(kd_split *split, uint32_t count) {
  enum { SAMPLE = 8 };
  ALIGNED double sample[SAMPLE];
  for (uint32_t i = 0; i < SAMPLE; i++) {
    split->random = split->random * 1664525 + 1013904223;
    sample[i] = split->values[(uint64_t)split->random * count >> 32];
  }
  const int32_t place = 1 + (int32_t)((float)split->rank * (SAMPLE - 2.01F) / (float)count);
  vec pivot = splat(-INFINITY);
  for (uint32_t i = 0; i < SAMPLE; i += LANES) {
    const vec own = {sample[i], sample[i + 1]};
    i32x4 lesser = {0};
    UNROLLED_FOR (uint32_t j = 0; j < SAMPLE; j++) lesser -= (i32x4)opaque(sample[j] < own);
    pivot = vmax(pivot, pick((ivec)(lesser <= place), own, pivot));
  }
  split->pivot = vmax(pivot, swap_halves(pivot))[0];
  split->below = split->above = 0;
  begin_pass(split, COUNT_AROUND_PIVOT, count);
}

static void count_around_pivot(kd_split *split, uint32_t first, uint32_t count) {
  const double *values = split->values + first;
  const vec pivot = splat(split->pivot);
  const double odd = count % LANES ? values[count - 1] : split->pivot;
  i32x4 below = {odd < split->pivot};
  i32x4 above = {odd > split->pivot};
  for (uint32_t i = 0; i + LANES <= count; i += LANES) {
    below -= (i32x4)opaque(load(values + i) < pivot);
    above -= (i32x4)opaque(load(values + i) > pivot);
  }
  split->below += (uint32_t)(below[0] + below[2]);
  split->above += (uint32_t)(above[0] + above[2]);
}

static void keep_medians_side(kd_split *split, uint32_t first, uint32_t count) {
  const double *values = split->values + first;
  const double sign = split->rank < split->below ? 1 : -1;
  const double pivot = split->pivot * sign;
  double *kept = split->spare;
  uint32_t written = split->written;
  for (uint32_t i = 0; i < count; i++) {
    const double value = values[i];
    kept[written] = value;
    written += value * sign < pivot;
  }
  split->written = written;
}

// Lists the points that lie in the wrong child. The pivot is now the median, and the first `rank`
// points that equal it belong on the left.
static void list_misplaced(kd_split *split, uint32_t first, uint32_t count) {
  const double *values = split->column;
  const double median = split->pivot;
  const uint32_t left = child_of(split->node, false).count;
  uint32_t *misplaced = (uint32_t *)split->spare;
  uint32_t written = split->written;
  int32_t ties = (int32_t)split->rank;
  for (uint32_t i = first; i < first + count; i++) {
    const bool goes_left = RARELY(values[i] == median) ? ties-- > 0 : values[i] < median;
    misplaced[written] = i;
    written += goes_left != (i < left);
  }
  split->rank = (uint32_t)ties;
  split->written = written;
}

static void swap_in_column(uint64_t *column, const uint32_t *lefts, const uint32_t *rights,
                           uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    uint64_t *left = column + lefts[i];
    uint64_t *right = column + rights[i];
    const uint64_t held = *left;
    *left = *right;
    *right = held;
  }
}

// The first half of the list is from the left child, and the second from the right.
static void swap_misplaced(const kd_split *split, uint32_t first, uint32_t count) {
  const kd_tree *tree = split->tree;
  const uint32_t *lefts = (const uint32_t *)split->spare + first;
  for (uint32_t axis = 0; axis <= tree->axes; axis++) {
    uint64_t *column = axis < tree->axes ? (void *)column_of(tree, axis) : (void *)tree->tags;
    swap_in_column(column + split->node.first, lefts, lefts + split->end, count);
  }
}

static void end_pass(kd_split *split) {
  const uint32_t not_above = split->end - split->above;
  switch (split->pass) {
  case MEASURE_BOX:
    if (split->node.number != ROOT_NODE) record_box(split);
    if (is_leaf(split->node)) break;
    split->values = split->column = column_of(split->tree, widest_axis(split)) + split->node.first;
    split->rank = child_of(split->node, false).count;
    begin_round(split, split->node.count);
    return;
  case COUNT_AROUND_PIVOT:
    if (split->rank < split->below || split->rank > not_above) {
      begin_pass(split, KEEP_MEDIANS_SIDE, split->end);
    } else {
      split->rank -= split->below;
      begin_pass(split, LIST_MISPLACED, split->node.count);
    }
    return;
  case KEEP_MEDIANS_SIDE:
    if (split->rank > not_above) split->rank -= not_above;
    split->values = split->spare;
    begin_round(split, split->written);
    return;
  case LIST_MISPLACED: begin_pass(split, SWAP_MISPLACED, split->written / 2); return;
  default: break;
  }
  split->pass = SPLIT_DONE;
}

uint32_t sd_continue_split(kd_split *split) {
  const uint32_t first = split->next;
  const uint32_t count = part_size(split->end, first, PART_POINTS);
  const uint32_t columns =
      split->pass == MEASURE_BOX || split->pass == SWAP_MISPLACED ? split->tree->axes + 1 : 1;
  switch (split->pass) {
  case MEASURE_BOX: measure_box(split, first, count); break;
  case COUNT_AROUND_PIVOT: count_around_pivot(split, first, count); break;
  case KEEP_MEDIANS_SIDE: keep_medians_side(split, first, count); break;
  case LIST_MISPLACED: list_misplaced(split, first, count); break;
  case SWAP_MISPLACED: swap_misplaced(split, first, count); break;
  case SPLIT_DONE: break;
  }
  split->next += count;
  if (split->next == split->end) end_pass(split);
  return count * columns;
}
