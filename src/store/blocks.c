// Sizing blocks, and copying between them.
#include "store/blocks.h"

// Below this width a set's memory is small in any case.
enum { WIDE_ROW = 128 };

sd_prepared_form sd_choose_prepared_form(const sd_block_layout *layout) {
  const sd_metric metric = sd_metric_of(&layout->space);
  const sd_quantizer quantizer = block_quantizer(&metric, &layout->format);
  if (can_quantize(&quantizer) && metric.width >= LEAST_PREFILTER_WIDTH) return SD_PREPARED_CODES;
  // Panels are mostly a second copy of the rows. That is too much for compact storage, and for wide
  // rows that the pair kernel reads at the speed of memory.
  const bool compact = layout->format.storage != metric.stored;
  const bool streams = metric.width >= WIDE_ROW && sd_has_cheap_pairs(&metric);
  return compact || streams ? SD_PREPARED_NOTHING : SD_PREPARED_PANELS;
}

uint64_t sd_prepared_bytes(const sd_metric *metric, const sd_block_format *format, uint32_t rows) {
  const sd_quantizer quantizer = block_quantizer(metric, format);
  if (format->prepared == SD_PREPARED_CODES) return codes_bytes(&quantizer, rows);
  return format->prepared == SD_PREPARED_PANELS ? panels_bytes(metric, Y_SIDE, rows) : 0;
}

double sd_block_bytes(const sd_block_layout *layout, uint32_t capacity) {
  const sd_metric metric = sd_metric_of(&layout->space);
  return (double)(prepared_offset(&metric, &layout->format, capacity) +
                  sd_prepared_bytes(&metric, &layout->format, capacity));
}

uint32_t sd_block_rows_offset(const sd_block_layout *layout, uint32_t capacity) {
  return (uint32_t)rows_offset(&layout->format, capacity);
}

void sd_copy_block(const sd_block_layout *layout, const sd_block *to, const sd_block *from) {
  const sd_metric metric = sd_metric_of(&layout->space);
  const sd_block_format *format = &layout->format;
  const uint32_t count = from->count;
  copy_bytes(block_indices(to), block_indices(from), count * sizeof(int32_t));
  if (format->storage == SD_INT8)
    copy_bytes(block_scales(to), block_scales(from), count * sizeof(float));
  copy_bytes(block_row(&metric, format, to, 0), block_row(&metric, format, from, 0),
             count * stored_row_bytes(&metric, format));
  copy_bytes(block_prepared(&metric, format, to), block_prepared(&metric, format, from),
             (size_t)sd_prepared_bytes(&metric, format, count));
}

// Codes and panels both interleave a few points, each in a lane of its own.
static uint32_t lane_count(const sd_metric *metric, const sd_block_format *format) {
  return format->prepared == SD_PREPARED_CODES ? CODE_ROWS : panel_rows(metric, Y_SIDE);
}

// Copies the lane of `size` bytes that starts at `from`, in each row of `lanes` within `bytes`.
INLINE void copy_lane(char *to, const char *from, uint32_t size, uint32_t lanes, uint32_t bytes) {
  for (uint32_t at = 0; at < bytes; at += size * lanes) __builtin_memcpy(to + at, from + at, size);
}

void sd_copy_prepared(const sd_metric *metric, const sd_block_format *format, sd_prepared_point to,
                      sd_prepared_point from) {
  const uint32_t lanes = lane_count(metric, format);
  const uint32_t bytes = (uint32_t)sd_prepared_bytes(metric, format, 1);
  char *out = to.prepared + to.position / lanes * bytes;
  const char *in = from.prepared + from.position / lanes * bytes;
  const uint32_t out_lane = to.position % lanes;
  const uint32_t in_lane = from.position % lanes;
  if (format->prepared == SD_PREPARED_PANELS && metric->dtype == SD_FLOAT64) {
    copy_lane(out + 8 * out_lane, in + 8 * in_lane, 8, lanes, bytes);
    return;
  }
  const sd_quantizer quantizer = block_quantizer(metric, format);
  const bool has_pairs = format->prepared == SD_PREPARED_CODES && !quantizer.int8_points;
  const uint32_t pairs = has_pairs ? code_stats_offset(&quantizer) : 0;
  copy_lane(out + 2 * out_lane, in + 2 * in_lane, 2, lanes, pairs);
  copy_lane(out + pairs + 4 * out_lane, in + pairs + 4 * in_lane, 4, lanes, bytes - pairs);
}

void sd_copy_point(const sd_block_layout *layout, const sd_block *to, uint32_t to_position,
                   const sd_block *from, uint32_t from_position) {
  const sd_metric metric = sd_metric_of(&layout->space);
  const sd_block_format *format = &layout->format;
  block_indices(to)[to_position] = block_indices(from)[from_position];
  if (format->storage == SD_INT8) block_scales(to)[to_position] = block_scales(from)[from_position];
  copy_bytes(block_row(&metric, format, to, to_position),
             block_row(&metric, format, from, from_position), stored_row_bytes(&metric, format));
  char *prepared = block_prepared(&metric, format, to);
  // Kernels read the spare lanes of a last group too, so those must be harmless.
  if (to_position == to->count && to_position % lane_count(&metric, format) == 0) {
    zero_bytes(prepared + sd_prepared_bytes(&metric, format, to_position),
               (size_t)sd_prepared_bytes(&metric, format, 1));
  }
  sd_copy_prepared(&metric, format, (sd_prepared_point){prepared, to_position},
                   (sd_prepared_point){block_prepared(&metric, format, from), from_position});
}
