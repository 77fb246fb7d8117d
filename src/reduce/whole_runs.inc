// Sums and means of short runs of wide rows, straight from registers to results, for one dtype.
// Most of message passing is this, where passing through slots would add a quarter to the time.
#include "reduce/items.h"
#include "reduce/results.h"

INLINE void sum_columns(uint32_t vectors, finishing *f, const sd_rows *rows, uint32_t first,
                        uint32_t end, uint32_t column, real *out) {
  state s[MAX_VECTORS] = {0};
  step_columns(SUM, vectors, LANES, &(context){0}, s, 0, column, rows, first, end);
  const vec count = splat((real)(int32_t)(end - first));
  UNROLLED_FOR (uint32_t v = 0; v < vectors; v++) {
    store(out + column + v * LANES, result_of(SUM, false, f, (cell){s[v], count, count}));
  }
}

void TYPED(sd_sum_whole_runs)(sd_fold_job *fold, const sd_rows *given, const sd_runs *runs,
                       uint32_t first_result) {
  finishing f = begin_finishing(fold, fold->outputs);
  f.rescues = false;
  const sd_rows rows = *given;
  const uint32_t width = fold->width;
  real *out = (real *)fold->outputs->out + first_result;
  for (const uint32_t *run = runs->bounds, *end = run + runs->count; run != end;
       run++, out += width) {
    uint32_t column = 0;
    for (; column + MAX_VECTORS * LANES <= width; column += MAX_VECTORS * LANES) {
      sum_columns(MAX_VECTORS, &f, &rows, run[0], run[1], column, out);
    }
    // The last step may go over some columns again.
    for (; column < width; column += 4 * LANES) {
      sum_columns(4, &f, &rows, run[0], run[1], min32(column, width - 4 * LANES), out);
    }
  }
  raise_alarms(fold, &f);
}
