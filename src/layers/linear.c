// Plans and drives `linear`. A task multiplies some rows by as many weights as stay in the
// second-level cache. It does so in blocks whose results are activated while in the first.
#include "core/source.h"
#include "core/tuning.h"
#include "layers/activation.h"
#include "layers/overflow.h"
#include "layers/sparse.h"
#include "layers/thin.h"
#include "layers/weights.h"

enum {
  TASK_PRODUCTS = 1 << 22,
  BLOCK_RESULTS = 4096,
  // Rows are handed out in multiples of this, which the product tile takes with none left over.
  ROW_GROUP = 4 * STRIP_ROWS,
  // With fewer inputs, looking for zeros saves too little.
  MIN_SPARSE_INPUTS = 32,
};

typedef struct {
  sd_job job;
  sd_linear_request request;
  uint32_t task_rows;
  uint32_t task_columns;
  uint32_t column_tasks;
  uint32_t block_rows;
} linear_job;

// Rows `first` to `first + count` of a block.
static sd_gemm_block rows_of(sd_gemm_block block, uint32_t first, uint32_t count) {
  const uint32_t size = dtype_bytes(block.dtype);
  block.x = (const char *)block.x + first * block.depth * size;
  block.out = (char *)block.out + first * block.pitch * size;
  block.rows = count;
  return block;
}

// A dense row goes to the product tile with the next few, unscanned: more of them each time, for as
// long as no sparse row turns up.
static void multiply_skipping_zeros(const sd_gemm_block *block) {
  const bool is_float32 = block->dtype == SD_FLOAT32;
  uint32_t dense_rows = STRIP_ROWS;
  for (uint32_t row = 0; row < block->rows;) {
    const uint32_t first_dense =
        (is_float32 ? sd_multiply_sparse_rows_f32 : sd_multiply_sparse_rows_f64)(block, row);
    if (first_dense == block->rows) return;
    if (first_dense > row) dense_rows = STRIP_ROWS;
    const sd_gemm_block dense =
        rows_of(*block, first_dense, part_size(block->rows, first_dense, dense_rows));
    sd_gemm(&dense);
    row = first_dense + dense.rows;
    dense_rows *= 4;
  }
}

// Returns whether all the results were finite beforehand.
static bool activate_block(const sd_activation *activation, sd_gemm_block block) {
  const bool contiguous = block.columns == block.pitch;
  const uint32_t length = contiguous ? block.rows * block.columns : block.columns;
  bool finite = true;
  for (uint32_t row = 0; row < (contiguous ? 1 : block.rows); row++) {
    void *out = rows_of(block, row, 1).out;
    finite &= block.dtype == SD_FLOAT32 ? sd_activate_f32(activation, out, length)
                                        : sd_activate_f64(activation, out, length);
  }
  return finite;
}

// Chooses the kernel.
static void multiply(const sd_gemm_block *block, bool finite_weights) {
  if ((block->dtype == SD_FLOAT32 ? sd_multiply_if_thin_f32 : sd_multiply_if_thin_f64)(block))
    return;
  if (block->depth >= MIN_SPARSE_INPUTS && finite_weights) {
    multiply_skipping_zeros(block);
  } else {
    sd_gemm(block);
  }
}

static void compute_block(const sd_linear_request *request, const sd_gemm_block *block) {
  const sd_magnitude weights = weight_magnitude(&request->weights);
  multiply(block, weights.all_finite);
  if (activate_block(&request->activation, *block)) return;
  for (uint32_t row = 0; row < block->rows; row++) {
    if (sd_multiply_if_huge(block, row, weights.largest))
      activate_block(&request->activation, rows_of(*block, row, 1));
  }
}

static bool linear_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const linear_job *self = (linear_job *)job;
  const sd_linear_request *request = &self->request;
  const sd_weights *weights = &request->weights;
  const uint32_t size = dtype_bytes(weights->dtype);
  const uint32_t column = task % self->column_tasks * self->task_columns;
  const uint32_t first = task / self->column_tasks * self->task_rows;
  const uint32_t end = first + part_size(request->rows, first, self->task_rows);
  for (uint32_t row = first; row < end; row += self->block_rows) {
    const uint32_t rows = part_size(end, row, self->block_rows);
    const sd_gemm_block block = {
        .dtype = weights->dtype,
        .x = sd_read(job, request->x, (uint64_t)row * weights->inputs, rows * weights->inputs,
                     weights->dtype, scratch),
        .rows = rows,
        .panels = panels_from(weights, column),
        .columns = part_size(weights->outputs, column, self->task_columns),
        .depth = weights->inputs,
        .bias = request->bias ? (const char *)request->bias + column * size : NULL,
        .out = (char *)request->out + (row * weights->outputs + column) * size,
        .pitch = weights->outputs,
    };
    compute_block(request, &block);
  }
  return true;
}

// The most rows, up to about `wanted`, that are whole groups; at least one group.
static uint32_t whole_groups(uint64_t wanted) {
  return clamp32(wanted / ROW_GROUP, 1, INT32_MAX / ROW_GROUP) * ROW_GROUP;
}

// Splits the outputs evenly, into parts whose weights stay in the cache. Each part reads and scans
// x anew, so for long rows it has MIN_COLUMNS all the same, as far as a step can take them.
static uint32_t task_columns(const sd_weights *weights, uint32_t row_bytes) {
  enum { MIN_COLUMNS = 64, MAX_WEIGHTS = 1 << 20 };
  const uint32_t least = clamp32(MAX_WEIGHTS / weights->inputs, 1, MIN_COLUMNS);
  const uint32_t most = clamp32(NEAR_BYTES / 2 / row_bytes, least, MAX_TILE_COLUMNS);
  const uint32_t parts = ceil_div(weights->outputs, most);
  return round_up(ceil_div(weights->outputs, parts), gemm_panel_rows(weights->dtype));
}

void sd_plan_linear(sd_job *job, const sd_linear_request *request) {
  linear_job *self = (linear_job *)job;
  const sd_weights *weights = &request->weights;
  const uint32_t row_bytes = weights->inputs * dtype_bytes(weights->dtype);
  const uint32_t columns = task_columns(weights, row_bytes);
  // Storing and activating a result costs about as much as 16 products, and so does reading an
  // input.
  const uint64_t row_products = (uint64_t)(columns + 16) * (weights->inputs + 16);
  const uint32_t block_rows = whole_groups(min32(BLOCK_RESULTS / columns, BLOCK_BYTES / row_bytes));
  *self = (linear_job){
      .request = *request,
      .task_rows = whole_groups(TASK_PRODUCTS / row_products),
      .task_columns = columns,
      .column_tasks = ceil_div(weights->outputs, columns),
      .block_rows = min32(block_rows, request->rows),
  };
  // A block of x that is streamed or converted needs room.
  if (!sd_in_place(request->x, weights->dtype))
    job->scratch_bytes = (uint64_t)self->block_rows * row_bytes + READ_SLACK;
  sd_job_add_phase(job, linear_step, ceil_div(request->rows, self->task_rows) * self->column_tasks,
                   0);
}
