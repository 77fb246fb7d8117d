// The feed: brings a block of rows from the sources into the form that the kernels take.
#include "core/simd.h"
#include "reduce/fold.h"
#include "reduce/producer.h"

static void read_digits(const sd_fold_request *request, sd_odometer *at) {
  at->kept = at->reduced = 0;
  for (uint32_t axis = 0; axis < request->axis_count; axis++) {
    uint32_t *index = request->reduced_axes >> axis & 1 ? &at->reduced : &at->kept;
    *index = *index * request->axes[axis] + at->digits[axis];
  }
}

void sd_odometer_set(const sd_fold *fold, sd_odometer *at, uint64_t outer) {
  const sd_fold_request *request = &fold->request;
  for (uint32_t axis = request->axis_count; axis-- > 0; outer /= request->axes[axis])
    at->digits[axis] = (uint32_t)(outer % request->axes[axis]);
  read_digits(request, at);
}

void sd_odometer_advance(const sd_fold *fold, sd_odometer *at) {
  const sd_fold_request *request = &fold->request;
  for (uint32_t axis = request->axis_count;
       axis-- > 0 && ++at->digits[axis] == request->axes[axis];)
    at->digits[axis] = 0;
  read_digits(request, at);
}

// ---- Positions ----

static void number_rows(const sd_fold *fold, sd_block block, int32_t *out) {
  const uint32_t rows = (uint32_t)fold->rows;
  const u32x4 four = (u32x4)wasm_i32x4_splat(4 + sd_hidden_zero);
  sd_odometer at;
  sd_odometer_set(fold, &at, block.first / rows);
  uint32_t row = (uint32_t)(block.first % rows);
  for (uint32_t done = 0; done < block.count; row = 0) {
    const uint32_t end = done + min32(block.count - done, rows - row);
    for (u32x4 next = (u32x4){1, 2, 3, 4} + (at.reduced * rows + row); done < end;
         done += 8, next += four + four) {
      store_i32(out + done, (i32x4)next);
      store_i32(out + done + 4, (i32x4)(next + four));
    }
    done = end;
    if (fold->request.reduced_axes) sd_odometer_advance(fold, &at);
  }
}

static void number_entries(const sd_fold *fold, sd_block block, int32_t *out) {
  const int32_t *order = fold->request.order + block.first % fold->rows;
  for (uint32_t i = 0; i < block.count; i += 4)
    store_i32(out + i, (i32x4)load_words(order + i, min32(4, block.count - i)) + 1);
}

// ---- Values ----

// Where a block's values are. With no list of `rows`, they follow each other.
static sd_row_list locate(const sd_fold *fold, sd_block block) {
  const sd_fold_request *request = &fold->request;
  const uint64_t entry = request->order ? block.first % fold->rows : 0;
  const int32_t *rows = request->through ? request->through : request->order;
  return (sd_row_list){.first = (block.first - entry) * request->width + block.column,
                       .pitch = request->width,
                       .rows = rows ? rows + entry : NULL,
                       .count = block.count,
                       .columns = block.columns};
}

static const void *read_dense(sd_fold *fold, sd_block block, char *buffer) {
  const sd_source *values = fold->request.values;
  const sd_dtype dtype = fold->choice.arithmetic;
  const uint32_t width = fold->request.width;
  const sd_row_list at = locate(fold, block);
  if (!at.rows && block.columns == width)
    return sd_read(&fold->job, values, at.first, block.count * width, dtype, buffer);
  if (at.rows) sd_read_rows(&fold->job, values, &at, dtype, buffer);
  for (uint32_t i = 0; !at.rows && i < block.count; i++)
    sd_read_into(&fold->job, values, at.first + (uint64_t)i * width, block.columns, dtype,
                 buffer + i * block.columns * real_bytes(fold));
  return buffer;
}

NOINLINE void point_at_listed(const void **pointers, const char *base, uint32_t pitch,
                              const int32_t *rows, uint32_t count) {
  const u32x4 row_bytes = (u32x4)wasm_u32x4_splat(pitch);
  const u32x4 start = (u32x4)wasm_u32x4_splat((uintptr_t)base);
  uint32_t i = 0;
  for (; i + 4 <= count; i += 4)
    store_i32((void *)(pointers + i), (i32x4)(start + (u32x4)load_i32(rows + i) * row_bytes));
  for (; i < count; i++) pointers[i] = base + (uint32_t)rows[i] * pitch;
}

// Points at rows that are not dense, where they lie, or where a stream puts them.
static void point_at_rows(sd_fold *fold, sd_feed *feed, sd_block block) {
  const sd_source *values = fold->request.values;
  const uint32_t pitch = fold->request.width * real_bytes(fold);
  const sd_row_list at = locate(fold, block);
  if (values->stream) {
    for (uint32_t i = 0; i < block.count; i++) {
      feed->pointers[i] =
          sd_read(&fold->job, values, at.first + (uint64_t)i * fold->request.width, block.columns,
                  fold->choice.arithmetic,
                  feed->values + i * (block.columns * real_bytes(fold) + READ_SLACK));
    }
    return;
  }
  const char *first = values->data + at.first * real_bytes(fold);
  if (at.rows) return point_at_listed(feed->pointers, first, pitch, at.rows, block.count);
  if (!block.stream_rows) return space_pointers(feed->pointers, first, pitch, block.count);
  for (uint32_t i = 0; i < block.count; i += fold->streams, first += pitch)
    space_pointers(feed->pointers + i, first, block.stream_rows * pitch, fold->streams);
}

static void prefetch(const sd_fold *fold, sd_block block) {
  const sd_source *values = fold->request.values;
  const size_t pitch = fold->request.width * real_bytes(fold);
  const size_t row_bytes = block.columns * real_bytes(fold);
  const sd_row_list at = locate(fold, block);
  const char *first = values->data + at.first * real_bytes(fold);
  if (at.rows) return sd_touch_rows(first, pitch, row_bytes, at.rows, block.count);
  if (fold->prefetch == PREFETCH_ROWS)
    return sd_touch_abreast(first, pitch, block.count, row_bytes);
  if (fold->prefetch == PREFETCH_BLOCK)
    return sd_touch_abreast(first, block.count * pitch / 4, 4, block.count * pitch / 4);
  sd_touch_ahead(values->data, values->length * real_bytes(fold), first - values->data,
                 block.count * pitch);
}

// The dense values, or NULL if there are only pointers.
static const void *read_values(sd_fold *fold, sd_feed *feed, sd_block block, bool points) {
  const sd_fold_request *request = &fold->request;
  if (request->producer && request->producer->values) {
    const sd_entries entries = {(uint32_t)block.first, block.count, block.column, block.columns};
    request->producer->values(request->producer, &fold->job, &entries, fold->choice.arithmetic,
                              feed->values);
    return feed->values;
  }
  if (fold->prefetch > IN_SEQUENCE && !block.stream_rows) prefetch(fold, block);
  const bool lies_apart = request->order || fold->tiles > 1 || block.stream_rows;
  const bool reachable = sd_in_place(request->values, fold->choice.arithmetic) ||
                         (request->values->stream && !request->order);
  if (!lies_apart || !reachable || !points || fold->needs_dense)
    return read_dense(fold, block, feed->values);
  point_at_rows(fold, feed, block);
  return NULL;
}

// Where dense values can be changed: in place if they are in the feed.
static void *writable(sd_feed *feed, const void *values) {
  return (uintptr_t)values - (uintptr_t)feed < sizeof *feed ? (void *)values : feed->values;
}

// ---- Masks of whole rows ----

void sd_drop_masked(const sd_feed *feed, uint32_t count, const void *from, uint32_t bytes,
                    void *to) {
  const uint32_t *before = feed->kept_before;
  // A short row is copied with no branch. If it is masked, the next one overwrites it.
  for (uint32_t i = 0; bytes == 4 && i < count; i++)
    ((uint32_t *)to)[before[i]] = ((const uint32_t *)from)[i];
  for (uint32_t i = 0; bytes == 8 && i < count; i++)
    ((uint64_t *)to)[before[i]] = ((const uint64_t *)from)[i];
  for (uint32_t i = 0; bytes > 8 && i < count; i++) {
    if (before[i + 1] > before[i])
      copy_bytes((char *)to + before[i] * bytes, (const char *)from + i * bytes, bytes);
  }
}

void sd_mask_runs(const sd_fold *fold, const sd_feed *feed, const sd_runs *runs) {
  if (!fold->masks_rows || !runs->bounds[runs->count]) return;
  for (uint32_t i = 1; i <= runs->count; i++) runs->bounds[i] = feed->kept_before[runs->bounds[i]];
}

static void drop_masked_rows(const sd_fold *fold, sd_feed *feed, sd_block block, sd_rows *rows) {
  const uint32_t row_bytes = block.columns * real_bytes(fold);
  rows->count = feed->kept_before[block.count];
  if (rows->count == block.count) return;
  if (rows->pointers && !fold->needs_dense) {
    sd_drop_masked(feed, block.count, feed->pointers, sizeof(void *), feed->pointers);
    rows->values = NULL;
  } else if (rows->values) {
    void *kept = writable(feed, rows->values);
    sd_drop_masked(feed, block.count, rows->values, row_bytes, kept);
    rows->values = kept;
    if (rows->pointers) space_pointers(feed->pointers, kept, row_bytes, rows->count);
  }
  if (rows->weights)
    sd_drop_masked(feed, block.count, feed->weights, block.fused ? real_bytes(fold) : row_bytes,
                   feed->weights);
  if (rows->positions)
    sd_drop_masked(feed, block.count, feed->positions, sizeof(int32_t), feed->positions);
}

// ---- The whole block ----

static void weigh(sd_fold *fold, sd_feed *feed, sd_block block, sd_rows *rows) {
  const sd_fold_request *request = &fold->request;
  // The fused kernel can multiply a gathered row by its one weight, which saves storing the
  // product.
  const bool by_row = block.fused && request->weights.repeat == request->width &&
                      !fold->zero_leaves_out && fold->accumulators->kernels->traits.additive;
  if (fold->multiplies && !by_row) {
    sd_read_weights(fold, block, rows, feed->weights);
    rows->values = feed->weights;
    return;
  }
  if (by_row) {
    sd_read_row_weights(fold, block, feed->weights);
  } else if (request->weights.repeat) {
    sd_read_weights(fold, block, NULL, feed->weights);
  } else {
    fill_doubles((double *)feed->weights, 1, block.count * block.columns); // for an extended type
  }
  rows->weights = feed->weights;
}

sd_rows sd_read_block(sd_fold *fold, sd_feed *feed, sd_block block) {
  const sd_fold_request *request = &fold->request;
  const uint32_t elements = block.count * block.columns;
  sd_rows rows = {.count = block.count,
                  .in_sequence = fold->prefetch == IN_SEQUENCE,
                  .interleaved = block.stream_rows > 0};
  if (!block.count) return rows;
  if (fold->needs_values) {
    if (block.columns >= SD_WIDE_COLUMNS || block.fused) rows.pointers = feed->pointers;
    rows.values = read_values(fold, feed, block, rows.pointers);
    if (fold->checks_sizes) sd_check_sizes(fold, rows.values, elements);
    if (request->complex && request->skip_nan) {
      void *paired = writable(feed, rows.values);
      (fold->choice.arithmetic == SD_FLOAT32 ? sd_pair_nans_f32
                                             : sd_pair_nans_f64)(rows.values, elements, paired);
      rows.values = paired;
    }
    if (fold->multiplies || fold->needs_weights) weigh(fold, feed, block, &rows);
    if (rows.values && rows.pointers)
      space_pointers(feed->pointers, rows.values, block.columns * real_bytes(fold), block.count);
  }
  if (fold->needs_positions) {
    (request->order ? number_entries : number_rows)(fold, block, feed->positions);
    rows.positions = feed->positions;
  }
  if (request->mask.repeat) sd_read_mask(fold, block, feed);
  if (fold->masks_values) rows.flags = feed->flags;
  if (fold->masks_rows) drop_masked_rows(fold, feed, block, &rows);
  return rows;
}
