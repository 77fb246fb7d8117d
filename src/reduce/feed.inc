// Bringing a block of values, and its weights, into the form that the kernels of one dtype take.
#include "core/convert.h"
#include "reduce/families.h"
#include "reduce/fold.h"

enum { WEIGHT_CHUNK = 2048 };

typedef struct {
  ALIGNED double stored[WEIGHT_CHUNK + READ_SLACK / sizeof(double)];
  ALIGNED real converted[WEIGHT_CHUNK];
} weight_buffer;

INLINE sd_dtype weight_dtype(const sd_fold_job *fold) {
  return fold->weights->dtype == SD_FLOAT32 && !fold->weights->next ? SD_FLOAT32 : SD_FLOAT64;
}

static const real *convert_weights(sd_fold_job *fold, const void *stored, uint32_t count,
                                   real *out) {
  if (weight_dtype(fold) == (sd_dtype)REAL_DTYPE) return stored;
  sd_convert_block(stored, weight_dtype(fold), count, out, REAL_DTYPE);
  bool lost = false;
  for (uint32_t i = 0; LANES == 4 && i < count; i++) {
    const double size = fabs(((const double *)stored)[i]);
    lost |= (size > 0x1p120) | ((size < 0x1p-120) & (size > 0));
  }
  // Finite results may be wrong too, as after an underflow.
  if (lost) fold->job.outcome |= SD_UNDERFLOWED;
  return out;
}

// Each weight times its value unless `x` is NULL. Where not `kept`, a weight of 0 gives 0.
INLINE vec weighed(vec weight, ivec kept, const real *x, uint32_t at, uint32_t lanes) {
  return x ? only(opaque(weight != 0) | kept, weight * load_lanes(x + at, lanes)) : weight;
}

// out = each weight `repeat` times, less the first `skip`, weighed.
INLINE void spread(const real *weights, uint64_t repeat, uint64_t skip, ivec kept, const real *x,
                   uint32_t count, real *out) {
  if (repeat == 1) {
    uint32_t i = 0;
    for (; i + LANES <= count; i += LANES)
      store(out + i, weighed(load(weights + i), kept, x, i, LANES));
    for (; i < count; i++) store_lanes(out + i, weighed(splat(weights[i]), kept, x, i, 1), 1);
    return;
  }
  for (uint32_t i = 0; i < count; skip = 0) {
    const vec weight = splat(*weights++);
    const uint32_t end = i + part_size(repeat, skip, count - i);
    for (; i + LANES <= end; i += LANES) store(out + i, weighed(weight, kept, x, i, LANES));
    if (i < end) store_lanes(out + i, weighed(weight, kept, x, i, end - i), end - i);
    i = end;
  }
}

NOINLINE void apply_weights(const sd_fold_job *fold, const real *weights, uint64_t skip,
                            const real *x, uint32_t count, real *out) {
  const ivec kept = mask_of(!fold->zero_leaves_out);
  if (x) {
    spread(weights, fold->repeat, skip, kept, x, count, out);
  } else {
    spread(weights, fold->repeat, skip, kept, NULL, count, out);
  }
}

// Weighs `count` consecutive elements, from `element` on.
static void weigh_range(sd_fold_job *fold, uint64_t element, const real *x, uint32_t count,
                        real *out) {
  weight_buffer buffer;
  for (uint32_t done = 0; done < count;) {
    const uint64_t first = (element + done) / fold->repeat % fold->period;
    const uint64_t skip = (element + done) % fold->repeat;
    const uint32_t wanted = min32(ceil_div(skip + count - done, fold->repeat), WEIGHT_CHUNK);
    const uint32_t weights = part_size(fold->period, first, wanted);
    const void *stored =
        sd_read(&fold->job, fold->weights, first, weights, weight_dtype(fold), buffer.stored);
    const uint32_t n = part_size(weights * fold->repeat, skip, count - done);
    apply_weights(fold, convert_weights(fold, stored, weights, buffer.converted), skip,
                  x ? x + done : NULL, n, out + done);
    done += n;
  }
}

// Whether the kernel multiplies each row by its one weight.
INLINE bool weighs_later(const sd_fold_job *fold, sd_block block) {
  return block.whole_runs && fold->multiply && !fold->zero_leaves_out && fold->order &&
         fold->repeat == fold->width && fold->accumulators->family == SUM;
}

// The same for whole rows in the job's order, whose weights are gathered together.
static void weigh_gathered(sd_fold_job *fold, sd_block block, const sd_rows *rows, real *out) {
  weight_buffer buffer;
  const uint32_t width = fold->width;
  const uint32_t heads = width / (uint32_t)fold->repeat;
  for (uint32_t row = 0; row < block.count;) {
    const uint32_t count = part_size(block.count, row, WEIGHT_CHUNK / heads);
    sd_read_rows(&fold->job, fold->weights,
                 &(sd_row_list){.pitch = heads,
                                .rows = fold->order + block.first + row,
                                .count = count,
                                .columns = heads},
                 weight_dtype(fold), buffer.stored);
    const real *weights = convert_weights(fold, buffer.stored, count * heads, buffer.converted);
    if (weighs_later(fold, block)) {
      copy_bytes(out + row, weights, count * sizeof(real));
    } else if (!fold->multiply || rows->values) {
      const real *x = fold->multiply ? (const real *)rows->values + row * width : NULL;
      apply_weights(fold, weights, 0, x, count * width, out + row * width);
    } else {
      for (uint32_t i = 0; i < count; i++) {
        apply_weights(fold, weights + i * heads, 0, rows->pointers[row + i], width,
                      out + (row + i) * width);
      }
    }
    row += count;
  }
}

// Writes each value's weight to `out`, or its product with it if weights multiply.
static void weigh(sd_fold_job *fold, sd_block block, const sd_rows *rows, real *out) {
  const bool whole_rows = block.columns == fold->width;
  if (whole_rows && !fold->order) {
    const real *x = rows->values ? rows->values : rows->pointers[0];
    weigh_range(fold, block.first * fold->width, fold->multiply ? x : NULL,
                block.count * block.columns, out);
  } else if (whole_rows && fold->width / fold->repeat <= WEIGHT_CHUNK) {
    weigh_gathered(fold, block, rows, out);
  } else {
    for (uint32_t i = 0; i < block.count; i++) {
      const uint64_t row = fold->order ? (uint32_t)fold->order[block.first + i] : block.first + i;
      const real *x =
          rows->values ? (const real *)rows->values + i * block.columns : rows->pointers[i];
      weigh_range(fold, row * fold->width + block.column, fold->multiply ? x : NULL, block.columns,
                  out + i * block.columns);
    }
  }
}

// Applies a rescue's scale. Makes both parts of a complex value NaN if one is, so both are skipped.
static void adjust(const sd_fold_job *fold, const real *x, uint32_t count, real *out) {
  const ivec pairs = mask_of(fold->complex && fold->skip_nan);
  // An infinite value is infinitely far from a given centre, which moments about itself cannot say.
  const vec most = splat(fold->centre && fold->rescue == SD_OVERFLOWED ? (real)0x1p480 : INFINITY);
  for (uint32_t i = 0; i < count; i += LANES) {
    const uint32_t lanes = min32(LANES, count - i);
    const vec value = load_lanes(x + i, lanes);
    const vec partner = other_parts(value);
    const vec scaled = vmax(vmin(value * (real)fold->scale, most), -most);
    // Weight 0 leaves a value out, so nothing may become 0.
    const ivec vanished = (scaled == 0) & (value != 0);
    store_lanes(out + i, nan_where(pairs & is_nan(partner), (vec)((ivec)scaled - vanished)), lanes);
  }
}

NOINLINE void check_factors(sd_fold_job *fold, const real *x, uint32_t count) {
  vec dips[4] = {0};
  uint32_t i = 0;
  for (; i + 4 * LANES <= count; i += 4 * LANES) {
    UNROLLED_FOR (uint32_t v = 0; v < 4; v++) dips[v] = note_dip(dips[v], load(x + i + v * LANES));
  }
  for (; i < count; i++) dips[0] = note_dip(dips[0], load_lanes(x + i, 1));
  UNROLLED_FOR (uint32_t v = 1; v < 4; v++) dips[0] = (vec)max_u32((u32x4)dips[0], (u32x4)dips[v]);
  if (any(dips_below(dips[0], LEAST_QUICK_FACTOR))) fold->job.outcome |= SD_PRODUCT_LEFT_RANGE;
}

static void check_block_factors(sd_fold_job *fold, sd_block block, const sd_rows *rows) {
  if (rows->values) {
    check_factors(fold, rows->values, block.count * block.columns);
    return;
  }
  for (uint32_t i = 0; i < block.count; i++) check_factors(fold, rows->pointers[i], block.columns);
}

static const real *read_dense(sd_fold_job *fold, sd_block block, real *buffer) {
  sd_job *job = &fold->job;
  const uint32_t width = fold->width;
  if (fold->order) {
    const uint64_t entry = fold->outer > 1 ? block.first % fold->rows : block.first;
    sd_read_rows(job, fold->values,
                 &(sd_row_list){.first = (block.first - entry) * width + block.column,
                                .pitch = width,
                                .rows = fold->through + entry,
                                .count = block.count,
                                .columns = block.columns},
                 REAL_DTYPE, buffer);
    return buffer;
  }
  if (block.columns == width) {
    return sd_read(job, fold->values, block.first * width, block.count * width, REAL_DTYPE, buffer);
  }
  for (uint32_t i = 0; i < block.count; i++) {
    sd_read_into(job, fold->values, (block.first + i) * width + block.column, block.columns,
                 REAL_DTYPE, buffer + i * block.columns);
  }
  return buffer;
}

NOINLINE void point_at_gathered(const void **pointers, const real *base, uint32_t pitch,
                                const int32_t *rows, uint32_t count) {
  const u32x4 row_bytes = (u32x4)wasm_u32x4_splat(pitch * sizeof(real));
  const u32x4 start = (u32x4)wasm_u32x4_splat((uintptr_t)base);
  uint32_t i = 0;
  for (; i + 4 <= count; i += 4)
    store_i32((void *)(pointers + i), (i32x4)(start + (u32x4)load_i32(rows + i) * row_bytes));
  for (; i < count; i++) pointers[i] = base + (uint32_t)rows[i] * pitch;
}

// Brings some columns of each row of a stream, with no second copy to make them dense.
static void point_at_streamed(sd_fold_job *fold, sd_feed *feed, sd_block block) {
  const uint32_t pitch = block.columns * sizeof(real) + READ_SLACK;
  for (uint32_t i = 0; i < block.count; i++) {
    feed->pointers[i] =
        sd_read(&fold->job, fold->values, (block.first + i) * fold->width + block.column,
                block.columns, REAL_DTYPE, feed->values + i * pitch);
  }
}

// Has the rows that lie in main memory fetched, unless the kernel's own reads will do that as fast.
// Returns whether they are left to it.
static bool fetch(const sd_fold_job *fold, sd_block block, const real *values) {
  const size_t bytes = fold->values->length * sizeof(real);
  const size_t pitch = fold->width * sizeof(real);
  if (fold->tiles == 1 && block.in_sequence) return true;
  const real *first = values + block.first * fold->width + block.column;
  if (fold->tiles > 1) {
    if (fold->tile * sizeof(real) > MAX_TILE_BYTES / 2)
      sd_touch_abreast(first, pitch, block.count, block.columns * sizeof(real));
  } else if (block.columns > LANES && is_unordered(fold)) {
    // A longer burst is faster, but would push the scattered states out of the cache.
    sd_touch_abreast(first, block.count * pitch / 4, 4, block.count * pitch / 4);
  } else if (block.columns > LANES) {
    sd_touch_ahead(values, bytes, block.first * pitch, block.count * pitch);
  }
  return false;
}

sd_rows TYPED(sd_feed)(sd_fold_job *fold, sd_feed *feed, sd_block block) {
  const bool adjusts = adjusts_values(fold);
  const bool points = block.columns >= WIDE || block.whole_runs;
  const real *in_place = sd_in_place(fold->values, REAL_DTYPE);
  real *buffer = (real *)feed->values;
  sd_rows rows = {.pointers = feed->pointers, .strands = block.strands.count};
  rows.uncached =
      lies_in_main_memory(fold) && !fold->order && !rows.strands && fetch(fold, block, in_place);
  if (rows.strands) {
    sd_point_at_strands(fold, block, feed->pointers);
  } else if (fold->values->stream && fold->tiles > 1 && points && !adjusts && !fold->weights) {
    point_at_streamed(fold, feed, block);
  } else if (!in_place || adjusts || !points || (fold->order && fold->outer > 1)) {
    rows.values = read_dense(fold, block, buffer);
  } else if (fold->order) {
    const int32_t *picked = fold->through + block.first;
    // From the shared cache, the kernel's own reads are faster.
    if (lies_in_main_memory(fold))
      sd_touch_rows(in_place + block.column, fold->width * sizeof(real),
                    block.columns * sizeof(real), picked, block.count);
    point_at_gathered(feed->pointers, in_place + block.column, fold->width, picked, block.count);
  } else {
    space_pointers(feed->pointers, in_place + block.first * fold->width + block.column,
                   fold->width * sizeof(real), block.count);
  }
  if (adjusts) {
    adjust(fold, rows.values, block.count * block.columns, buffer);
    rows.values = buffer;
  }
  if (fold->weights) {
    weigh(fold, block, &rows, (real *)feed->weights);
    if (fold->rescue && !fold->multiply)
      adjust(fold, (real *)feed->weights, block.count * block.columns, (real *)feed->weights);
    *(fold->multiply && !weighs_later(fold, block) ? &rows.values : &rows.weights) = feed->weights;
  }
  if (LANES == 2 && fold->checks_factors) check_block_factors(fold, block, &rows);
  if (rows.values && points) {
    space_pointers(feed->pointers, rows.values, block.columns * sizeof(real), block.count);
  }
  return rows;
}
