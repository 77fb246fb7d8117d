// Compiles each kernel for each type that has it, in one dtype.
#include "reduce/kernels/column.inc"
#include "reduce/kernels/fused.inc"
#include "reduce/kernels/general.inc"
#include "reduce/kernels/scatter.inc"
#include "reduce/kernels/wide.inc"

#if SD_BITS == 32
#define EACH_COMPILED_TYPE(X) EACH_TYPE(X)
#else
#define EACH_COMPILED_TYPE(X)                                                                      \
  EACH_TYPE(X)                                                                                     \
  EACH_FLOAT64_TYPE(X)
#endif

#define RUN_KERNEL(name, T, states)                                                                \
  NOINLINE void TYPED(name##_##T)(const sd_states *s, const sd_rows *rows, uint32_t group,         \
                                  uint32_t first, uint32_t end) {                                  \
    fold_##name(&T##_TYPE, states, *rows, group, first, end);                                      \
  }
#define RUNS_KERNEL(name, T)                                                                       \
  NOINLINE uint32_t TYPED(name##_##T)(const sd_states *s, const sd_rows *rows,                     \
                                      const sd_runs *runs, uint32_t run) {                         \
    return fold_##name(&T##_TYPE, *s, *rows, *runs, run);                                          \
  }

// The compiler drops those that the table below does not name.
#define X(T)                                                                                       \
  _Static_assert(T##_TYPE.traits.fields <= MAX_FIELDS && T##_TYPE.traits.chains <= MAX_CHAINS &&   \
                     T##_TYPE.traits.streams <= MAX_STREAMS,                                       \
                 #T " is too large");                                                              \
  _Static_assert(T##_TYPE.traits.chains || !(T##_TYPE.traits.kernels & ~KERNEL(SCATTER)),          \
                 #T " needs chains for its kernels");                                              \
  _Static_assert(T##_TYPE.traits.fields == 1 || !(T##_TYPE.traits.kernels & KERNEL(FUSED)),        \
                 #T " has too many fields to be fused");                                           \
  _Static_assert(T##_TYPE.traits.additive == !T##_TYPE.merge,                                      \
                 #T " must be additive or have a merge");                                          \
  RUN_KERNEL(wide, T, *s)                                                                          \
  RUN_KERNEL(interleaved, T, *s)                                                                   \
  RUN_KERNEL(narrow, T, s)                                                                         \
  RUNS_KERNEL(general, T)                                                                          \
  RUNS_KERNEL(medium, T)                                                                           \
  RUNS_KERNEL(lane_per_segment, T)                                                                 \
  NOINLINE uint32_t TYPED(scatter_##T)(const sd_states *s, const sd_rows *rows,                    \
                                       const int32_t *ids, uint32_t row, uint32_t end) {           \
    return fold_scattered(&T##_TYPE, s, rows, ids, row, end);                                      \
  }                                                                                                \
  NOINLINE uint32_t TYPED(fused_##T)(const sd_finishing *how, const sd_rows *rows,                 \
                                     const sd_runs *runs, uint32_t width, void *out) {             \
    return fold_fused(&T##_TYPE, how, *rows, *runs, width, out);                                   \
  }                                                                                                \
  NOINLINE uint32_t TYPED(finish_##T)(const sd_finishing *how, void *out) {                        \
    return finish_cells(&T##_TYPE, *how, out);                                                     \
  }                                                                                                \
  NOINLINE void TYPED(merge_##T)(const sd_accumulator *of, const sd_fields *earlier,               \
                                 const sd_fields *later, const sd_fields *out, uint32_t cells) {   \
    merge_cells(&T##_TYPE, options_of(of), *earlier, *later, *out, cells);                         \
  }
EACH_COMPILED_TYPE(X)
#undef X

#define IF_LISTED(kernel, name, T)                                                                 \
  .name = T##_TYPE.traits.kernels & KERNEL(kernel) ? TYPED(name##_##T) : NULL
#define X(T)                                                                                       \
  [T] = {.traits = T##_TYPE.traits,                                                                \
         .general = TYPED(general_##T),                                                            \
         .interleaved = T##_TYPE.traits.streams ? TYPED(interleaved_##T) : NULL,                   \
         .finish = T##_TYPE.result ? TYPED(finish_##T) : NULL,                                     \
         .merge = LANES == 2 && T##_TYPE.merge && !T##_TYPE.traits.total_type ? TYPED(merge_##T)   \
                                                                              : NULL,              \
         IF_LISTED(WIDE, wide, T),                                                                 \
         IF_LISTED(NARROW, narrow, T),                                                             \
         IF_LISTED(MEDIUM, medium, T),                                                             \
         IF_LISTED(LANE_PER_SEGMENT, lane_per_segment, T),                                         \
         IF_LISTED(SCATTER, scatter, T),                                                           \
         IF_LISTED(FUSED, fused, T)},
const sd_kernels TYPED(sd_kernels)[TYPE_COUNT] = {EACH_COMPILED_TYPE(X)};
#undef X
