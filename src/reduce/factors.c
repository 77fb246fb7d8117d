// Reading the weights and the mask of a block, and checking them.
#include "core/convert.h"
#include "core/simd.h"
#include "reduce/fold.h"
#include "reduce/producer.h"

void sd_check_sizes(sd_fold *fold, const double *x, uint32_t count) {
  ivec extreme = mask_of(false);
  for (uint32_t i = 0; i < count; i += LANES) {
    const vec size = vabs(load_lanes(x + i, min32(LANES, count - i)));
    extreme |=
        ((size > constant(0x1p120)) & is_finite(size)) | ((size < constant(0x1p-120)) & (size > 0));
  }
  if (any(extreme)) fold->job.outcome |= EXTREME_INPUT;
}

// Reads factors, which are weights or flags, for rows of `width` values. Neighbouring columns that
// share a factor are a head, as in multi-head attention.
typedef struct {
  sd_fold *fold;
  const sd_source *source;
  sd_produce_fn *produce; // takes the source's place, unless NULL
  uint64_t repeat, period;
  uint32_t width;
  sd_dtype dtype;
  bool checks_sizes;
  bool are_flags;
  const sd_rows *values; // NULL, or what they multiply
  char *out;
} reader;

typedef struct {
  ALIGNED char stored[FACTOR_CHUNK * sizeof(double) + READ_SLACK];
  ALIGNED float narrowed[FACTOR_CHUNK];
} chunk;

// Factors are read as float64 where float32 may not hold them, so that their sizes can be checked.
static bool is_exact_in_float32(const reader *from) {
  return !from->produce && fits_float32(from->source);
}
static sd_dtype stored_dtype(const reader *from) {
  return is_exact_in_float32(from) ? from->dtype : SD_FLOAT64;
}

static const char *converted(const reader *from, const void *stored, uint32_t count,
                             chunk *buffer) {
  if (from->checks_sizes && !is_exact_in_float32(from)) sd_check_sizes(from->fold, stored, count);
  if (stored_dtype(from) == from->dtype) return stored;
  // A tiny flag would round to 0.
  if (from->are_flags)
    for (uint32_t i = 0; i < count; i++)
      buffer->narrowed[i] = fabs(((const double *)stored)[i]) > 0 ? 1 : 0;
  else
    sd_convert_block(stored, SD_FLOAT64, count, buffer->narrowed, SD_FLOAT32);
  return (const char *)buffer->narrowed;
}

// `count` factors from `first` on, which begin again at the end of their period.
static const char *read_cyclic(const reader *from, uint64_t first, uint32_t count, chunk *buffer) {
  sd_job *job = &from->fold->job;
  const sd_dtype dtype = stored_dtype(from);
  const uint32_t size = dtype_bytes(dtype);
  const uint32_t leading = part_size(from->period, first, count);
  if (leading == count)
    return converted(from, sd_read(job, from->source, first, count, dtype, buffer->stored), count,
                     buffer);
  char *cycle = buffer->stored + leading * size;
  const uint32_t rest = count - leading;
  uint32_t done = part_size(from->period, 0, rest);
  sd_read_into(job, from->source, first, leading, dtype, buffer->stored);
  sd_read_into(job, from->source, 0, done, dtype, cycle);
  for (; done < rest; done *= 2)
    copy_bytes(cycle + done * size, cycle, part_size(rest, done, done) * size);
  return converted(from, buffer->stored, count, buffer);
}

// Broadcasts factors over some rows of a block, from element `offset` of `row` on.
static void broadcast(const reader *from, sd_block block, uint32_t row, uint32_t offset,
                      sd_broadcasting task) {
  const uint32_t size = dtype_bytes(from->dtype);
  const sd_rows *values = from->values;
  const void *first = NULL;
  if (values) {
    first = values->values ? (const char *)values->values + row * block.columns * size
                           : values->pointers[row];
    first = (const char *)first + offset * size;
    task.x = task.rows == 1 ? &first : values->pointers + row;
  }
  task.out = from->out + (row * block.columns + offset) * size;
  task.repeat = from->repeat;
  task.zero_leaves_out = from->fold->zero_leaves_out;
  (from->dtype == SD_FLOAT32 ? sd_broadcast_f32 : sd_broadcast_f64)(&task);
}

// Whether the elements of all the rows follow each other.
static bool is_contiguous(const reader *from, sd_block block) {
  return block.columns == from->width && (!from->values || from->values->values);
}

static void read_in_sequence(const reader *from, sd_block block) {
  chunk buffer;
  const uint32_t together = is_contiguous(from, block) ? block.count : 1;
  const uint32_t count = together * block.columns;
  for (uint32_t row = 0; row < block.count; row += together) {
    for (uint32_t done = 0; done < count;) {
      const uint64_t element = (block.first + row) * from->width + block.column + done;
      const uint64_t skip = element % from->repeat;
      const uint32_t wanted = min32(ceil_div(skip + count - done, from->repeat), FACTOR_CHUNK);
      const uint32_t covered = part_size(wanted * from->repeat, skip, count - done);
      const char *factors =
          read_cyclic(from, element / from->repeat % from->period, wanted, &buffer);
      broadcast(from, block, row, done,
                (sd_broadcasting){.factors = factors, .rows = 1, .columns = covered, .skip = skip});
      done += covered;
    }
  }
}

// For rows that are read through the request's order. Each has a whole number of heads.
static void read_gathered(const reader *from, sd_block block) {
  chunk buffer;
  sd_fold *fold = from->fold;
  const uint32_t repeat = (uint32_t)from->repeat;
  const uint32_t head = block.column / repeat;
  const uint32_t heads = (block.column + block.columns - 1) / repeat + 1 - head;
  for (uint32_t row = 0, count; row < block.count; row += count) {
    count = part_size(block.count, row, FACTOR_CHUNK / heads);
    const sd_entries entries = {(uint32_t)(block.first % fold->rows) + row, count, head, heads};
    const sd_row_list list = {head, from->width / repeat, fold->request.order + entries.first,
                              count, heads};
    if (from->produce) {
      from->produce(fold->request.producer, &fold->job, &entries, SD_FLOAT64, buffer.stored);
    } else {
      sd_read_rows(&fold->job, from->source, &list, stored_dtype(from), buffer.stored);
    }
    const char *factors = converted(from, buffer.stored, count * heads, &buffer);
    sd_broadcasting task = {.factors = factors,
                            .rows = count,
                            .columns = block.columns,
                            .heads = heads,
                            .skip = block.column % repeat};
    if (is_contiguous(from, block))
      task = (sd_broadcasting){.factors = factors, .rows = 1, .columns = count * block.columns};
    broadcast(from, block, row, 0, task);
  }
}

static reader reader_of(sd_fold *fold, const sd_factors *factors, void *out) {
  const sd_producer *producer = fold->request.producer;
  const bool weighs = factors == &fold->request.weights;
  return (reader){.fold = fold,
                  .source = factors->source,
                  .produce = weighs && producer ? producer->weights : NULL,
                  .repeat = (uint64_t)factors->repeat,
                  .period = (uint64_t)factors->period,
                  .width = fold->width,
                  .dtype = fold->arithmetic,
                  .checks_sizes = weighs && (fold->checks_sizes || fold->arithmetic == SD_FLOAT32),
                  .are_flags = !weighs,
                  .out = out};
}

static void read_by_element(reader from, sd_block block) {
  (from.fold->request.order ? read_gathered : read_in_sequence)(&from, block);
}

// Reads as if the columns that share a factor were one.
static void read_by_head(reader from, sd_block block) {
  const uint32_t head_width = clamp32(from.repeat, 1, from.width);
  from.repeat /= head_width;
  from.width /= head_width;
  read_by_element(from,
                  (sd_block){.first = block.first, .count = block.count, .columns = from.width});
}

void sd_read_weights(sd_fold *fold, sd_block block, const sd_rows *values, void *out) {
  reader from = reader_of(fold, &fold->request.weights, out);
  from.values = values;
  read_by_element(from, block);
}

void sd_read_head_weights(sd_fold *fold, sd_block block, void *out) {
  read_by_head(reader_of(fold, &fold->request.weights, out), block);
}

void sd_read_mask(sd_fold *fold, sd_block block, sd_feed *feed) {
  reader from = reader_of(fold, &fold->request.mask, feed->flags);
  if (fold->masks_values) return read_by_element(from, block);
  from.dtype = SD_FLOAT64;
  read_by_head(from, block);
  // The counts overwrite the flags, behind the one that is read.
  uint32_t kept = 0;
  for (uint32_t i = 0; i < block.count; i++) {
    const bool keeps = fabs(((const double *)feed->flags)[i]) > 0;
    feed->kept_before[i] = kept;
    kept += keeps;
  }
  feed->kept_before[block.count] = kept;
}

enum { CHECKED_WEIGHTS = 1 << 15 }; // in a step

static bool check_weights(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  ALIGNED double buffer[CHECKED_WEIGHTS + READ_SLACK / sizeof(double)];
  const sd_factors *weights = &((sd_fold *)job)->request.weights;
  uint64_t first = (uint64_t)step * CHECKED_WEIGHTS;
  const uint32_t count = part_size((uint64_t)weights->period, first, CHECKED_WEIGHTS);
  const double *x = sd_read(job, weights->source, first, count, SD_FLOAT64, buffer);
  uint32_t i = 0;
  while (i < count && !(x[i] < 0)) i++;
  if (i == count) return first + count == (uint64_t)weights->period;
  const sd_source *piece = weights->source;
  for (first += i; first >= piece->length; piece = piece->next) first -= piece->length;
  sd_job_fail(job, SD_FAULT_NEGATIVE_WEIGHT, piece, first, x[i]);
  return true;
}

void sd_plan_weight_check(sd_fold *fold) {
  sd_job_add_phase(&fold->job, check_weights, 1,
                   (uint64_t)fold->request.weights.period / CHECKED_WEIGHTS);
}
