// What feeding a block takes whatever its dtype: the walk over the outer axes, and positions.
#include "core/simd.h"
#include "reduce/fold.h"

static void read_digits(const sd_fold_job *fold, sd_odometer *at) {
  at->kept = at->reduced = 0;
  for (uint32_t axis = 0; axis < fold->axis_count; axis++) {
    uint32_t *index = fold->reduced_axes >> axis & 1 ? &at->reduced : &at->kept;
    *index = *index * fold->axes[axis] + at->digits[axis];
  }
}

void sd_odometer_set(const sd_fold_job *fold, sd_odometer *at, uint64_t outer) {
  for (uint32_t axis = fold->axis_count; axis-- > 0; outer /= fold->axes[axis]) {
    at->digits[axis] = (uint32_t)(outer % fold->axes[axis]);
  }
  read_digits(fold, at);
}

void sd_odometer_advance(const sd_fold_job *fold, sd_odometer *at) {
  for (uint32_t axis = fold->axis_count; axis-- > 0;) {
    if (++at->digits[axis] < fold->axes[axis]) break;
    at->digits[axis] = 0;
  }
  read_digits(fold, at);
}

static void number_rows(const sd_fold_job *fold, sd_block block, int32_t *out) {
  const uint32_t rows = (uint32_t)fold->rows;
  const u32x4 four = (u32x4)wasm_i32x4_splat(4 + sd_hidden_zero);
  sd_odometer at;
  sd_odometer_set(fold, &at, block.first / rows);
  uint32_t row = (uint32_t)(block.first % rows);
  for (uint32_t done = 0; done < block.count; row = 0) {
    const uint32_t end = done + min32(block.count - done, rows - row);
    u32x4 next = (u32x4){1, 2, 3, 4} + (at.reduced * rows + row);
    for (; done < end; done += 8, next += four + four) {
      store_i32(out + done, (i32x4)next);
      store_i32(out + done + 4, (i32x4)(next + four));
    }
    done = end;
    if (fold->reduced_axes) sd_odometer_advance(fold, &at);
  }
}

static void number_entries(const sd_fold_job *fold, sd_block block, int32_t *out) {
  for (uint32_t i = 0; i < block.count; i += 4) {
    store_i32(out + i,
              (i32x4)load_words(fold->order + block.first + i, min32(4, block.count - i)) + 1);
  }
}

void sd_point_at_strands(const sd_fold_job *fold, sd_block block, const void **pointers) {
  const uint32_t size = dtype_bytes(fold->arithmetic);
  const uint32_t pitch = fold->width * size;
  const char *row = fold->values->data + block.first * pitch + block.column * size;
  for (uint32_t i = 0; i < block.count; i += block.strands.count, row += pitch)
    space_pointers(pointers + i, row, block.strands.rows * pitch, block.strands.count);
}

sd_rows sd_feed_rows(sd_fold_job *fold, sd_feed *feed, sd_block block) {
  if (!fold->needs_values || !block.count) return (sd_rows){0};
  sd_rows rows = (fold->arithmetic == SD_FLOAT32 ? sd_feed_f32 : sd_feed_f64)(fold, feed, block);
  if (!fold->needs_positions) return rows;
  (fold->order ? number_entries : number_rows)(fold, block, feed->positions);
  rows.positions = feed->positions;
  return rows;
}
