// Keeping the slots of one dtype: cutting runs into pieces, and merging full pieces into totals.
#include "core/convert.h"
#include "reduce/kernels.inc"

// Of one slot, or of several that follow each other in each plane.
static void blank_planes(const sd_slots *slots, uint32_t first, uint32_t count) {
  for (uint32_t p = 0; p < plane_count(slots->of.family); p++) {
    fill_bytes(partial_at(slots, first) + p * slots->plane_pitch,
               identity_plane(slots->of.family, p), count * slots->width * sizeof(real));
  }
}

static void reset_partials(const sd_slots *slots, uint32_t first, uint32_t count) {
  const uint32_t pitch = slots->slot_pitch;
  if (pitch == slots->width) return blank_planes(slots, first, count);
  // Otherwise a slot's planes lie together, and the first accumulator of STATISTICS has them all.
  if (slots->folded_as == STATISTICS && slots->of.family != MOMENTS) return;
  for (uint32_t i = 0; i < (slots->folded_as == STATISTICS ? STATISTICS_MEMBERS : 1); i++)
    blank_planes(slots + i, first, 1);
  real *blank = partial_at(slots, first);
  for (uint32_t done = 1; done < count; done *= 2)
    copy_bytes(blank + done * pitch, blank, part_size(count, done, done) * pitch * sizeof(real));
}

static void reset(sd_slots *slots, uint32_t first, uint32_t count) {
  reset_partials(slots, first, count);
  const vec held = (vec)wasm_u32x4_splat(slots->head_start);
  fill_bytes(slots->held + first, held, count * sizeof(uint32_t));
  if (slots->total_of) zero_bytes(slots->total_of + first, count * sizeof(uint32_t));
  if (slots->in_order) zero_bytes(total_at(slots, first), count * sizeof(f64x2));
  slots->totals_used = slots->in_order ? first + count : 0;
}

static void settle(const sd_slots *slots, sd_cells cells) {
  if (slots->folded_as != STATISTICS) return;
  real *first = partial_at(slots, cells.slot) + cells.column;
  if (slots->slot_pitch == cells.columns)
    cells = (sd_cells){.slots = 1, .columns = cells.slots * cells.columns};
  for (uint32_t slot = 0; slot < cells.slots; slot++, first += slots->slot_pitch) {
    uint32_t i = 0;
    for (; i + LANES <= cells.columns; i += LANES)
      settle_statistics(first + i, slots->plane_pitch, LANES);
    for (; i < cells.columns; i++) settle_statistics(first + i, slots->plane_pitch, 1);
  }
}

static void widen_plane(const real *in, uint32_t pitch, sd_cells cells, double *out) {
  if (cells.slots * cells.columns >= WIDE && (cells.slots == 1 || pitch == cells.columns)) {
    sd_convert_block(in, REAL_DTYPE, cells.slots * cells.columns, out, SD_FLOAT64);
  } else if (cells.columns >= WIDE) {
    for (uint32_t s = 0; s < cells.slots; s++) {
      sd_convert_block(in + s * pitch, REAL_DTYPE, cells.columns, out + s * cells.columns,
                       SD_FLOAT64);
    }
  } else {
    for (uint32_t c = 0; c < cells.columns; c++) {
      for (uint32_t s = 0; s < cells.slots; s++) out[s * cells.columns + c] = in[s * pitch + c];
    }
  }
}

static void widen_positions(const lane_int *in, uint32_t pitch, sd_cells cells, int64_t *out) {
  for (uint32_t c = 0; c < cells.columns; c++) {
    for (uint32_t s = 0; s < cells.slots; s++)
      out[s * cells.columns + c] = (int64_t)((uint32_t)in[s * pitch + c] * 0x100000001ULL);
  }
}

static void widen(const sd_slots *slots, sd_cells cells, sd_totals out) {
  const sd_family family = slots->of.family;
  const uint32_t planes = plane_count(family);
  const uint32_t pitch = slots->slot_pitch;
  const real *partial = partial_at(slots, cells.slot) + cells.column;
  for (uint32_t p = 0; p < total_planes(slots->of); p++) {
    const real *in = partial + p * slots->plane_pitch;
    double *to = out.at + p * out.stride;
    if (family == MOMENTS && p == SAMPLES) {
      for (uint32_t s = 0; s < cells.slots; s++) {
        fill_doubles(to + s * cells.columns, rows_held(slots, cells.slot + s), cells.columns);
      }
    } else if (p >= planes) {
      zero_bytes(to, cells.slots * cells.columns * sizeof(double));
    } else if (family == ARG_EXTREME && p == POSITION) {
      widen_positions((const lane_int *)in, pitch, cells, (int64_t *)to);
    } else {
      widen_plane(in, pitch, cells, to);
    }
  }
}

NOINLINE void move_to_total(sd_slots *slots, uint32_t slot) {
  enum { CHUNK = 256 };
  ALIGNED double buffer[MAX_PLANES * CHUNK];
  const uint32_t width = slots->width;
  double *total = sd_open_total(slots, slot);
  for (uint32_t column = 0; column < width; column += CHUNK) {
    const sd_cells cells = {slot, 1, column, part_size(width, column, CHUNK)};
    const sd_totals piece = {buffer, CHUNK};
    widen(slots, cells, piece);
    slots->overflowed |=
        sd_merge_totals(slots->of, (sd_totals){total + 1 + column, width}, piece, cells.columns);
  }
  blank_planes(slots, slot, 1);
  if (!has_moments(slots->of.family)) return;
  real *centre = partial_at(slots, slot) + CENTRE * slots->plane_pitch;
  if (width == 1) {
    *centre = (real)total[1 + CENTRE];
  } else {
    sd_convert_block(total + 1 + CENTRE * width, SD_FLOAT64, width, centre, REAL_DTYPE);
  }
}

// Makes room for a new piece.
static void flush(sd_slots *slots, uint32_t slot) {
  const uint32_t rows = slots->held[slot] = rows_held(slots, slot);
  settle(slots, (sd_cells){slot, 1, 0, slots->width});
  move_to_total(slots, slot);
  if (slots->folded_as == STATISTICS) move_to_total(slots + 1, slot); // the sum
  *total_at(slots, slot) += rows;
  slots->held[slot] = 0;
}

// Each row of strands is one addition to a partial. Moments may lie as far from their centre, the
// mean so far, as when a whole piece follows a short one.
static uint32_t strand_piece(const sd_slots *slots, uint32_t slot) {
  const sd_family family = slots->folded_as;
  const uint32_t piece = piece_rows(family, REAL_DTYPE);
  const double *total = total_at(slots, slot);
  if (family == EXTREME || (family == MOMENTS && !total)) return piece;
  if (family == SUM) return piece * strand_count(SUM);
  return clamp32((uint64_t)*total * (PIECE / SHORT_PIECE), piece,
                 (piece - MAX_STRANDS) * MAX_STRANDS);
}

// Sums each lap of rows by itself, and adds that as one row. A partial of LAP_ROWS laps is then
// only a piece of additions deep. It pays where a piece has few values. UNCUT_ROWS in
// js/verbs/fold.js relies on runs of two pieces not coming here.
enum { LAP_ROWS = PIECE / 2, MAX_LAP_WIDTH = 128 };
NOINLINE void sum_by_laps(sd_slots *slots, const sd_rows *rows, uint32_t slot, uint32_t first,
                          uint32_t end) {
  ALIGNED real sums[MAX_LAP_WIDTH];
  sd_slots lap = {.of = slots->of, .width = slots->width, .partials = sums};
  const sd_rows as_row = {.pointers = (const void *[]){sums}};
  for (; first < end; first += LAP_ROWS) {
    fill(sums, 0, lap.width);
    kernels_of[SUM].wide(&lap, rows, 0, first, min32(first + LAP_ROWS, end));
    kernels_of[SUM].wide(slots, &as_row, slot, 0, 1);
  }
}

static void fold_run(sd_slots *slots, const sd_rows *rows, uint32_t slot, uint32_t first,
                     uint32_t end) {
  const sd_family family = slots->folded_as;
  while (first < end) {
    const uint32_t piece =
        takes_strands(family, rows) ? strand_piece(slots, slot) : piece_rows(family, REAL_DTYPE);
    if (slots->held[slot] >= piece) {
      flush(slots, slot);
      continue;
    }
    uint32_t room = piece - slots->held[slot];
    run_fn *kernel = slots->width >= WIDE ? kernels_of[family].wide : kernels_of[family].narrow;
    if (slots->width < WIDE && !rows_held(slots, slot)) {
      room = max32(room, laps_per_piece(family) * lap_rows(family, slots->width));
    } else if (family == SUM && room == piece && end - first > 2 * piece &&
               slots->width <= MAX_LAP_WIDTH) {
      room = LAP_ROWS * LAP_ROWS;
      kernel = sum_by_laps;
    }
    const uint32_t count = min32(end - first, room);
    kernel(slots, rows, slot, first, first + count);
    slots->held[slot] += count;
    first += count;
  }
}

// Counting takes only the runs' lengths.
static void count_runs(uint32_t *held, const sd_runs *runs) {
  for (uint32_t run = 0; run < runs->count; run += 4) {
    const uint32_t lanes = min32(4, runs->count - run);
    const u32x4 lengths = (u32x4)load_words(runs->bounds + run + 1, lanes) -
                          (u32x4)load_words(runs->bounds + run, lanes);
    store_words(held + run, (v128_t)((u32x4)load_words(held + run, lanes) + lengths), lanes);
  }
}

static void fold_runs(sd_slots *slots, const sd_rows *rows, const sd_runs *runs) {
  if (slots->of.family == ROWS && !runs->slots) {
    count_runs(slots->held, runs);
    return;
  }
  const family_kernels *kernels = &kernels_of[slots->folded_as];
  const uint32_t *bounds = runs->bounds;
  const bool abreast = slots->width == 1 && !runs->slots && !is_rare(slots->folded_as);
  const bool along =
      abreast && folds_along(slots->folded_as) && bounds[runs->count] >= ALONG_ROWS * runs->count;
  for (uint32_t run = 0; run < runs->count; run++) {
    const uint32_t length = bounds[run + 1] - bounds[run];
    if (along) {
      run = kernels->middling(slots, rows, runs, run);
    } else if (abreast && length <= ABREAST_ROWS) {
      run = kernels->abreast(slots, rows, runs, run);
    } else if (slots->width < WIDE && length < SHORT_RUN) {
      run = kernels->short_runs(slots, rows, runs, run);
    }
    if (run == runs->count) break;
    const int32_t slot = runs->slots ? runs->slots[run] : (int32_t)run;
    if (slot >= 0) fold_run(slots, rows, (uint32_t)slot, bounds[run], bounds[run + 1]);
  }
}

static void scatter(sd_slots *slots, const sd_rows *rows, const int32_t *ids, uint32_t count,
                    bool cold) {
  // A short step on a small slot overlaps its own cache misses.
  const uint32_t planes = plane_count(slots->folded_as);
  const size_t slot_bytes = planes * slots->width * sizeof(real);
  cold = cold && (planes >= 2 || slot_bytes >= 32);
  // Short calls also let the engine swap in optimised code early in a first large job.
  const uint32_t batch = cold ? 512 : 2048;
  for (uint32_t first = 0; first < count; first += batch) {
    const uint32_t length = part_size(count, first, batch);
    if (LANES == 4 && slots->in_order) {
      scatter_to_totals(slots, (const real *)rows->values + first, ids + first, length);
    } else if (slots->keeps_records) {
      scatter_records(slots, (const real *)rows->values + first, ids + first, length);
    } else {
      if (cold)
        sd_touch_rows(slots->partials, slot_bytes, min32(slot_bytes, 512), ids + first, length);
      const uint32_t end = first + length;
      for (uint32_t row = first;
           (row = kernels_of[slots->folded_as].scatter(slots, rows, ids, row, end)) < end;)
        flush(slots, (uint32_t)ids[row]);
    }
  }
}

const sd_fold_kernels TYPED(sd_fold_kernels) = {reset, fold_runs, scatter, settle, widen};
