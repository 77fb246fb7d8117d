// The feed: brings a block of rows from the sources into the form that the kernels take.
#include "core/simd.h"
#include "reduce/fold.h"
#include "reduce/producer.h"

sd_outer sd_split_outer(const sd_fold *fold, uint64_t outer) {
  uint32_t index[2] = {0}, pitch[2] = {1, 1};
  for (uint32_t axis = fold->request.axis_count; axis-- > 0;) {
    const uint32_t size = fold->request.axes[axis];
    const uint32_t reduced = fold->request.reduced_axes >> axis & 1;
    index[reduced] += (uint32_t)(axis ? outer % size : outer) * pitch[reduced];
    pitch[reduced] *= size;
    if (axis) outer /= size;
  }
  return (sd_outer){.kept = index[0], .reduced = index[1]};
}

// ---- Positions ----

static void number_rows(const sd_fold *fold, sd_block block, int32_t *out) {
  const uint32_t rows = (uint32_t)fold->rows;
  const u32x4 four = (u32x4)wasm_i32x4_splat(4 + sd_hidden_zero);
  uint64_t outer = block.first / rows;
  for (uint32_t done = 0, row = (uint32_t)(block.first % rows); done < block.count;
       row = 0, outer++) {
    const uint32_t end = done + min32(block.count - done, rows - row);
    if (fold->request.reduced_axes) row += sd_split_outer(fold, outer).reduced * rows;
    u32x4 next = (u32x4){1, 2, 3, 4} + row;
    for (; done < end; done += 8, next += four + four) {
      store_i32(out + done, (i32x4)next);
      store_i32(out + done + 4, (i32x4)(next + four));
    }
    done = end;
  }
}

static void number_entries(const sd_fold *fold, sd_block block, int32_t *out) {
  const int32_t *order = fold->request.order + block.first % fold->rows;
  for (uint32_t i = 0; i < block.count; i++) out[i] = order[i] + 1;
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
  const sd_dtype dtype = fold->arithmetic;
  const uint32_t width = fold->width;
  const sd_row_list at = locate(fold, block);
  if (!at.rows && block.columns == width)
    return sd_read(&fold->job, values, at.first, block.count * width, dtype, buffer);
  if (at.rows) sd_read_rows(&fold->job, values, &at, dtype, buffer);
  for (uint32_t i = 0; !at.rows && i < block.count; i++)
    sd_read_into(&fold->job, values, at.first + (uint64_t)i * width, block.columns, dtype,
                 buffer + i * block.columns * fold->real_bytes);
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
  const uint32_t pitch = fold->width * fold->real_bytes;
  const sd_row_list at = locate(fold, block);
  if (values->stream) {
    for (uint32_t i = 0; i < block.count; i++) {
      feed->pointers[i] = sd_read(
          &fold->job, values, at.first + (uint64_t)i * fold->width, block.columns, fold->arithmetic,
          feed->values + i * (block.columns * fold->real_bytes + READ_SLACK));
    }
    return;
  }
  const char *first = values->data + at.first * fold->real_bytes;
  if (at.rows) return point_at_listed(feed->pointers, first, pitch, at.rows, block.count);
  if (!block.stream_rows) return space_pointers(feed->pointers, first, pitch, block.count);
  for (uint32_t i = 0; i < block.count; i += fold->streams, first += pitch)
    space_pointers(feed->pointers + i, first, block.stream_rows * pitch, fold->streams);
}

static void prefetch(const sd_fold *fold, sd_block block) {
  const sd_source *values = fold->request.values;
  const size_t size = fold->real_bytes, pitch = fold->width * size;
  const sd_row_list at = locate(fold, block);
  if (at.rows)
    return sd_prefetch_rows(values->data + at.first * size, pitch, block.columns * size, at.rows,
                            block.count);
  sd_prefetch_ahead(values->data, values->length * size, at.first * size, block.count * pitch);
}

// The dense values, or NULL if there are only pointers.
static const void *read_values(sd_fold *fold, sd_feed *feed, sd_block block, bool points) {
  const sd_fold_request *request = &fold->request;
  if (request->producer && request->producer->values) {
    const sd_entries entries = {(uint32_t)block.first, block.count, block.column, block.columns};
    request->producer->values(request->producer, &fold->job, &entries, fold->arithmetic,
                              feed->values);
    return feed->values;
  }
  if (fold->prefetches && !block.stream_rows) prefetch(fold, block);
  const bool lies_apart = request->order || fold->tiles > 1 || block.stream_rows;
  const bool reachable = sd_in_place(request->values, fold->arithmetic) ||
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

// Makes both parts of a complex value NaN if one is, so that both are skipped.
static const void *pair_nans(const sd_fold *fold, sd_feed *feed, const char *values,
                             uint32_t count) {
  char *out = writable(feed, values);
  for (uint32_t i = 0, bytes = count * fold->real_bytes; i < bytes; i += 16) {
    const uint32_t words = min32(16, bytes - i) / 4;
    const vec x = (vec)load_words(values + i, words);
    const f32x4 swapped = (f32x4)swap_words(x);
    const ivec nan =
        fold->arithmetic == SD_FLOAT32 ? (ivec)(swapped != swapped) : is_nan(swap_halves(x));
    store_words(out + i, (v128_t)nan_where(nan, x), words);
  }
  return out;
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
  const uint32_t row_bytes = block.columns * fold->real_bytes;
  rows->count = feed->kept_before[block.count];
  if (rows->count == block.count) return;
  if (rows->pointers && !fold->needs_dense) {
    sd_drop_masked(feed, block.count, (void *)feed->pointers, sizeof(void *),
                   (void *)feed->pointers);
    rows->values = NULL;
  } else if (rows->values) {
    void *kept = writable(feed, rows->values);
    sd_drop_masked(feed, block.count, rows->values, row_bytes, kept);
    rows->values = kept;
    if (rows->pointers) space_pointers(feed->pointers, kept, row_bytes, rows->count);
  }
  if (rows->weights)
    sd_drop_masked(feed, block.count, feed->weights, rows->weight_columns * fold->real_bytes,
                   feed->weights);
  if (rows->positions)
    sd_drop_masked(feed, block.count, feed->positions, sizeof(int32_t), feed->positions);
}

// ---- The whole block ----

static void weigh(sd_fold *fold, sd_feed *feed, sd_block block, sd_rows *rows) {
  const sd_fold_request *request = &fold->request;
  // The fused kernel can multiply a vector by its head's weight, which saves storing the product.
  const uint32_t head_width = clamp32((uint64_t)request->weights.repeat, 1, fold->width);
  const bool by_head = block.fused && head_width * fold->real_bytes >= 16 &&
                       !fold->zero_leaves_out && fold->accumulators->kernels->traits.additive;
  if (fold->multiplies && !by_head) {
    if (rows->values && fold->tiles > 1)
      space_pointers(feed->pointers, rows->values, block.columns * fold->real_bytes, block.count);
    sd_read_weights(fold, block, &(sd_rows){.values = rows->values, .pointers = feed->pointers},
                    feed->weights);
    rows->values = feed->weights;
    return;
  }
  rows->weights = feed->weights;
  rows->weight_columns = by_head ? fold->width / head_width : block.columns;
  if (by_head) return sd_read_head_weights(fold, block, feed->weights);
  if (request->weights.repeat) return sd_read_weights(fold, block, NULL, feed->weights);
  fill_doubles((double *)feed->weights, 1, block.count * block.columns); // for an extended type
}

sd_rows sd_read_block(sd_fold *fold, sd_feed *feed, sd_block block) {
  const sd_fold_request *request = &fold->request;
  const uint32_t elements = block.count * block.columns;
  sd_rows rows = {.count = block.count,
                  .width = block.columns,
                  .in_sequence = fold->in_sequence,
                  .interleaved = block.stream_rows > 0};
  if (!block.count) return rows;
  if (fold->needs_values) {
    if (block.columns >= SD_WIDE_COLUMNS || block.fused) rows.pointers = feed->pointers;
    rows.values = read_values(fold, feed, block, rows.pointers);
    if (fold->checks_sizes && (request->producer || !fits_float32(request->values)))
      sd_check_sizes(fold, rows.values, elements);
    if (request->complex && request->skip_nan)
      rows.values = pair_nans(fold, feed, rows.values, elements);
    if (fold->multiplies || fold->needs_weights) weigh(fold, feed, block, &rows);
    if (rows.values && rows.pointers)
      space_pointers(feed->pointers, rows.values, block.columns * fold->real_bytes, block.count);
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
