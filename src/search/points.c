#define SD_BITS 32
#include "search/points.h"

#include "core/convert.h"

uint32_t sd_walk_length(const sd_points *points, const sd_walk *walk) {
  uint32_t length = walk->rest.count;
  for (uint32_t i = walk->block; i < walk->end_block; i++) length += sd_block_span(points, i).count;
  return length;
}

void sd_decode_rows(const sd_metric *metric, const sd_block_format *format, const sd_block *block,
                    sd_span positions, void *out) {
  const uint32_t width = metric->width;
  sd_convert_block(block_row(metric, format, block, positions.first), format->storage,
                   positions.count * width, out, metric->stored);
  if (format->storage != SD_INT8) return;
  float *row = out;
  for (uint32_t r = 0; r < positions.count; r++, row += width) {
    const float scale = block_scales(block)[positions.first + r];
    uint32_t i = 0;
    for (; i + LANES <= width; i += LANES) store(row + i, load(row + i) * scale);
    for (; i < width; i++) row[i] *= scale;
  }
}

uint64_t sd_fetch_bytes(const sd_metric *metric, const sd_points *points, uint32_t count) {
  const uint64_t rows = (uint64_t)count * metric->row_bytes;
  if (points->matrix) return points->matrix->stream ? rows + READ_SLACK : 0;
  return is_compact(metric, points) ? rows : count * sizeof(void *);
}

static sd_row_range fetch_from_matrix(sd_job *job, const sd_metric *metric, const sd_source *matrix,
                                      sd_span span, void *buffer) {
  if (!matrix->stream) {
    return (sd_row_range){
        .matrix = matrix->data, .list = span.list, .first = span.first, .count = span.count};
  }
  const uint32_t width = metric->width;
  sd_row_range rows = {.matrix = buffer, .count = span.count};
  if (span.list) {
    sd_read_rows(
        job, matrix,
        &(sd_row_list){
            .pitch = width, .rows = span.list + span.first, .count = span.count, .columns = width},
        metric->stored, buffer);
  } else {
    rows.matrix = sd_read(job, matrix, (uint64_t)span.first * width, span.count * width,
                          metric->stored, buffer);
  }
  return rows;
}

sd_row_range sd_fetch_points(sd_job *job, const sd_metric *metric, const sd_points *points,
                             sd_span span, void *buffer) {
  if (points->matrix) return fetch_from_matrix(job, metric, points->matrix, span, buffer);
  const sd_block_format *format = &points->format;
  if (is_compact(metric, points)) {
    const uint32_t run = span.list ? 1 : span.count;
    for (uint32_t i = 0; i < span.count; i += run) {
      const uint32_t slot = slot_at(span, i);
      sd_decode_rows(metric, format, block_of(points, slot),
                     (sd_span){.first = position_of(slot), .count = run},
                     (char *)buffer + i * metric->row_bytes);
    }
    return (sd_row_range){.matrix = buffer, .count = span.count};
  }
  if (!span.list) {
    const char *rows =
        block_row(metric, format, block_of(points, span.first), position_of(span.first));
    return (sd_row_range){.matrix = rows, .count = span.count};
  }
  const void **pointers = (const void **)buffer;
  for (uint32_t i = 0; i < span.count; i++) {
    const uint32_t slot = slot_at(span, i);
    pointers[i] = block_row(metric, format, block_of(points, slot), position_of(slot));
  }
  return (sd_row_range){.pointers = pointers, .count = span.count};
}

void sd_prefetch_points(const sd_metric *metric, const sd_points *points, sd_span span) {
  const uint32_t bytes =
      points->matrix ? metric->row_bytes : stored_row_bytes(metric, &points->format);
  for (uint32_t i = 0; i < span.count; i++) {
    const uint32_t slot = slot_at(span, i);
    const char *row = points->matrix ? points->matrix->data + (size_t)slot * bytes
                                     : block_row(metric, &points->format, block_of(points, slot),
                                                 position_of(slot));
    for (uint32_t at = 0; at < min32(bytes, 4096); at += 64) prefetch_line(row + at);
  }
}
