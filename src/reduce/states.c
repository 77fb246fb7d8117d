// The groups' states: making and clearing them, giving their rows to the kernels a summation block
// at a time, and merging each full block into its total.
#include "core/convert.h"
#include "core/tuning.h"
#include "core/vmath.h"
#include "reduce/fold.h"

INLINE const sd_traits *traits_of(const sd_states *states) { return &states->of->kernels->traits; }

INLINE char *partial_field(const sd_states *states, uint32_t group, uint32_t field) {
  return (char *)states->partials + (group * states->group_pitch + field * states->field_pitch) *
                                        dtype_bytes(states->of->arithmetic);
}

void sd_carve_states(const sd_fold *fold, sd_arena *arena, sd_states *states, sd_states_size size) {
  // Fields that lie a power of two apart would compete for a few sets of the cache.
  enum { FIELD_PADDING = 16 };
  const bool by_group = fold->driver == SD_UNORDERED_DRIVER;
  const uint64_t groups = fold->window;
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    const sd_accumulator *of = &fold->accumulators[i];
    const sd_traits *traits = &of->kernels->traits;
    sd_states carved = {.of = of,
                        .width = size.columns,
                        .group_pitch = by_group ? traits->fields * size.columns : size.columns,
                        .field_pitch =
                            by_group ? size.columns : fold->window * size.columns + FIELD_PADDING};
    const uint64_t numbers =
        by_group ? groups * carved.group_pitch : traits->fields * carved.field_pitch;
    uint64_t totals = size.longest > first_block(traits)
                          ? clamp32(size.rows / first_block(traits), 1, fold->window)
                          : 0;
    if (of->kernel == SD_SCATTER_TOTALS_KERNEL) totals = groups;
    carved.partials =
        size.partials ? size.partials : sd_carve(arena, numbers * fold->real_bytes + SPARE_BYTES);
    carved.held = sd_carve(arena, groups * sizeof(uint32_t));
    carved.total_of = totals ? sd_carve(arena, groups * sizeof(uint32_t)) : NULL;
    carved.totals = sd_carve(
        arena, totals * (1 + total_fields(of) * size.columns) * sizeof(double) + SPARE_BYTES);
    if (states) states[i] = carved;
  }
}

static void fill_identity(const sd_traits *traits, uint32_t field, sd_dtype dtype, void *out,
                          uint32_t count) {
  const double value = field < traits->fields ? traits->identity[field] : 0;
  vec pattern = dtype == SD_FLOAT32 ? (vec)wasm_f32x4_splat((float)value)
                                    : (vec){value, traits->complex ? 0 : value};
  if (isnan(value)) pattern = (vec)mask_of(true);
  fill_bytes(out, pattern, count * dtype_bytes(dtype));
}

// Of one group, or of several that follow each other in each field.
static void clear_partials(const sd_states *states, uint32_t first, uint32_t count) {
  for (uint32_t f = 0; f < traits_of(states)->fields; f++)
    fill_identity(traits_of(states), f, states->of->arithmetic, partial_field(states, first, f),
                  count * states->width);
}

void sd_clear_totals(const sd_accumulator *of, sd_fields totals, uint32_t cells) {
  for (uint32_t f = 0; f < total_fields(of); f++)
    fill_identity(&of->total->traits, f, SD_FLOAT64, field_of(totals, f), cells);
}

static double *open_total(sd_states *states, uint32_t group) {
  if (total_at(states, group)) return total_at(states, group);
  states->total_of[group] = ++states->totals_used;
  double *total = total_at(states, group);
  total[0] = 0;
  sd_clear_totals(states->of, (sd_fields){total + 1, states->width}, states->width);
  return total;
}

// Groups are reset in order, from 0.
void sd_reset_states(const sd_fold *fold, sd_states *states, uint32_t first, uint32_t count) {
  for (sd_states *own = states; own < states + fold->accumulator_count; own++) {
    // Where a group's fields lie together, the first group is copied to the others.
    const uint32_t cleared = own->group_pitch == own->width ? count : 1;
    const uint32_t bytes = own->group_pitch * fold->real_bytes;
    char *blank = partial_field(own, first, 0);
    clear_partials(own, first, cleared);
    for (uint32_t done = cleared; done < count; done *= 2)
      copy_bytes(blank + done * bytes, blank, part_size(count, done, done) * bytes);
    fill_bytes(own->held + first, (vec)wasm_u32x4_splat(head_start(traits_of(own))),
               count * sizeof(uint32_t));
    if (own->total_of) zero_bytes(own->total_of + first, count * sizeof(uint32_t));
    if (first == 0) own->totals_used = 0;
    for (uint32_t i = 0; own->of->kernel == SD_SCATTER_TOTALS_KERNEL && i < count; i++)
      open_total(own, first + i);
  }
}

// ---- Totals ----

const void *sd_adjacent_field(const sd_states *states, sd_cells cells, uint32_t field,
                              void *buffer) {
  const uint32_t size = dtype_bytes(states->of->arithmetic);
  const uint32_t bytes = cells.columns * size, pitch = states->group_pitch * size;
  const char *in = partial_field(states, cells.group, field) + cells.column * size;
  if (cells.groups == 1 || pitch == bytes) return in;
  for (uint32_t g = 0; g < cells.groups; g++)
    copy_bytes((char *)buffer + g * bytes, in + g * pitch, bytes);
  return buffer;
}

static void widen_field(const sd_states *states, sd_cells cells, uint32_t field, double *out) {
  ALIGNED double buffer[SD_FINISH_CELLS];
  const void *in = sd_adjacent_field(states, cells, field, buffer);
  const uint32_t count = cells.groups * cells.columns;
  if (states->of->arithmetic == SD_FLOAT32 && field && field == traits_of(states)->position_field) {
    for (uint32_t i = 0; i < count; i++)
      ((uint64_t *)out)[i] = ((const uint32_t *)in)[i] * 0x100000001ULL;
  } else {
    sd_convert_block(in, states->of->arithmetic, count, out, SD_FLOAT64);
  }
}

void sd_widen(const sd_states *states, sd_cells cells, sd_fields out) {
  for (uint32_t f = 0; f < total_fields(states->of); f++) {
    if (f < traits_of(states)->fields) {
      widen_field(states, cells, f, field_of(out, f));
    } else if (traits_of(states)->total_type) {
      for (uint32_t g = 0; g < cells.groups; g++)
        fill_doubles(field_of(out, f) + g * cells.columns, rows_held(states, cells.group + g),
                     cells.columns);
    } else {
      zero_bytes(field_of(out, f), cells.groups * cells.columns * sizeof(double));
    }
  }
}

INLINE void add_field(bool compensated, sd_fields earlier, sd_fields later, sd_fields out,
                      uint32_t field, uint32_t error, uint32_t cells) {
  for (uint32_t i = 0; i < cells; i += LANES) {
    const uint32_t lanes = min32(LANES, cells - i);
    vec high = load_lanes(field_of(earlier, field) + i, lanes);
    vec low = compensated ? load_lanes(field_of(earlier, error) + i, lanes) +
                                load_lanes(field_of(later, error) + i, lanes)
                          : splat(0);
    add_compensated(&high, &low, load_lanes(field_of(later, field) + i, lanes));
    store_lanes(field_of(out, field) + i, high, lanes);
    if (compensated) store_lanes(field_of(out, error) + i, low, lanes);
  }
}

void sd_merge_totals(const sd_accumulator *of, sd_fields earlier, sd_fields later, sd_fields out,
                     uint32_t cells) {
  const uint32_t fields = of->total->traits.fields;
  if (!of->total->traits.additive) return of->total->merge(of, &earlier, &later, &out, cells);
  for (uint32_t f = 0; f < fields; f++) {
    if (is_compensated(of)) {
      add_field(true, earlier, later, out, f, fields + f, cells);
    } else {
      add_field(false, earlier, later, out, f, 0, cells);
    }
  }
}

// Merges a group's partial state into its total, to make room for a new summation block.
NOINLINE void flush(sd_states *states, uint32_t group) {
  enum { CHUNK = 256 };
  ALIGNED double buffer[2 * MAX_FIELDS * CHUNK];
  const uint32_t width = states->width;
  const uint32_t rows = states->held[group] = rows_held(states, group);
  double *total = open_total(states, group);
  for (uint32_t column = 0; column < width; column += CHUNK) {
    const sd_cells cells = {
        .group = group, .groups = 1, .column = column, .columns = part_size(width, column, CHUNK)};
    const sd_fields own = {total + 1 + column, width};
    sd_widen(states, cells, (sd_fields){buffer, CHUNK});
    sd_merge_totals(states->of, own, (sd_fields){buffer, CHUNK}, own, cells.columns);
  }
  total[0] += rows;
  states->held[group] = 0;
  clear_partials(states, group, 1);
  // The mean so far is the centre of the next block.
  if (traits_of(states)->shifted)
    sd_narrow_block(total + 1, width, partial_field(states, group, 0), states->of->arithmetic);
}

// ---- Giving rows to the kernels ----

// The rows in a summation block of the interleaved kernel. It first adds a row of each stream
// together, so a block of the same depth holds `streams` times as many. Moments are centred on the
// mean of the earlier rows, so their block is at most four times as long as those.
static uint32_t interleaved_block(const sd_states *states, uint32_t group) {
  const sd_traits *traits = traits_of(states);
  const uint32_t block = summation_block(traits);
  const double *total = total_at(states, group);
  if (!traits->shifted) return traits->exact ? block : block * traits->streams;
  return total ? clamp32((uint64_t)*total * (SD_SUMMATION_BLOCK / SD_FIRST_BLOCK), block,
                         (block - traits->streams) * traits->streams)
               : block;
}

static void fold_run(sd_states *states, const sd_rows *rows, int32_t group, uint32_t first,
                     uint32_t end) {
  const sd_kernels *kernels = states->of->kernels;
  const sd_traits *traits = &kernels->traits;
  sd_fold_kernel kernel = states->width >= SD_WIDE_COLUMNS ? SD_WIDE_KERNEL : SD_NARROW_KERNEL;
  if (rows->interleaved) kernel = SD_INTERLEAVED_KERNEL;
  if (rows->flags || !kernels->fold[kernel]) kernel = SD_GENERAL_KERNEL;
  while (first < end) {
    const uint32_t block =
        rows->interleaved ? interleaved_block(states, group) : summation_block(traits);
    const uint32_t held = states->held[group];
    if (held >= block) {
      flush(states, group);
      continue;
    }
    uint32_t room = block - held;
    // An inner block is about SD_INNER_BLOCK additions deep, and adds 1 to the depth of the state.
    // So an empty state can take 48 of them. Moments take fewer, since all share one centre.
    if (kernel == SD_NARROW_KERNEL && !rows_held(states, group))
      room = max32(room, (traits->shifted ? 4 : 48) *
                             inner_block_rows(traits, 16 / dtype_bytes(states->of->arithmetic),
                                              states->width));
    uint32_t bounds[] = {first, first + min32(end - first, room)};
    kernels->fold[kernel](states, rows, &(sd_runs){.bounds = bounds, .groups = &group, .count = 1},
                          0);
    states->held[group] = held + (bounds[1] - first);
    first = bounds[1];
  }
}

// The planned kernel takes as many runs as suit it, and each other run goes by itself.
void sd_fold_runs(sd_states *states, const sd_rows *rows, const sd_runs *runs) {
  sd_fold_fn *const *kernels = states->of->kernels->fold;
  const sd_fold_kernel planned = states->of->kernel;
  sd_fold_fn *kernel = states->width < SD_WIDE_COLUMNS || !kernels[SD_WIDE_KERNEL]
                           ? kernels[SD_GENERAL_KERNEL]
                           : NULL;
  if (planned == SD_MEDIUM_KERNEL || planned == SD_LANE_PER_SEGMENT_KERNEL)
    kernel = kernels[planned];
  for (uint32_t run = 0; run < runs->count; run++) {
    if (kernel) run = kernel(states, rows, runs, run);
    if (run == runs->count) break;
    const int32_t group = runs->groups ? runs->groups[run] : (int32_t)run;
    if (group >= 0) fold_run(states, rows, group, runs->bounds[run], runs->bounds[run + 1]);
  }
}

void sd_scatter_rows(const sd_fold *fold, sd_states *states, const sd_rows *rows,
                     const int32_t *ids) {
  sd_fold_fn *kernel = states->of->kernels->fold[states->of->kernel];
  const size_t bytes = states->group_pitch * fold->real_bytes;
  // States beyond the cache are prefetched, unless a short update overlaps its own cache misses.
  const bool prefetches = (uint64_t)fold->window * bytes * fold->accumulator_count > CACHED_BYTES &&
                          (traits_of(states)->fields > 1 || bytes >= 32);
  // Short calls also let the engine swap in optimised code early in a first large job.
  const uint32_t batch = prefetches ? 512 : 2048;
  for (uint32_t first = 0; first < rows->count; first += batch) {
    const sd_runs runs = {.groups = ids,
                          .count = min32(first + batch, rows->count),
                          .skips = !isnan(fold->request.ignored)};
    if (prefetches)
      sd_prefetch_rows(states->partials, bytes, min32(bytes, 512), ids + first, runs.count - first);
    for (uint32_t row = first; (row = kernel(states, rows, &runs, row)) < runs.count;)
      flush(states, (uint32_t)ids[row]);
  }
}
