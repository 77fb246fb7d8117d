// Summaries. For each output, a cell has its rows, how many of those were not skipped NaNs, and the
// fields of the reducer's extended type, or of its own type if it has none (see reduce/reducers/).
// They are worked on a few cells at a time, field by field, with the fold's own merge and finish.
#include "segdist/summary.h"

#include "reduce/fold.h"
#include "reduce/kernels/finish.h"

enum { ROWS = 0, PRESENT = 1, COUNTS = 2, CELLS = 128, TASK_CELLS = 16 * CELLS };

// One output's part of CELLS summaries.
typedef struct {
  ALIGNED double field[COUNTS + 2 * MAX_FIELDS][CELLS];
} buffer;

static sd_fields state_in(buffer *cells) { return (sd_fields){cells->field[COUNTS], CELLS}; }

static sd_accumulator accumulator_of(const sd_output *output) {
  const sd_reducer_row *reducer = reducer_row(output->reducer);
  return sd_accumulator_of(reducer->extended_type ? reducer->extended_type : reducer->type,
                           SD_FLOAT64, reducer->reversed);
}

// The doubles that the first `count` outputs take.
static uint32_t doubles_of(const sd_output *outputs, uint32_t count) {
  uint32_t doubles = 0;
  for (uint32_t i = 0; i < count; i++) {
    const sd_accumulator of = accumulator_of(&outputs[i]);
    doubles += COUNTS + total_fields(&of);
  }
  return doubles;
}

uint32_t sd_summary_doubles(const sd_fold_request *request) {
  return doubles_of(request->outputs, request->output_count);
}

// Where the summaries of some cells lie.
typedef struct {
  double *at[CELLS];
  uint32_t count;
} cell_list;

// Cells `first` to `first + count`. Unless `ids` is NULL, it names the place of each group.
static void list_cells(const sd_fold_request *request, const double *summaries, const int32_t *ids,
                       uint32_t first, uint32_t count, cell_list *out) {
  const uint32_t pitch = sd_summary_doubles(request), width = ids ? request->width : UINT32_MAX;
  uint32_t group = first / width, column = first % width;
  for (uint32_t i = 0; i < count; i++) {
    out->at[i] = (double *)summaries + ((ids ? ids[group] * width : 0) + column) * pitch;
    if (++column < width) continue;
    column = 0;
    group++;
  }
  out->count = count;
}

// One output's part of each summary.
typedef struct {
  sd_accumulator of;
  uint32_t offset;
} part;

static part part_of(const sd_fold_request *request, const sd_output *output) {
  return (part){accumulator_of(output),
                doubles_of(request->outputs, (uint32_t)(output - request->outputs))};
}

static void load_part(const part *own, const cell_list *cells, buffer *out) {
  const uint32_t fields = total_fields(&own->of);
  sd_clear_totals(&own->of, state_in(out), cells->count);
  for (uint32_t i = 0; i < cells->count; i++) {
    const double *cell = cells->at[i] + own->offset;
    const uint32_t doubles = COUNTS + (cell[ROWS] == 0 ? 0 : fields);
    for (uint32_t f = 0; f < doubles; f++) out->field[f][i] = cell[f];
  }
}

static void store_part(const part *own, const cell_list *cells, const buffer *in) {
  const uint32_t doubles = COUNTS + total_fields(&own->of);
  for (uint32_t i = 0; i < cells->count; i++) {
    double *cell = cells->at[i] + own->offset;
    const bool is_empty = in->field[ROWS][i] == 0;
    for (uint32_t f = 0; f < doubles; f++) cell[f] = is_empty ? 0 : in->field[f][i];
  }
}

// ---- From a fold ----

// Copies the states of some cells, as their reducer's extended type has them.
static void extend_cells(sd_type type, const sd_finishing *how, uint32_t first, uint32_t count,
                         buffer *out) {
#define ENTRY(T) [T] = T##_TYPE.extend,
  static extend_fn *const extend_of[] = {EACH_TYPE(ENTRY) EACH_FLOAT64_TYPE(ENTRY)};
#undef ENTRY
  reading r = reading_of(how);
  state s = {0};
  for (uint32_t i = 0; i < count; i += LANES) {
    for (uint32_t f = 0; f < sd_kernels_f64[type].traits.fields; f++)
      s.field[f] = load_lanes((const double *)how->fields.at + f * how->fields.stride + first + i,
                              min32(LANES, count - i));
    r.present = load((const double *)how->present + first + i);
    if (extend_of[type]) s = extend_of[type](&r, s);
    store(out->field[ROWS] + i, load((const double *)how->rows + first + i));
    store(out->field[PRESENT] + i, r.present);
    for (uint32_t f = 0; f < MAX_FIELDS; f++) store(out->field[COUNTS + f] + i, s.field[f]);
  }
}

static uint32_t write_summaries(const sd_fold *fold, const sd_planned_output *planned,
                                const sd_finishing *how, uint32_t first) {
  ALIGNED double results[SD_FINISH_CELLS];
  buffer states;
  zero_bytes(&states, sizeof states);
  const part own = part_of(&fold->request, planned->output);
  for (uint32_t done = 0; done < how->count; done += CELLS) {
    cell_list cells;
    list_cells(&fold->request, fold->sink_data, NULL, first + done,
               part_size(how->count, done, CELLS), &cells);
    extend_cells(planned->type, how, done, cells.count, &states);
    store_part(&own, &cells, &states);
  }
  // The results are made only for their range flags.
  return sd_kernels_f64[planned->type].finish(how, results);
}

void sd_plan_summaries(sd_job *job, const sd_fold_request *request, double *summaries) {
  sd_fold *fold = sd_begin_fold(job, request);
  fold->sink = write_summaries;
  fold->sink_data = summaries;
  sd_plan_first_pass(fold);
}

// ---- Merging and finishing ----

typedef struct summary_job {
  sd_fold fold; // for its request
  void (*visit)(const struct summary_job *self, uint32_t first, const cell_list *cells);
  const double *summaries;
  double *into;
  const int32_t *ids;
} summary_job;

_Static_assert(sizeof(summary_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

static void merge_summaries(const summary_job *self, uint32_t first, const cell_list *cells) {
  const sd_fold_request *request = &self->fold.request;
  cell_list into;
  list_cells(request, self->into, self->ids, first, cells->count, &into);
  // The groups lie anywhere, so their cache misses are overlapped by a prefetch.
  const uint32_t doubles = sd_summary_doubles(request);
  for (uint32_t i = 0; i < into.count; i++) {
    for (uint32_t at = 0; at < doubles; at += 64 / sizeof(double)) prefetch_line(into.at[i] + at);
    prefetch_line(into.at[i] + doubles - 1);
  }
  for (uint32_t k = 0; k < request->output_count; k++) {
    const part own = part_of(request, &request->outputs[k]);
    buffer merged, later;
    load_part(&own, &into, &merged);
    load_part(&own, cells, &later);
    for (uint32_t i = 0; i < cells->count; i++) {
      merged.field[ROWS][i] += later.field[ROWS][i];
      merged.field[PRESENT][i] += later.field[PRESENT][i];
    }
    sd_merge_totals(&own.of, state_in(&merged), state_in(&later), state_in(&merged), cells->count);
    store_part(&own, &into, &merged);
  }
}

static void finish_summaries(const summary_job *self, uint32_t first, const cell_list *cells) {
  const sd_fold_request *request = &self->fold.request;
  for (uint32_t k = 0; k < request->output_count; k++) {
    const sd_output *output = &request->outputs[k];
    const part own = part_of(request, output);
    ALIGNED double results[CELLS];
    buffer states;
    load_part(&own, cells, &states);
    sd_add_errors(&own.of, state_in(&states), cells->count);
    const sd_finishing how = {.reducer = reducer_row(output->reducer),
                              .output = output,
                              .count = cells->count,
                              .fields = state_in(&states),
                              .rows = states.field[ROWS],
                              .present = states.field[PRESENT],
                              .correction = request->correction};
    own.of.kernels->finish(&how, results);
    sd_write_results(&self->fold, output, results, cells->count, first);
  }
}

static bool visit_cells(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const summary_job *self = (summary_job *)job;
  const sd_fold_request *request = &self->fold.request;
  const uint32_t end = min32((task + 1) * TASK_CELLS, request->segments * request->width);
  for (uint32_t first = task * TASK_CELLS; first < end; first += CELLS) {
    cell_list cells;
    list_cells(request, self->summaries, NULL, first, part_size(end, first, CELLS), &cells);
    self->visit(self, first, &cells);
  }
  return true;
}

static summary_job *plan_visit(sd_job *job, const sd_fold_request *request,
                               const double *summaries) {
  summary_job *self = (summary_job *)sd_begin_fold(job, request);
  self->summaries = summaries;
  sd_job_add_phase(job, visit_cells,
                   ceil_div((uint64_t)request->segments * request->width, TASK_CELLS), 0);
  return self;
}

void sd_merge_summaries(sd_job *job, const sd_fold_request *request, double *into,
                        const double *from, const int32_t *ids) {
  summary_job *self = plan_visit(job, request, from);
  self->visit = merge_summaries;
  self->into = into;
  self->ids = ids;
}

void sd_finish_summaries(sd_job *job, const sd_fold_request *request, const double *summaries) {
  plan_visit(job, request, summaries)->visit = finish_summaries;
}
