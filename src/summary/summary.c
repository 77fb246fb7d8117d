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

// One output's part of the summaries of some cells.
typedef struct {
  sd_accumulator of;
  double *at; // in the first of all the summaries
  uint32_t pitch, first, count;
  const int32_t *ids; // NULL, or where each group of `width` cells lies
  uint32_t width;
} part;

static part part_of(const sd_fold *fold, const sd_output *output, const double *summaries) {
  const sd_fold_request *request = &fold->request;
  return (part){.of = accumulator_of(output),
                .at = (double *)summaries +
                      doubles_of(request->outputs, (uint32_t)(output - request->outputs)),
                .pitch = sd_summary_doubles(request),
                .width = request->width};
}

static double *cell_of(const part *cells, uint32_t i) {
  const uint32_t cell = cells->first + i;
  return cells->at + (cells->ids
                          ? cells->ids[cell / cells->width] * cells->width + cell % cells->width
                          : cell) *
                         cells->pitch;
}

static void load_part(const part *cells, buffer *out) {
  sd_clear_totals(&cells->of, state_in(out), cells->count);
  for (uint32_t i = 0; i < cells->count; i++) {
    const double *cell = cell_of(cells, i);
    const uint32_t doubles = COUNTS + (cell[ROWS] == 0 ? 0 : total_fields(&cells->of));
    for (uint32_t f = 0; f < doubles; f++) out->field[f][i] = cell[f];
  }
}

static void store_part(const part *cells, const buffer *in) {
  for (uint32_t i = 0; i < cells->count; i++) {
    double *cell = cell_of(cells, i);
    for (uint32_t f = 0; f < COUNTS + total_fields(&cells->of); f++)
      cell[f] = in->field[ROWS][i] == 0 ? 0 : in->field[f][i];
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
    const double *cells = (const double *)how->fields.at + first + i;
    for (uint32_t f = 0; f < sd_kernels_f64[type].traits.fields; f++)
      s.field[f] = load_lanes(cells + f * how->fields.stride, min32(LANES, count - i));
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
  part cells = part_of(fold, planned->output, fold->sink_data);
  for (uint32_t done = 0; done < how->count; done += CELLS) {
    cells.first = first + done;
    cells.count = part_size(how->count, done, CELLS);
    extend_cells(planned->type, how, done, cells.count, &states);
    store_part(&cells, &states);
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
  void (*visit)(const struct summary_job *self, const sd_output *output, part cells,
                buffer *states);
  const double *summaries;
  double *into;
  const int32_t *ids;
} summary_job;

_Static_assert(sizeof(summary_job) <= SD_JOB_BYTES, "the host allocates SD_JOB_BYTES");

static void merge_part(const summary_job *self, const sd_output *output, part cells,
                       buffer *later) {
  buffer merged;
  cells.at = self->into + (cells.at - self->summaries);
  cells.ids = self->ids;
  load_part(&cells, &merged);
  for (uint32_t i = 0; i < cells.count; i++) {
    merged.field[ROWS][i] += later->field[ROWS][i];
    merged.field[PRESENT][i] += later->field[PRESENT][i];
  }
  sd_merge_totals(&cells.of, state_in(&merged), state_in(later), state_in(&merged), cells.count);
  store_part(&cells, &merged);
}

static void finish_part(const summary_job *self, const sd_output *output, part cells,
                        buffer *states) {
  ALIGNED double results[CELLS];
  sd_add_errors(&cells.of, state_in(states), cells.count);
  const sd_finishing how = {.reducer = reducer_row(output->reducer),
                            .output = output,
                            .count = cells.count,
                            .fields = state_in(states),
                            .rows = states->field[ROWS],
                            .present = states->field[PRESENT],
                            .correction = self->fold.request.correction};
  cells.of.kernels->finish(&how, results);
  sd_write_results(&self->fold, output, results, cells.count, cells.first);
}

static bool visit_cells(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const summary_job *self = (summary_job *)job;
  const sd_fold_request *request = &self->fold.request;
  const uint32_t end = min32((task + 1) * TASK_CELLS, request->segments * request->width);
  buffer states;
  for (const sd_output *output = request->outputs;
       output < request->outputs + request->output_count; output++) {
    part cells = part_of(&self->fold, output, self->summaries);
    for (cells.first = task * TASK_CELLS; cells.first < end; cells.first += CELLS) {
      cells.count = part_size(end, cells.first, CELLS);
      load_part(&cells, &states);
      self->visit(self, output, cells, &states);
    }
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
  self->visit = merge_part;
  self->into = into;
  self->ids = ids;
}

void sd_finish_summaries(sd_job *job, const sd_fold_request *request, const double *summaries) {
  plan_visit(job, request, summaries)->visit = finish_part;
}
