// Compiles each kernel for each type that has it, in one dtype.
#include "reduce/kernels/column.inc"
#include "reduce/kernels/fused.inc"
#include "reduce/kernels/general.inc"
#include "reduce/kernels/scatter.inc"
#include "reduce/kernels/wide.inc"

#if SD_BITS == 32
#define EACH_COMPILED_TYPE(X) EACH_TYPE(X)
#else
#define EACH_COMPILED_TYPE(X) EACH_TYPE(X) EACH_FLOAT64_TYPE(X)
#endif

#define FOLD(name, T)                                                                              \
  NOINLINE uint32_t TYPED(name##_##T)(const sd_states *states, const sd_rows *rows,                \
                                      const sd_runs *runs, uint32_t run) {                         \
    return fold_##name(&T##_TYPE, *states, *rows, *runs, run);                                     \
  }
#define FUSE(name, T)                                                                              \
  NOINLINE uint32_t TYPED(name##_##T)(const sd_finishing *how, const sd_rows *rows,                \
                                      const sd_runs *runs, void *out) {                            \
    return fold_##name(&T##_TYPE, how, *rows, *runs, out);                                         \
  }
#define CHECK(T, condition) _Static_assert(condition, #T ": " #condition);
#define TRAIT(T, name) T##_TYPE.traits.name
#define IF_LISTED(kernel, name, T) (TRAIT(T, kernels) & KERNEL(kernel) ? TYPED(name##_##T) : NULL)

// clang-format off
// The compiler drops the functions that the table below does not name.
#define X(T)                                                                                       \
  CHECK(T, TRAIT(T, fields) <= MAX_FIELDS && TRAIT(T, additive) == !T##_TYPE.merge)                \
  CHECK(T, TRAIT(T, chains) >= 1 && TRAIT(T, chains) <= MAX_CHAINS)                                \
  CHECK(T, !TRAIT(T, streams) == !(TRAIT(T, kernels) & KERNEL(INTERLEAVED)))                       \
  CHECK(T, TRAIT(T, streams) <= MAX_STREAMS)                                                       \
  CHECK(T, TRAIT(T, fields) == 1 || !(TRAIT(T, kernels) & KERNEL(FUSED)))                          \
  FOLD(general, T) FOLD(wide, T) FOLD(interleaved, T) FOLD(narrow, T) FOLD(medium, T)              \
  FOLD(lane_per_segment, T) FOLD(scatter, T) FOLD(scatter_totals, T)                               \
  FUSE(fused, T) FUSE(short_axis, T)                                                               \
  NOINLINE uint32_t TYPED(finish_##T)(const sd_finishing *how, void *out) {                        \
    return finish_cells(&T##_TYPE, *how, out);                                                     \
  }                                                                                                \
  NOINLINE void TYPED(merge_##T)(const sd_accumulator *of, const sd_fields *earlier,               \
                                 const sd_fields *later, const sd_fields *out, uint32_t cells) {   \
    merge_cells(&T##_TYPE, options_of(of), *earlier, *later, *out, cells);                         \
  }
EACH_COMPILED_TYPE(X)
#undef X

#define X(T) [T] = {                                                                               \
  .traits = T##_TYPE.traits,                                                                       \
  .fold[SD_GENERAL_KERNEL] = TYPED(general_##T),                                                   \
  .fold[SD_WIDE_KERNEL] = IF_LISTED(WIDE, wide, T),                                                \
  .fold[SD_INTERLEAVED_KERNEL] = IF_LISTED(INTERLEAVED, interleaved, T),                           \
  .fold[SD_NARROW_KERNEL] = IF_LISTED(NARROW, narrow, T),                                          \
  .fold[SD_MEDIUM_KERNEL] = IF_LISTED(MEDIUM, medium, T),                                          \
  .fold[SD_LANE_PER_SEGMENT_KERNEL] = IF_LISTED(LANE_PER_SEGMENT, lane_per_segment, T),            \
  .fold[SD_SCATTER_KERNEL] = IF_LISTED(SCATTER, scatter, T),                                       \
  .fold[SD_SCATTER_TOTALS_KERNEL] = IF_LISTED(SCATTER_TOTALS, scatter_totals, T),                  \
  .fused = IF_LISTED(FUSED, fused, T),                                                             \
  .short_axis = IF_LISTED(SHORT_AXIS, short_axis, T),                                              \
  .finish = T##_TYPE.result ? TYPED(finish_##T) : NULL,                                            \
  .merge = LANES == 2 && T##_TYPE.merge && !TRAIT(T, total_type) ? TYPED(merge_##T) : NULL},
// clang-format on
const sd_kernels TYPED(sd_kernels)[TYPE_COUNT] = {EACH_COMPILED_TYPE(X)};
