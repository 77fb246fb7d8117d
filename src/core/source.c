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

// Elements wait for conversion in a buffer of this size, on the stack.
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

// Fails the job at the first finite value that float32 would round to infinity.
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

INLINE void copy_rows_of(size_t bytes, const char *base, size_t pitch, const int32_t *rows,
                         uint32_t count, char *out) {
  for (uint32_t i = 0; i < count; i++, out += bytes) {
    if (RARELY(rows[i] < 0)) {
      zero_bytes(out, bytes);
    } else {
      copy_bytes(out, base + (size_t)rows[i] * pitch, bytes);
    }
  }
}

// Copies rows as they are stored, from one piece in wasm memory.
static void copy_rows(const sd_source *piece, const sd_row_list *list, char *out) {
  const size_t size = dtype_bytes(piece->dtype);
  const char *base = piece->data + list->first * size;
  const size_t pitch = list->pitch * size;
  switch (list->columns * size) {
  case 4: copy_rows_of(4, base, pitch, list->rows, list->count, out); break;
  case 8: copy_rows_of(8, base, pitch, list->rows, list->count, out); break;
  default: copy_rows_of(list->columns * size, base, pitch, list->rows, list->count, out);
  }
}

// Gathers as many rows as fit the stage, and converts them together.
NOINLINE void convert_rows(const sd_source *piece, const sd_row_list *list, sd_dtype as,
                           char *out) {
  ALIGNED char stage[STAGE_BYTES];
  const uint32_t most = STAGE_BYTES / (list->columns * dtype_bytes(piece->dtype));
  sd_row_list part = *list;
  for (uint32_t done = 0; done < list->count; done += most) {
    part.rows = list->rows + done;
    part.count = part_size(list->count, done, most);
    copy_rows(piece, &part, stage);
    sd_convert_block(stage, piece->dtype, part.count * part.columns,
                     out + done * part.columns * dtype_bytes(as), as);
  }
}

static void read_rows_singly(sd_job *job, const sd_source *source, sd_row_list list, sd_dtype as,
                             char *out) {
  const size_t bytes = list.columns * dtype_bytes(as);
  for (uint32_t i = 0; i < list.count; i++, out += bytes) {
    uint64_t element = list.first + (uint64_t)list.rows[i] * list.pitch;
    const sd_source *piece = list.rows[i] < 0 ? NULL : piece_at(source, &element);
    if (!piece) {
      zero_bytes(out, bytes);
    } else if (!is_with_host(piece) && piece->dtype == as) {
      copy_bytes(out, piece->data + element * dtype_bytes(as), bytes);
    } else {
      read_piece(job, piece, element, list.columns, as, out);
    }
  }
}

void sd_read_rows(sd_job *job, const sd_source *source, const sd_row_list *list, sd_dtype as,
                  void *out) {
  const sd_dtype stored = source->dtype;
  const bool is_at_hand = source->data && !source->next;
  const bool may_fail = stored == SD_INT64 || stored == SD_UINT64 || stored == SD_FLOAT64;
  if (is_at_hand && stored == as) {
    copy_rows(source, list, out);
  } else if (is_at_hand && !may_fail && list->columns * dtype_bytes(stored) <= STAGE_BYTES) {
    convert_rows(source, list, as, out);
  } else {
    read_rows_singly(job, source, *list, as, out);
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
