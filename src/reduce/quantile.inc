// Quantiles by selection, for one dtype. A task takes a few columns of the segments whose places
// lie in its range. It can pause anywhere, even within one long selection.
#include "core/simd.h"
#include "reduce/fold.h"

enum { SORTED_RANGE = 8, STEP_BUDGET = 1 << 17 };

// The search for the value of rank `rank` and the one after it, which lie in low...high or `above`.
typedef struct {
  uint32_t rank;
  uint32_t low;
  uint32_t high;
  uint32_t scanned; // within a partition, which is under way unless this is `high`
  uint32_t lesser;
  bool takes_equal;
  real pivot;
  real above;
} selection;

typedef struct {
  sd_cursor at;
  uint64_t end_place;
  uint32_t first_column;
  uint32_t columns;
  uint32_t gathered;
  uint32_t column;
  uint32_t output;
  bool selecting;
  selection search;
  uint32_t present[QUANTILE_COLUMNS];
} quantile_task;

_Static_assert(sizeof(quantile_task) <= QUANTILE_STATE_BYTES, "the values follow the state");

static uint32_t rank_of(double q, uint32_t count) { return (uint32_t)(q * (count - 1)); }

static double fraction_of(double q, uint32_t count) { return q * (count - 1) - rank_of(q, count); }

INLINE f64x2 interpolate(double t, f64x2 lower, f64x2 upper) {
  if (t == 0) return lower;
  const f64x2 gap = upper - lower;
  const f64x2 near = t < 0.5 ? lower + gap * t : upper - gap * (1 - t);
  const v128_t between = wasm_v128_bitselect((v128_t)near, (v128_t)(lower * (1 - t) + upper * t),
                                             (v128_t)(gap * 0 == 0));
  return (f64x2)wasm_v128_bitselect((v128_t)lower, between, (v128_t)(lower == upper));
}

static double interpolate_pair(double q, uint32_t count, double lower, double upper) {
  return interpolate(fraction_of(q, count), (f64x2){lower}, (f64x2){upper})[0];
}

// Whether a cell has no quantile to find, and if so its result.
static bool is_void(const sd_fold_job *fold, const sd_output *output, uint32_t rows,
                    uint32_t present, double *result) {
  if (rows == 0) {
    *result = output->of_nothing;
  } else {
    *result = fold->skip_nan ? output->of_missing : NAN;
  }
  return present == 0 || (present < rows && !fold->skip_nan);
}

// Inserts x among sorted[0...count], lane by lane and without branches.
INLINE void insert_sorted(vec *sorted, uint32_t count, vec x) {
  for (uint32_t i = 0; i < count; i++) {
    const vec here = sorted[i];
    sorted[i] = vmin(here, x);
    x = vmax(here, x);
  }
  sorted[count] = x;
}

// The quantile of each lane of `sorted`, which has `present` values and then infinities.
INLINE void read_sorted(const sd_fold_job *fold, const sd_output *output, const vec *sorted,
                        uint32_t rows, ivec present, double *out) {
  if (rows > 0 && !any(present != (lane_int)rows)) {
    const uint32_t rank = rank_of(output->q, rows);
    vec lower = sorted[rank];
    vec upper = sorted[min32(rank + 1, rows - 1)];
    UNROLLED_FOR (uint32_t lane = 0; lane < LANES;
                  lane += 2, lower = swap_halves(lower), upper = swap_halves(upper)) {
      store(out + lane,
            (vec)interpolate(fraction_of(output->q, rows), low_doubles(lower), low_doubles(upper)));
    }
    return;
  }
  for (uint32_t lane = 0; lane < LANES; lane++) {
    const uint32_t count = (uint32_t)present[lane];
    if (is_void(fold, output, rows, count, &out[lane])) continue;
    const uint32_t rank = rank_of(output->q, count);
    out[lane] = interpolate_pair(output->q, count, sorted[rank][lane],
                                 sorted[min32(rank + 1, count - 1)][lane]);
  }
}

// Short segments: sorts a vector of columns at once.
NOINLINE void sort_columns(sd_fold_job *fold, const quantile_task *task, const sd_rows *x,
                           uint32_t rows) {
  ALIGNED double results[SD_MAX_OUTPUTS][NETWORK_COLUMNS];
  const uint32_t columns = task->columns;
  for (uint32_t column = 0; column < columns; column += LANES) {
    vec sorted[NETWORK_ROWS];
    ivec present = splat_int(0);
    for (uint32_t row = 0; row < rows; row++) {
      const real *at = columns < WIDE ? (const real *)x->values + row * columns : x->pointers[row];
      const vec value = load_lanes(at + column, min32(LANES, columns - column));
      present -= ~is_nan(value);
      insert_sorted(sorted, row, vmin(constant(INFINITY), value));
    }
    for (uint32_t i = 0; i < fold->output_count; i++) {
      read_sorted(fold, &fold->outputs[i], sorted, rows, present, results[i] + column);
    }
  }
  for (uint32_t i = 0; i < fold->output_count; i++) {
    sd_write_results(fold, &fold->outputs[i], results[i], columns,
                     task->at.number * fold->width + task->first_column);
  }
}

INLINE uint32_t partition(real *values, uint32_t lesser, uint32_t first, uint32_t end, real pivot,
                          bool takes_equal) {
  for (uint32_t i = first; i < end; i++) {
    const real x = values[i];
    values[i] = values[lesser];
    values[lesser] = x;
    lesser += takes_equal ? x <= pivot : x < pivot;
  }
  return lesser;
}

// A sample's value of about the rank sought, leaning towards the nearer end so that it is cut off.
static real choose_pivot(const real *values, const selection *s) {
  vec sorted[15];
  const uint32_t size = s->high - s->low;
  const uint32_t samples = size > 512 ? 15 : 3;
  uint32_t random = s->low + s->high;
  for (uint32_t i = 0; i < samples; i++) {
    random = random * 1664525 + 1013904223;
    insert_sorted(sorted, i, splat(values[s->low + (uint32_t)((uint64_t)random * size >> 32)]));
  }
  const uint32_t near = (uint32_t)((uint64_t)(s->rank - s->low) * samples / size);
  return sorted[samples == 3 ? 1 : (near < 7 ? near + 1 : near - (near > 7))][0];
}

// Narrows the search until `budget` is spent. True when pair[0] and pair[1] are found.
NOINLINE bool select_pair(real *values, selection *s, int32_t *budget, real pair[2]) {
  while (*budget > 0) {
    if (s->scanned == s->high) {
      if (s->high - s->low <= SORTED_RANGE) {
        vec sorted[SORTED_RANGE + 1];
        for (uint32_t i = s->low; i < s->high; i++)
          insert_sorted(sorted, i - s->low, splat(values[i]));
        sorted[s->high - s->low] = splat(s->above);
        pair[0] = sorted[s->rank - s->low][0];
        pair[1] = sorted[s->rank - s->low + 1][0];
        return true;
      }
      if (!s->takes_equal) s->pivot = choose_pivot(values, s);
      s->scanned = s->lesser = s->low;
    }
    const uint32_t end = s->scanned + part_size(s->high, s->scanned, STEP_BUDGET / 4);
    s->lesser = s->takes_equal ? partition(values, s->lesser, s->scanned, end, s->pivot, true)
                               : partition(values, s->lesser, s->scanned, end, s->pivot, false);
    *budget -= (int32_t)(end - s->scanned);
    s->scanned = end;
    if (end < s->high) continue;
    if (s->takes_equal && s->rank < s->lesser) {
      pair[0] = s->pivot;
      pair[1] = s->rank + 1 < s->lesser ? s->pivot : s->above;
      for (uint32_t i = s->lesser; s->rank + 1 == s->lesser && i < s->high; i++) {
        pair[1] = values[i] < pair[1] ? values[i] : pair[1];
      }
      return true;
    }
    // A pivot that is the least value cuts nothing off, so the next pass takes its equals.
    s->takes_equal = s->lesser == s->low;
    if (s->rank < s->lesser) {
      s->scanned = s->high = s->lesser;
      s->above = s->pivot;
    } else {
      s->low = s->lesser;
    }
  }
  return false;
}

// The row of the input that is number `row` of a segment which spans several axes.
static uint64_t row_across_axes(const sd_fold_job *fold, uint32_t kept, uint32_t row) {
  uint32_t reduced = row / (uint32_t)fold->rows;
  uint64_t found = row % (uint32_t)fold->rows;
  uint64_t pitch = fold->rows;
  for (uint32_t axis = fold->axis_count; axis-- > 0; pitch *= fold->axes[axis]) {
    uint32_t *index = fold->reduced_axes >> axis & 1 ? &reduced : &kept;
    found += *index % fold->axes[axis] * pitch;
    *index /= fold->axes[axis];
  }
  return found;
}

static sd_rows next_rows(sd_fold_job *fold, const quantile_task *task, sd_feed *feed, uint32_t rows,
                         uint32_t *count) {
  sd_block block = {task->at.row + task->gathered,
                    part_size(rows, task->gathered, fold->block_rows), task->first_column,
                    task->columns};
  if (fold->reduced_axes && block.count) {
    block.first = row_across_axes(fold, task->at.number, task->gathered);
    block.count = part_size(fold->rows, task->gathered % (uint32_t)fold->rows, block.count);
  }
  *count = block.count;
  return sd_feed_rows(fold, feed, block);
}

// Appends each column's values but NaNs to its own list.
NOINLINE void append_columns(quantile_task *task, const real *x, uint32_t count, real *lists,
                             uint32_t rows) {
  const uint32_t columns = task->columns;
  for (uint32_t column = 0; column < columns; column++) {
    real *list = lists + column * rows;
    uint32_t present = task->gathered ? task->present[column] : 0;
    for (uint32_t row = 0; row < count; row++) {
      const real value = x[row * columns + column];
      list[present] = value;
      present += !isnan(value);
    }
    task->present[column] = present;
  }
}

// Works on the task's segment until `budget` is spent. True when it is done.
static bool continue_segment(sd_fold_job *fold, quantile_task *task, real *lists, uint32_t rows,
                             int32_t *budget) {
  sd_feed feed;
  while (task->gathered < rows || rows == 0) {
    if (*budget <= 0) return false;
    uint32_t count;
    const sd_rows x = next_rows(fold, task, &feed, rows, &count);
    *budget -= (int32_t)((count + 16) * task->columns);
    if (count == rows && rows <= (task->columns > 1 ? NETWORK_ROWS : NETWORK_ROWS / 2)) {
      *budget -= (int32_t)(rows * rows);
      sort_columns(fold, task, &x, rows);
      return true;
    }
    append_columns(task, x.values, count, lists, rows);
    task->gathered += count;
  }
  for (; task->column < task->columns; task->column++, task->output = 0) {
    const uint32_t count = task->present[task->column];
    for (; task->output < fold->output_count; task->output++) {
      const sd_output *output = &fold->outputs[task->output];
      double result;
      if (!is_void(fold, output, rows, count, &result)) {
        if (!task->selecting) {
          task->search = (selection){.rank = rank_of(output->q, count),
                                     .high = count,
                                     .scanned = count,
                                     .above = INFINITY};
        }
        real pair[2];
        task->selecting = !select_pair(lists + task->column * rows, &task->search, budget, pair);
        if (task->selecting) return false;
        result = interpolate_pair(output->q, count, pair[0], pair[1]);
      }
      sd_write_results(fold, output, &result, 1,
                       task->at.number * fold->width + task->first_column + task->column);
    }
  }
  return true;
}

bool TYPED(sd_quantile_step)(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_fold_job *fold = (sd_fold_job *)job;
  quantile_task *task = scratch;
  if (step == 0) {
    const uint64_t place = number / fold->tiles * fold->task_rows;
    *task = (quantile_task){.at = sd_cursor_at(fold, place),
                            .end_place = min64(place + fold->task_rows, place_count(fold)),
                            .first_column = number % fold->tiles * fold->tile,
                            .columns = tile_columns(fold, number % fold->tiles)};
    if (task->at.place < place) next_segment(fold, &task->at);
  }
  real *lists = (real *)((char *)scratch + QUANTILE_STATE_BYTES);
  for (int32_t budget = STEP_BUDGET; task->at.place < task->end_place;) {
    const uint32_t rows = (uint32_t)segment_rows(fold, task->at.segment);
    if (!continue_segment(fold, task, lists, rows, &budget)) return false;
    next_segment(fold, &task->at);
    task->gathered = task->column = 0;
  }
  return true;
}
