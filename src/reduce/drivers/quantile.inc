// The driver for quantiles, in one dtype. A task takes a few columns of the segments whose
// coordinates lie in its range. It can pause anywhere, even within one long selection.
#include "reduce/drivers/drivers.h"
#include "reduce/kernels/select.inc"

enum { STEP_BUDGET = 1 << 17 };

typedef struct {
  sd_cursor at;
  uint64_t end_coordinate;
  uint32_t first_column, columns;
  // How far it has come in its segment.
  uint32_t gathered, column, output, q;
  bool selecting;
  selection search;
  uint32_t rows[SELECTED_COLUMNS], present[SELECTED_COLUMNS]; // with and without NaNs
  real lists[];                                               // the present values of each column
} quantile_task;

typedef struct {
  double q;
  sd_output output;
} quantile;

INLINE uint32_t quantile_count(const sd_fold *fold, uint32_t output) {
  return fold->outputs[output].reducer->traits.takes_q ? fold->request.q_count : 1;
}

// An output's q of number `i`, and where the results for that go.
static quantile quantile_of(const sd_fold *fold, uint32_t output, uint32_t i) {
  quantile own = {.q = 0.5, .output = *fold->outputs[output].output};
  if (fold->outputs[output].reducer->traits.takes_q) own.q = fold->request.q[2 * i];
  if (quantile_count(fold, output) == 1) return own;
  own.output.out =
      (char *)own.output.out + (uint32_t)fold->request.q[2 * i + 1] * dtype_bytes(own.output.dtype);
  own.output.run = 1;
  own.output.pitch = fold->request.q_count;
  return own;
}

static uint32_t rank_of(double q, uint32_t count) { return (uint32_t)(q * (count - 1)); }

// NumPy's interpolation, but it does not overflow, and keeps an infinity that it falls on.
INLINE f64x2 interpolate(double q, uint32_t count, f64x2 lower, f64x2 upper) {
  const double t = q * (count - 1) - rank_of(q, count);
  if (t == 0) return lower;
  const f64x2 difference = upper - lower;
  const f64x2 near = t < 0.5 ? lower + difference * t : upper - difference * (1 - t);
  const v128_t between = wasm_v128_bitselect((v128_t)near, (v128_t)(lower * (1 - t) + upper * t),
                                             (v128_t)(difference * 0 == 0));
  return (f64x2)wasm_v128_bitselect((v128_t)lower, between, (v128_t)(lower == upper));
}

static double interpolate_pair(double q, uint32_t count, double lower, double upper) {
  return interpolate(q, count, (f64x2){lower}, (f64x2){upper})[0];
}

// Whether a cell has no quantile to find, and if so its result.
static bool has_no_quantile(const sd_fold *fold, const sd_output *output, uint32_t rows,
                            uint32_t present, double *result) {
  *result = rows == 0 ? output->of_nothing : (fold->request.skip_nan ? output->of_missing : NAN);
  return present == 0 || (present < rows && !fold->request.skip_nan);
}

// A vector of columns, each with its `present` values in order and then infinities.
typedef struct {
  vec sorted[SD_NETWORK_ROWS];
  ivec present;
} network;

INLINE void read_network(const sd_fold *fold, const quantile *own, const network *from,
                         uint32_t rows, double *out) {
  if (rows > 0 && !any(from->present != (lane_int)rows)) {
    const uint32_t rank = rank_of(own->q, rows);
    vec lower = from->sorted[rank];
    vec upper = from->sorted[min32(rank + 1, rows - 1)];
    UNROLLED_FOR (uint32_t lane = 0; lane < LANES;
                  lane += 2, lower = swap_halves(lower), upper = swap_halves(upper))
      store(out + lane, (vec)interpolate(own->q, rows, low_doubles(lower), low_doubles(upper)));
    return;
  }
  for (uint32_t lane = 0; lane < LANES; lane++) {
    const uint32_t count = (uint32_t)from->present[lane];
    if (has_no_quantile(fold, &own->output, rows, count, &out[lane])) continue;
    const uint32_t rank = rank_of(own->q, count);
    out[lane] = interpolate_pair(own->q, count, from->sorted[rank][lane],
                                 from->sorted[min32(rank + 1, count - 1)][lane]);
  }
}

// Sorts a whole short segment, and writes its results.
NOINLINE void sort_columns(sd_fold *fold, const quantile_task *task, const sd_rows *x) {
  network networks[NETWORK_COLUMNS / LANES];
  ALIGNED double results[NETWORK_COLUMNS];
  const uint32_t columns = task->columns;
  for (uint32_t column = 0; column < columns; column += LANES) {
    ivec present = splat_int(0);
    for (uint32_t row = 0; row < x->count; row++) {
      const real *at = x->pointers ? x->pointers[row] : (const real *)x->values + row * columns;
      const vec value = load_lanes(at + column, min32(LANES, columns - column));
      present -= ~is_nan(value);
      insert_sorted(networks[column / LANES].sorted, row, vmin(constant(INFINITY), value));
    }
    networks[column / LANES].present = present;
  }
  for (uint32_t output = 0; output < fold->output_count; output++) {
    for (uint32_t i = 0; i < quantile_count(fold, output); i++) {
      const quantile own = quantile_of(fold, output, i);
      for (uint32_t column = 0; column < columns; column += LANES)
        read_network(fold, &own, &networks[column / LANES], x->count, results + column);
      sd_write_results(fold, &own.output, results, columns,
                       task->at.number * fold->width + task->first_column);
    }
  }
}

// The row of the input that is number `row` of a segment which spans several axes.
static uint64_t row_across_axes(const sd_fold *fold, uint32_t kept, uint32_t row) {
  const sd_fold_request *request = &fold->request;
  uint32_t reduced = row / (uint32_t)fold->rows;
  uint64_t found = row % (uint32_t)fold->rows;
  uint64_t pitch = fold->rows;
  for (uint32_t axis = request->axis_count; axis-- > 0; pitch *= request->axes[axis]) {
    uint32_t *index = request->reduced_axes >> axis & 1 ? &reduced : &kept;
    found += *index % request->axes[axis] * pitch;
    *index /= request->axes[axis];
  }
  return found;
}

static sd_block next_block(const sd_fold *fold, const quantile_task *task, uint32_t rows) {
  sd_block block = {.first = task->at.row + task->gathered,
                    .count = part_size(rows, task->gathered, fold->block_rows),
                    .column = task->first_column,
                    .columns = task->columns};
  if (fold->request.reduced_axes && block.count) {
    block.first = row_across_axes(fold, task->at.number, task->gathered);
    block.count = part_size(fold->rows, task->gathered % (uint32_t)fold->rows, block.count);
  }
  return block;
}

// Each list has room for `pitch` values.
NOINLINE void append_to_lists(quantile_task *task, sd_rows x, uint32_t pitch) {
  const uint32_t columns = task->columns;
  for (uint32_t column = 0; column < columns; column++) {
    real *list = task->lists + column * pitch;
    uint32_t rows = task->gathered ? task->rows[column] : 0;
    uint32_t present = task->gathered ? task->present[column] : 0;
    for (uint32_t i = column; i < x.count * columns; i += columns) {
      const bool kept = !x.flags || fabs(((const real *)x.flags)[i]) > 0;
      const real value = list[present] = ((const real *)x.values)[i];
      rows += kept;
      present += kept & !isnan(value);
    }
    task->rows[column] = rows;
    task->present[column] = present;
  }
}

// These two work on the task's segment, and are true when they are done. They stop once `budget` is
// spent.
static bool select_quantiles(sd_fold *fold, quantile_task *task, uint32_t pitch, int32_t *budget) {
  for (; task->column < task->columns; task->column++, task->output = 0) {
    const uint32_t count = task->present[task->column];
    for (; task->output < fold->output_count; task->output++, task->q = task->selecting = 0) {
      if (!task->selecting) begin_selection(&task->search, count);
      task->selecting = true;
      for (; task->q < quantile_count(fold, task->output); task->q++, *budget -= 16) {
        const quantile own = quantile_of(fold, task->output, task->q);
        double result;
        real pair[2];
        if (!has_no_quantile(fold, &own.output, task->rows[task->column], count, &result)) {
          if (!select_pair(task->lists + task->column * pitch, &task->search, rank_of(own.q, count),
                           budget, pair))
            return false;
          result = interpolate_pair(own.q, count, pair[0], pair[1]);
        }
        sd_write_results(fold, &own.output, &result, 1,
                         task->at.number * fold->width + task->first_column + task->column);
      }
    }
  }
  return true;
}

static bool continue_segment(sd_fold *fold, quantile_task *task, int32_t *budget) {
  sd_feed feed;
  const uint32_t rows = (uint32_t)segment_rows(fold, task->at.segment);
  while (task->gathered < rows || rows == 0) {
    if (*budget <= 0) return false;
    const sd_block block = next_block(fold, task, rows);
    const sd_rows x = sd_read_block(fold, &feed, block);
    *budget -= (int32_t)((block.count + 16) * task->columns);
    // A network sorts a vector of columns at once, so for one column it pays only on shorter runs.
    if (block.count == rows &&
        rows <= (task->columns > 1 ? SD_NETWORK_ROWS : SD_NETWORK_ROWS / 2) && !x.flags) {
      *budget -= (int32_t)(rows * rows + min32(fold->request.q_count, STEP_BUDGET) * task->columns);
      sort_columns(fold, task, &x);
      return true;
    }
    append_to_lists(task, x, rows);
    task->gathered += block.count;
  }
  return select_quantiles(fold, task, rows, budget);
}

static bool quantile_step(sd_job *job, uint32_t number, uint32_t step, void *scratch) {
  sd_fold *fold = (sd_fold *)job;
  quantile_task *task = scratch;
  if (step == 0) {
    const uint64_t coordinate = number / fold->tiles * fold->task_rows;
    *task = (quantile_task){.at = sd_cursor_at(fold, coordinate),
                            .end_coordinate =
                                min64(coordinate + fold->task_rows, coordinate_count(fold)),
                            .first_column = number % fold->tiles * fold->tile,
                            .columns = tile_columns(fold, number % fold->tiles)};
    if (task->at.coordinate < coordinate) next_segment(fold, &task->at);
  }
  for (int32_t budget = STEP_BUDGET; task->at.coordinate < task->end_coordinate;
       next_segment(fold, &task->at)) {
    if (!continue_segment(fold, task, &budget)) return false;
    task->gathered = task->column = 0;
  }
  return true;
}

void TYPED(sd_plan_quantiles)(sd_fold *fold, uint32_t longest) {
  enum { TASK_ELEMENTS = STEP_ELEMENTS / 16 };
  const uint64_t coordinates = coordinate_count(fold);
  // A segment is not split, so more tasks than segments would only be empty.
  fold->task_rows = max64(TASK_ELEMENTS / fold->tile, fold->request.offsets ? 0 : fold->end + 1);
  fold->row_tasks = ceil_div(coordinates, fold->task_rows);
  fold->job.scratch_bytes = sizeof(quantile_task) + (uint64_t)longest * fold->tile * sizeof(real);
  sd_job_add_phase(&fold->job, quantile_step, fold->row_tasks * fold->tiles,
                   coordinates * fold->width / TASK_ELEMENTS);
}
