// From slots to finished results, through summaries: float64 planes of all the accumulators.
#include "core/simd.h"
#include "reduce/fold.h"

enum { MAX_SUMMARY_PLANES = 32 };

uint32_t sd_summary_planes(const sd_fold_job *fold) {
  uint32_t planes = 1;
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    planes += total_planes(fold->accumulators[i]);
  }
  return planes;
}

static void raise_overflow(sd_fold_job *fold, sd_accumulator of, bool overflowed) {
  if (overflowed) fold->job.outcome |= range_alarm(total_family(of.family) == PRODUCT);
}

void sd_summarise(sd_fold_job *fold, const sd_slots *slots, sd_cells cells, sd_totals summary) {
  fold->kernels->settle(slots, cells);
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    const sd_slots *own = &slots[i];
    bool overflowed = own->overflowed;
    fold->kernels->widen(own, cells, summary);
    for (uint32_t s = 0; own->in_order && s < cells.slots; s++)
      summary.at[s] += total_at(own, cells.slot + s)[1];
    for (uint32_t s = 0; own->totals_used && !own->in_order && s < cells.slots; s++) {
      double *total = total_at(own, cells.slot + s);
      if (!total) continue;
      overflowed |=
          sd_merge_totals(own->of, (sd_totals){summary.at + s * cells.columns, summary.stride},
                          (sd_totals){total + 1 + cells.column, own->width}, cells.columns);
    }
    raise_overflow(fold, own->of, overflowed);
    summary.at += total_planes(own->of) * summary.stride;
  }
  const sd_slots counter = slots[0];
  for (uint32_t s = 0; s < cells.slots; s++) {
    const double *total = total_at(&counter, cells.slot + s);
    const double rows = rows_held(&counter, cells.slot + s) + (total ? *total : 0);
    if (cells.columns == 1) {
      summary.at[s] = rows;
    } else {
      fill_doubles(summary.at + s * cells.columns, rows, cells.columns);
    }
  }
}

void sd_merge_summaries(sd_fold_job *fold, sd_totals into, sd_totals from, uint32_t cells) {
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    const sd_accumulator of = fold->accumulators[i];
    raise_overflow(fold, of, sd_merge_totals(of, into, from, cells));
    into.at += total_planes(of) * into.stride;
    from.at += total_planes(of) * from.stride;
  }
  sd_merge_totals((sd_accumulator){.family = SUM}, into, from, cells);
}

static bool has_totals(const sd_fold_job *fold, const sd_slots *slots, sd_cells cells) {
  for (uint32_t i = 0; i < fold->accumulator_count; i++) {
    for (uint32_t s = 0; slots[i].totals_used && s < cells.slots; s++) {
      if (total_at(&slots[i], cells.slot + s)) return true;
    }
  }
  return false;
}

static void finish_directly(sd_fold_job *fold, const sd_slots *slots, sd_cells cells,
                            uint32_t first) {
  (fold->arithmetic == SD_FLOAT32 ? sd_finish_directly_f32 : sd_finish_directly_f64)(fold, slots,
                                                                                     cells, first);
  for (uint32_t i = 0; i < fold->accumulator_count; i++)
    raise_overflow(fold, slots[i].of, slots[i].overflowed);
}

NOINLINE void finish_cells(sd_fold_job *fold, const sd_slots *slots, uint32_t parts, sd_cells cells,
                           uint32_t first) {
  ALIGNED double merged[MAX_SUMMARY_PLANES * FINISH_CELLS];
  ALIGNED double next[MAX_SUMMARY_PLANES * FINISH_CELLS];
  const uint32_t count = cells.slots * cells.columns;
  const sd_totals summary = {merged, FINISH_CELLS};
  sd_summarise(fold, slots, cells, summary);
  for (uint32_t part = 1; part < parts; part++) {
    sd_summarise(fold, slots + part * fold->accumulator_count, cells,
                 (sd_totals){next, FINISH_CELLS});
    sd_merge_summaries(fold, summary, (sd_totals){next, FINISH_CELLS}, count);
  }
  sd_finish_summary(fold, summary, count, first);
}

void sd_finish_slots(sd_fold_job *fold, const sd_slots *slots, uint32_t parts, uint32_t first,
                     uint32_t count, uint32_t segment, uint32_t column) {
  const uint32_t width = slots->width;

  const uint32_t together = width == fold->width ? max32(1, FINISH_CELLS / width) : 1;
  for (uint32_t slot = first; slot < first + count; slot += together) {
    sd_cells cells = {slot, part_size(first + count, slot, together), 0, width};
    const uint32_t result = (segment + slot) * fold->width + column;
    const bool direct = parts == 1 && fold->direct && !has_totals(fold, slots, cells);
    for (; cells.column < width; cells.column += FINISH_CELLS) {
      cells.columns = part_size(width, cells.column, FINISH_CELLS);
      if (direct) {
        finish_directly(fold, slots, cells, result + cells.column);
      } else {
        finish_cells(fold, slots, parts, cells, result + cells.column);
      }
    }
  }
}
