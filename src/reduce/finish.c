// From states to results: directly from partial states where they are all there is, and otherwise
// through float64 subtotals.
#include "core/convert.h"
#include "core/vmath.h"
#include "reduce/fold.h"

// ---- Writing results ----

void sd_write_results(const sd_fold *fold, const sd_output *output, double *values, uint32_t count,
                      uint32_t first) {
  ALIGNED double earlier[SD_FINISH_CELLS];
  if (is_real_of_complex(fold, output) && output->as_complex) {
    for (uint32_t i = 1; i < count; i += 2) values[i] = 0;
  } else if (is_real_of_complex(fold, output)) {
    count /= 2;
    first /= 2;
    for (uint32_t i = 1; i < count; i++) values[i] = values[2 * i];
  }
  const uint32_t run = output->run ? output->run : UINT32_MAX;
  uint32_t origin = first / run * output->pitch;
  for (uint32_t within = first % run, n; count > 0;
       within = 0, origin += output->pitch, values += n, count -= n) {
    char *out = (char *)output->out + (origin + within) * dtype_bytes(output->dtype);
    n = min32(count, run - within);
    if (fold->keeps_finite) {
      sd_convert_block(out, output->dtype, n, earlier, SD_FLOAT64);
      for (uint32_t i = 0; i < n; i++) values[i] = isfinite(earlier[i]) ? earlier[i] : values[i];
    }
    sd_narrow_block(values, n, out, output->dtype);
  }
}

// The states of up to SD_FINISH_CELLS cells, which are results `first` and on.
typedef struct {
  sd_dtype dtype;
  uint32_t count, first;
  const void *rows;
  sd_fields fields[MAX_ACCUMULATORS];
} ready_cells;

static bool has_empty_cell(const sd_finishing *how, sd_dtype dtype) {
  for (uint32_t i = 0; i < how->count; i++) {
    if (dtype == SD_FLOAT32 ? ((const float *)how->rows)[i] == 0
                            : ((const double *)how->rows)[i] == 0)
      return true;
  }
  return false;
}

// Returns the range flags.
static uint32_t finish_output(const sd_fold *fold, const sd_planned_output *planned,
                              const ready_cells *cells) {
  ALIGNED float narrow[SD_FINISH_CELLS];
  ALIGNED double wide[SD_FINISH_CELLS];
  const sd_output *output = planned->output;
  const uint32_t size = dtype_bytes(cells->dtype);
  sd_finishing how = finishing_of(fold, planned);
  how.count = cells->count;
  how.fields = cells->fields[planned->accumulator];
  how.rows = how.present = cells->rows;
  how.centre = fold->request.centre ? fold->request.centre + cells->first : NULL;
  if (planned->counter != NO_COUNTER) {
    const sd_traits *traits = &fold->accumulators[planned->counter].kernels->traits;
    const sd_fields counts = cells->fields[planned->counter];
    how.present = (const char *)counts.at + traits->count_field * counts.stride * size;
    if (traits->tallies) how.rows = counts.at;
  }
  if (fold->sink) return fold->sink(fold, planned, &how, cells->first);
  const sd_kernels *kernels =
      &(cells->dtype == SD_FLOAT32 ? sd_kernels_f32 : sd_kernels_f64)[planned->type];
  uint32_t flags = output->reports_empty && has_empty_cell(&how, cells->dtype) ? SD_HAD_EMPTY : 0;
  if (stores_directly(fold, output, cells->dtype))
    return flags | kernels->finish(&how, (char *)output->out + cells->first * size);
  flags |= kernels->finish(&how, cells->dtype == SD_FLOAT32 ? (void *)narrow : wide);
  if (cells->dtype == SD_FLOAT32)
    sd_convert_block(narrow, SD_FLOAT32, cells->count, wide, SD_FLOAT64);
  sd_write_results(fold, output, wide, cells->count, cells->first);
  return flags;
}

static void finish_outputs(sd_fold *fold, const ready_cells *cells) {
  uint32_t flags = 0;
  for (uint32_t i = 0; i < fold->output_count; i++)
    flags |= finish_output(fold, &fold->outputs[i], cells);
  if (flags) fold->job.outcome |= flags;
}

// ---- Through subtotals ----

uint32_t sd_subtotal_fields(const sd_fold *fold) {
  uint32_t fields = 1;
  for (uint32_t i = 0; i < fold->accumulator_count; i++)
    fields += total_fields(&fold->accumulators[i]);
  return fields;
}

INLINE sd_fields after(sd_fields fields, uint32_t count) {
  return (sd_fields){field_of(fields, count), fields.stride};
}

void sd_take_subtotal(const sd_fold *fold, const sd_states *states, sd_cells cells, sd_fields out) {
  for (uint32_t g = 0; g < cells.groups; g++) {
    const double *total = total_at(states, cells.group + g);
    fill_doubles(field_of(out, 0) + g * cells.columns,
                 rows_held(states, cells.group + g) + (total ? *total : 0), cells.columns);
  }
  out = after(out, 1);
  for (const sd_states *own = states; own < states + fold->accumulator_count;
       out = after(out, total_fields(own->of)), own++) {
    sd_widen(own, cells, out);
    for (uint32_t g = 0; own->totals_used && g < cells.groups; g++) {
      double *total = total_at(own, cells.group + g);
      const sd_fields partial = from_cell(out, g * cells.columns);
      if (total)
        sd_merge_totals(own->of, (sd_fields){total + 1 + cells.column, own->width}, partial,
                        partial, cells.columns);
    }
  }
}

void sd_merge_subtotals(const sd_fold *fold, sd_fields into, sd_fields later, uint32_t cells) {
  for (uint32_t i = 0; i < cells; i++) field_of(into, 0)[i] += field_of(later, 0)[i];
  for (uint32_t i = 0, field = 1; i < fold->accumulator_count;
       field += total_fields(&fold->accumulators[i++]))
    sd_merge_totals(&fold->accumulators[i], after(into, field), after(later, field),
                    after(into, field), cells);
}

void sd_add_errors(const sd_accumulator *of, sd_fields totals, uint32_t cells) {
  const uint32_t fields = of->total->traits.fields;
  for (uint32_t f = 0; is_compensated(of) && f < fields; f++) {
    double *sums = field_of(totals, f);
    for (uint32_t i = 0; i < cells; i++)
      sums[i] += isfinite(sums[i]) ? field_of(totals, fields + f)[i] : 0;
  }
}

void sd_finish_subtotal(sd_fold *fold, sd_fields subtotal, uint32_t cells, uint32_t first) {
  for (uint32_t done = 0; done < cells; done += SD_FINISH_CELLS) {
    const sd_fields part = from_cell(subtotal, done);
    ready_cells ready = {.dtype = SD_FLOAT64,
                         .count = part_size(cells, done, SD_FINISH_CELLS),
                         .first = first + done,
                         .rows = part.at};
    for (uint32_t i = 0, field = 1; i < fold->accumulator_count;
         field += total_fields(&fold->accumulators[i++])) {
      ready.fields[i] = after(part, field);
      sd_add_errors(&fold->accumulators[i], ready.fields[i], ready.count);
    }
    finish_outputs(fold, &ready);
  }
}

// Each of two buffers has this many numbers. With many fields, fewer cells are finished together.
enum { BUFFER_NUMBERS = 24 * SD_FINISH_CELLS };

NOINLINE void finish_by_subtotal(sd_fold *fold, const sd_states *states, uint32_t parts,
                                 sd_cells cells, uint32_t first) {
  ALIGNED double merged[BUFFER_NUMBERS + SPARE_DOUBLES], next[BUFFER_NUMBERS + SPARE_DOUBLES];
  const uint32_t count = cells.groups * cells.columns;
  sd_take_subtotal(fold, states, cells, (sd_fields){merged, count});
  for (uint32_t part = 1; part < parts; part++) {
    sd_take_subtotal(fold, states + part * fold->accumulator_count, cells,
                     (sd_fields){next, count});
    sd_merge_subtotals(fold, (sd_fields){merged, count}, (sd_fields){next, count}, count);
  }
  sd_finish_subtotal(fold, (sd_fields){merged, count}, count, first);
}

// ---- Directly ----

// Writes how many rows each cell has, in the arithmetic. `out` has room for one more vector.
static void count_rows(const sd_states *states, sd_cells cells, char *out) {
  const sd_dtype dtype = states->of->arithmetic;
  const uint32_t start = head_start(&states->of->kernels->traits);
  const uint32_t bytes = cells.columns * dtype_bytes(dtype);
  for (uint32_t g = 0; g < cells.groups; g++) {
    const int32_t rows = (int32_t)(states->held[cells.group + g] - start);
    const vec reals = dtype == SD_FLOAT32 ? (vec)wasm_f32x4_splat((float)rows) : splat(rows);
    for (uint32_t i = 0; i < bytes; i += 16) store(out + g * bytes + i, reals);
  }
}

NOINLINE void finish_directly(sd_fold *fold, const sd_states *states, sd_cells cells,
                              uint32_t first) {
  ALIGNED double rows[SD_FINISH_CELLS + SPARE_DOUBLES], gathered[BUFFER_NUMBERS];
  ready_cells ready = {.dtype = fold->arithmetic,
                       .count = cells.groups * cells.columns,
                       .first = first,
                       .rows = rows};
  count_rows(states, cells, (char *)rows);
  char *unused = (char *)gathered;
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    const sd_states *own = &states[i];
    if (!own->of->kernels->traits.fields) continue;
    void *first_field = (void *)sd_adjacent_field(own, cells, 0, unused);
    const bool copied = first_field == unused;
    ready.fields[i] = (sd_fields){first_field, copied ? ready.count : own->field_pitch};
    for (uint32_t f = 1; copied && f < own->of->kernels->traits.fields; f++)
      sd_adjacent_field(own, cells, f, unused + f * ready.count * fold->real_bytes);
    unused += own->of->kernels->traits.fields * ready.count * fold->real_bytes;
  }
  finish_outputs(fold, &ready);
}

static bool has_totals(const sd_fold *fold, const sd_states *states, sd_cells cells) {
  for (const sd_states *own = states; own < states + fold->accumulator_count; own++) {
    for (uint32_t g = 0; own->totals_used && g < cells.groups; g++) {
      if (own->total_of[cells.group + g]) return true;
    }
  }
  return false;
}

void sd_finish_states(sd_fold *fold, const sd_states *states, uint32_t parts, sd_cells all,
                      uint32_t first) {
  // An even number, which keeps the two parts of a complex value together.
  const uint32_t most = min32(SD_FINISH_CELLS, BUFFER_NUMBERS / sd_subtotal_fields(fold) / 2 * 2);
  const uint32_t together = fold->tiles == 1 ? max32(1, most / all.columns) : 1;
  for (uint32_t done = 0; done < all.groups; done += together) {
    sd_cells cells = {.group = all.group + done, .groups = part_size(all.groups, done, together)};
    const bool direct = parts == 1 && fold->direct && !has_totals(fold, states, cells);
    for (; cells.column < all.columns; cells.column += most) {
      const uint32_t result = first + done * fold->width + cells.column;
      cells.columns = part_size(all.columns, cells.column, most);
      if (direct) {
        finish_directly(fold, states, cells, result);
      } else {
        finish_by_subtotal(fold, states, parts, cells, result);
      }
    }
  }
}
