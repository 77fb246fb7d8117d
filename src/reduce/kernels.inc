// Each loop that folds rows into slots, specialised for each family, for one dtype.
#include "reduce/middling_runs.inc"
#include "reduce/scatter.inc"
#include "reduce/wide_runs.inc"

typedef void run_fn(sd_slots *, const sd_rows *, uint32_t slot, uint32_t first, uint32_t end);
typedef uint32_t runs_fn(sd_slots *, const sd_rows *, const sd_runs *, uint32_t run);

typedef struct {
  run_fn *wide;
  run_fn *narrow;
  runs_fn *short_runs;
  runs_fn *abreast;
  runs_fn *middling;
  uint32_t (*scatter)(sd_slots *, const sd_rows *, const int32_t *ids, uint32_t row, uint32_t end);
} family_kernels;

// Gives a loop its context `c`, and hands on any alarm to the slots `s`. Only a product can come
// back into range, so the others are checked when they are merged or finished.
#define IN_CONTEXT(F, statement)                                                                   \
  context c = context_of(s->of);                                                                   \
  statement;                                                                                       \
  if (total_family(F) == PRODUCT && raises_alarm(&c)) s->overflowed = true

#define SPECIALISE(F)                                                                              \
  NOINLINE void TYPED(wide_##F)(sd_slots * s, const sd_rows *r, uint32_t slot, uint32_t first,     \
                                uint32_t end) {                                                    \
    IN_CONTEXT(F, if ((F) != ROWS) fold_wide(F, &c, *s, *r, slot, first, end));                    \
  }                                                                                                \
  NOINLINE void TYPED(narrow_##F)(sd_slots * s, const sd_rows *r, uint32_t slot, uint32_t first,   \
                                  uint32_t end) {                                                  \
    IN_CONTEXT(F, if ((F) != ROWS) fold_narrow(F, &c, s, *r, slot, first, end));                   \
  }                                                                                                \
  NOINLINE uint32_t TYPED(short_runs_##F)(sd_slots * s, const sd_rows *r, const sd_runs *runs,     \
                                          uint32_t run) {                                          \
    IN_CONTEXT(F, run = fold_short_runs(F, &c, *s, *r, *runs, run));                               \
    return run;                                                                                    \
  }                                                                                                \
  NOINLINE uint32_t TYPED(abreast_##F)(sd_slots * s, const sd_rows *r, const sd_runs *runs,        \
                                       uint32_t run) {                                             \
    IN_CONTEXT(F, if ((F) != ROWS && !is_rare(F)) run = fold_abreast(F, &c, *s, *r, *runs, run));  \
    return run;                                                                                    \
  }                                                                                                \
  NOINLINE uint32_t TYPED(middling_##F)(sd_slots * s, const sd_rows *r, const sd_runs *runs,       \
                                        uint32_t run) {                                            \
    return folds_along(F) ? fold_middling(F, *s, *r, *runs, run) : run;                            \
  }                                                                                                \
  NOINLINE uint32_t TYPED(scatter_##F)(sd_slots * s, const sd_rows *r, const int32_t *ids,         \
                                       uint32_t row, uint32_t end) {                               \
    IN_CONTEXT(F, row = scatter_by_width(F, &c, s, r, ids, row, end));                             \
    return row;                                                                                    \
  }
EACH_FAMILY(SPECIALISE)
SPECIALISE(STATISTICS)
#undef SPECIALISE
#undef IN_CONTEXT

#define ENTRY(F)                                                                                   \
  [F] = {TYPED(wide_##F),    TYPED(narrow_##F),   TYPED(short_runs_##F),                           \
         TYPED(abreast_##F), TYPED(middling_##F), TYPED(scatter_##F)},
static const family_kernels kernels_of[] = {EACH_FAMILY(ENTRY) ENTRY(STATISTICS)};
#undef ENTRY
