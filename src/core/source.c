#include "core/source.h"

#include "core/convert.h"
#include "core/simd.h"

_Static_assert(sizeof(sd_source) <= SD_SOURCE_BYTES, "the host allocates SD_SOURCE_BYTES");

void sd_source_init(sd_source *source, const void *data, uint32_t stream, sd_dtype dtype,
                    double length, const sd_source *next) {
  *source = (sd_source){.data = data,
                        .stream = stream,
                        .dtype = dtype,
                        .next = next,
                        .length = (uint64_t)length,
                        .total_length = (uint64_t)length,
                        .jump = source};
  if (!next) return;
  source->total_length += next->total_length;
  source->later_pieces = next->later_pieces + 1;
  // Two jumps of equal length merge into one that is longer than both together.
  const sd_source *landing = next->jump;
  const bool merges = next->later_pieces - landing->later_pieces ==
                      landing->later_pieces - landing->jump->later_pieces;
  source->jump = merges ? landing->jump : next;
}

void sd_source_attach(sd_source *source, const void *data) { source->data = data; }

enum { STAGE_BYTES = 1 << 15 };

// The piece that holds an element, whose position becomes that within the piece.
INLINE const sd_source *piece_at(const sd_source *source, uint64_t *element) {
  const uint64_t from_end = source->total_length - *element;
  while (source->next && source->next->total_length >= from_end)
    source = source->jump->total_length >= from_end ? source->jump : source->next;
  *element = source->total_length - from_end;
  return source;
}

INLINE bool is_with_host(const sd_source *piece) { return piece->stream && !piece->data; }

static const void *read_stored(const sd_source *piece, uint64_t first, uint32_t count,
                               void *buffer) {
  if (is_with_host(piece)) return sd_host_read(piece->stream, (double)first, count, buffer);
  return piece->data + (size_t)first * dtype_bytes(piece->dtype);
}

static void check_narrowing(sd_job *job, const sd_source *piece, uint64_t first, const double *x,
                            uint32_t count) {
  for (uint32_t i = 0; i < count; i += LANES) {
    const vec value = load_lanes(x + i, min32(LANES, count - i));
    const ivec lost = (vabs(value) >= constant(0x1.ffffffp127)) & is_finite(value);
    if (!RARELY(any(lost))) continue;
    const uint32_t at = i + !lost[0];
    sd_job_fail(job, SD_FAULT_TOO_LARGE, piece, first + at, x[at]);
    return;
  }
}

static void read_piece(sd_job *job, const sd_source *piece, uint64_t first, uint32_t count,
                       sd_dtype as, char *out) {
  ALIGNED char stage[STAGE_BYTES + READ_SLACK];
  const uint32_t most = STAGE_BYTES / dtype_bytes(piece->dtype);
  for (uint32_t done = 0; done < count; done += most) {
    const uint32_t n = part_size(count, done, most);
    const void *stored = read_stored(piece, first + done, n, stage);
    const uint32_t good =
        sd_convert_block(stored, piece->dtype, n, out + done * dtype_bytes(as), as);
    if (good < n) {
      const double value = sd_big_integer(stored, piece->dtype, good);
      sd_job_fail(job, SD_FAULT_BIG_INTEGER, piece, first + done + good, value);
    }
    if (piece->dtype == SD_FLOAT64 && as == SD_FLOAT32)
      check_narrowing(job, piece, first + done, stored, n);
  }
}

void sd_read_into(sd_job *job, const sd_source *source, uint64_t first, uint32_t count, sd_dtype as,
                  void *out) {
  char *to = out;
  while (count > 0) {
    source = piece_at(source, &first);
    const uint32_t n = part_size(source->length, first, count);
    read_piece(job, source, first, n, as, to);
    to += n * dtype_bytes(as);
    count -= n;
    first += n;
  }
}

const void *sd_read(sd_job *job, const sd_source *source, uint64_t first, uint32_t count,
                    sd_dtype as, void *buffer) {
  source = piece_at(source, &first);
  if (source->dtype == as && first + count <= source->length) {
    return read_stored(source, first, count, buffer);
  }
  sd_read_into(job, source, first, count, as, buffer);
  return buffer;
}

INLINE void copy_rows(const char *base, size_t pitch, const int32_t *rows, uint32_t row_count,
                      size_t bytes, char *out) {
  for (uint32_t i = 0; i < row_count; i++, out += bytes) {
    if (RARELY(rows[i] < 0)) {
      zero_bytes(out, bytes);
    } else {
      copy_bytes(out, base + (size_t)rows[i] * pitch, bytes);
    }
  }
}

static void copy_rows_of(const char *base, size_t pitch, const int32_t *rows, uint32_t row_count,
                         size_t bytes, char *out) {
  switch (bytes) {
  case 4: copy_rows(base, pitch, rows, row_count, 4, out); break;
  case 8: copy_rows(base, pitch, rows, row_count, 8, out); break;
  case 12: copy_rows(base, pitch, rows, row_count, 12, out); break;
  default: copy_rows(base, pitch, rows, row_count, bytes, out);
  }
}

void sd_read_rows(sd_job *job, const sd_source *source, uint64_t first, uint32_t pitch,
                  const int32_t *rows, uint32_t row_count, uint32_t count, sd_dtype as, void *out) {
  const size_t size = dtype_bytes(source->dtype);
  const size_t bytes = count * dtype_bytes(as);
  const char *base = source->next ? NULL : source->data;
  const bool needs_check = source->dtype == SD_INT64 || source->dtype == SD_UINT64;
  if (base && source->dtype == as) {
    copy_rows_of(base + first * size, pitch * size, rows, row_count, bytes, out);
  } else if (base && !needs_check && count * size <= STAGE_BYTES) {
    ALIGNED char stage[STAGE_BYTES];
    const uint32_t most = STAGE_BYTES / (count * size);
    for (uint32_t done = 0; done < row_count; done += most) {
      const uint32_t n = part_size(row_count, done, most);
      copy_rows_of(base + first * size, pitch * size, rows + done, n, count * size, stage);
      sd_convert_block(stage, source->dtype, n * count, (char *)out + done * bytes, as);
    }
  } else {
    for (uint32_t i = 0; i < row_count; i++) {
      char *to = (char *)out + i * bytes;
      uint64_t element = first + (uint64_t)rows[i] * pitch;
      const sd_source *piece = rows[i] < 0 ? NULL : piece_at(source, &element);
      if (!piece) {
        zero_bytes(to, bytes);
      } else if (!is_with_host(piece) && piece->dtype == as) {
        copy_bytes(to, piece->data + element * dtype_bytes(as), bytes);
      } else {
        read_piece(job, piece, element, count, as, to);
      }
    }
  }
}

typedef struct {
  sd_job job;
  const sd_source *source;
  uint32_t count;
  char *out;
  sd_dtype dtype;
} convert_job;

enum { CONVERT_STEP = 1 << 18 };

static bool convert_step(sd_job *job, uint32_t task, uint32_t step, void *scratch) {
  const convert_job *self = (convert_job *)job;
  const uint32_t first = task * CONVERT_STEP;
  sd_read_into(job, self->source, first, part_size(self->count, first, CONVERT_STEP), self->dtype,
               self->out + first * dtype_bytes(self->dtype));
  return true;
}

void sd_convert(sd_job *job, const sd_source *source, double count, void *out, sd_dtype dtype) {
  *(convert_job *)job =
      (convert_job){.source = source, .count = (uint32_t)count, .out = out, .dtype = dtype};
  sd_job_add_phase(job, convert_step, ceil_div((uint64_t)count, CONVERT_STEP), 0);
}
