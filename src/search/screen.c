#define SD_BITS 32
#include "search/screen.h"

#include "core/convert.h"
#include "core/relaxed.h"

// No chunk of codes is longer than 181, so that the product of two fits an int16. Rounding 64
// values adds at most 4 to a length.
#define CHUNK_LENGTH 176.9F
// Covers every floating-point rounding, relative to the rows' lengths.
#define MARGIN 0x1p-11F

static void centre_row(const sd_measure_job *job, const void *row, void *out) {
  (job->dtype == SD_FLOAT32 ? sd_centre_row_f32 : sd_centre_row_f64)(job, row, out);
}

// Any centre is right. The median of three samples' means is near most rows, outliers or not.
void sd_find_centre(const sd_measure_job *job, void *scratch) {
  const uint32_t width = job->width;
  const uint32_t each =
      job->metric == SD_DOT || !job->n ? 0 : clamp32(min32(job->n / 3, (1 << 17) / width), 1, 32);
  double *means = scratch;
  void *row = means + 3 * width;
  zero_bytes(means, 3 * width * sizeof(double));
  zero_bytes(job->basis.origin, width * sizeof(double));
  for (uint32_t s = 0; s < 3 * each; s++) {
    centre_row(job, job->y->data + (size_t)((uint64_t)s * job->n / (3 * each)) * job->row_bytes,
               row);
    double *mean = means + s % 3 * width;
    for (uint32_t i = 0; i < width; i++) {
      const double value = value_at(job, row, i);
      mean[i] += isfinite(value) ? value / each : 0;
    }
  }
  for (uint32_t i = 0; i < width; i++) {
    set_value(job, job->basis.origin, i,
              median_of_three(means[i], means[width + i], means[2 * width + i]));
  }
}

// Gives the centred row as floats, padded with zeros to a multiple of 8.
static const float *load_centred(const sd_measure_job *job, const void *row, void *scratch) {
  const uint32_t padded = 2 * code_pairs(job);
  float *floats = scratch;
  if (job->dtype == SD_FLOAT32) {
    centre_row(job, row, floats);
  } else {
    centre_row(job, row, floats + padded);
    sd_convert_block(floats + padded, SD_FLOAT64, job->width, floats, SD_FLOAT32);
  }
  zero_bytes(floats + job->width, (padded - job->width) * sizeof(float));
  return floats;
}

// Encodes a row as int16 codes of at most `most` in size, and describes what they miss.
NOINLINE const int16_t *encode(const sd_measure_job *job, const void *row, float most,
                               void *scratch, float stats[CODE_STATS]) {
  const uint32_t padded = 2 * code_pairs(job);
  const float *x = load_centred(job, row, scratch);
  int16_t *codes = (int16_t *)(x + padded);
  double squares = 0;
  float longest = 0;
  vec peaks = splat(0);
  for (uint32_t i = 0; i < padded;) {
    vec sum = splat(0);
    for (const uint32_t end = i + part_size(padded, i, 2 * CHUNK_PAIRS); i < end; i += 8) {
      const vec a = load(x + i);
      const vec b = load(x + i + 4);
      sum += a * a + b * b;
      peaks = vmax(peaks, vmax(vabs(a), vabs(b)));
    }
    const float chunk = sum_lanes(sum);
    squares += chunk;
    longest = chunk > longest ? chunk : longest;
  }
  if (!(squares >= 0x1p-60 && squares <= 0x1p100)) {
    // All codes are 0. A tiny row is all residue; a huge one, or one with NaN, has no bounds.
    zero_bytes(codes, padded * sizeof(int16_t));
    stats[CODE_SCALE] = stats[CODE_BIAS] = 0;
    stats[CODE_LENGTH] = stats[CODE_RESIDUE] = squares < 0x1p-60 ? 0x1p-29F : NAN;
    return codes;
  }
  peaks = vmax(peaks, swap_halves(peaks));
  const vec scale =
      vmax(splat(vmax(peaks, swap_words(peaks))[0] / most), splat(sqrtf(longest) / CHUNK_LENGTH));
  const vec inverse = 1 / scale;
  const vec rounder = constant(0x1.8p23);
  double missed = 0;
  for (uint32_t i = 0; i < padded;) {
    vec sum = splat(0);
    for (const uint32_t end = i + part_size(padded, i, 2 * CHUNK_PAIRS); i < end; i += 8) {
      v128_t whole[2];
      UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
        const vec a = load(x + i + 4 * half);
        const vec rounded = a * inverse + rounder;
        const vec residue = a - (rounded - rounder) * scale;
        sum += residue * residue;
        whole[half] = (v128_t)((ivec)rounded - (ivec)rounder);
      }
      wasm_v128_store(codes + i, wasm_i16x8_narrow_i32x4(whole[0], whole[1]));
    }
    missed += sum_lanes(sum);
  }
  const float length = (float)sqrt(squares);
  stats[CODE_SCALE] = scale[0];
  stats[CODE_BIAS] = job->metric == SD_DOT ? 0 : (float)squares * (1 - MARGIN);
  stats[CODE_RESIDUE] = (float)sqrt(missed) + MARGIN * length;
  stats[CODE_LENGTH] = length + stats[CODE_RESIDUE];
  return codes;
}

void sd_encode_points(const sd_measure_job *job, sd_row_range rows, uint32_t kept, void *codes,
                      void *scratch) {
  const uint32_t pairs = code_pairs(job);
  for (uint32_t row = kept; row < rows.count; row++) {
    char *block = (char *)codes + row / CODE_ROWS * code_block_bytes(job);
    const uint32_t lane = row % CODE_ROWS;
    if (lane == 0 && rows.count - row < CODE_ROWS) zero_bytes(block, code_block_bytes(job));
    float stats[CODE_STATS];
    const int16_t *in = encode(job, row_at(job, rows, row), CODE_OFFSET - 1, scratch, stats);
    for (uint32_t pair = 0; pair < pairs; pair += 4) {
      const v128_t shifted =
          wasm_i16x8_add(wasm_v128_load(in + 2 * pair), wasm_i16x8_splat(CODE_OFFSET));
      const v128_t bytes = wasm_u8x16_narrow_i16x8(shifted, shifted);
      char *out = block + pair * PAIR_BYTES + 2 * lane;
      wasm_v128_store16_lane(out, bytes, 0);
      wasm_v128_store16_lane(out + PAIR_BYTES, bytes, 1);
      wasm_v128_store16_lane(out + 2 * PAIR_BYTES, bytes, 2);
      wasm_v128_store16_lane(out + 3 * PAIR_BYTES, bytes, 3);
    }
    float *out = (float *)(block + pairs * PAIR_BYTES);
    for (uint32_t s = 0; s < CODE_STATS; s++) out[s * CODE_ROWS + lane] = stats[s];
  }
}

void sd_encode_queries(const sd_measure_job *job, sd_row_range rows, void *strips, void *scratch) {
  const uint32_t pairs = code_pairs(job);
  const bool bytes = sd_has_relaxed_simd;
  for (uint32_t row = 0; row < round_up(rows.count, STRIP_ROWS); row++) {
    float stats[CODE_STATS];
    const int16_t *in =
        encode(job, row_at(job, rows, min32(row, rows.count - 1)), 127, scratch, stats);
    uint32_t *out =
        (uint32_t *)((char *)strips + queries_bytes(job, row / STRIP_ROWS * STRIP_ROWS)) +
        row % STRIP_ROWS;
    for (uint32_t pair = 0; pair < pairs;) {
      uint32_t *offset = out;
      int32_t total = 0;
      out += STRIP_ROWS;
      for (const uint32_t end = pair + part_size(pairs, pair, CHUNK_PAIRS); pair < end;
           pair++, out += STRIP_ROWS) {
        const int16_t a = in[2 * pair];
        const int16_t b = in[2 * pair + 1];
        total += a + b;
        *out = bytes ? ((uint8_t)a | (uint32_t)(uint8_t)b << 8) * 0x10001U
                     : (uint16_t)a | (uint32_t)(uint16_t)b << 16;
      }
      const uint32_t cancel = (uint32_t)(-CODE_OFFSET * total);
      *offset = bytes ? (cancel & 0xffff) * 0x10001U : cancel;
    }
    for (uint32_t s = 0; s < CODE_STATS; s++) ((float *)out)[s * STRIP_ROWS] = stats[s];
  }
}

// Eight points against `rows` queries.
INLINE void multiply_codes(uint32_t rows, const int32_t *query, const char *codes, uint32_t pairs,
                           int32_t *out) {
  i32x4 sums[STRIP_ROWS][2] = {0};
  for (uint32_t done = 0; done < pairs; done += CHUNK_PAIRS) {
    UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
      sums[r][0] += query[r];
      sums[r][1] += query[r];
    }
    query += STRIP_ROWS;
    const int32_t *end = query + part_size(pairs, done, CHUNK_PAIRS) * STRIP_ROWS;
    for (; query != end; query += STRIP_ROWS, codes += PAIR_BYTES) {
      const v128_t left = wasm_u16x8_load8x8(codes);
      const v128_t right = wasm_u16x8_load8x8(codes + 8);
      UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
        const v128_t pair = wasm_v128_load32_splat(query + r);
        sums[r][0] += (i32x4)wasm_i32x4_dot_i16x8(pair, left);
        sums[r][1] += (i32x4)wasm_i32x4_dot_i16x8(pair, right);
      }
    }
  }
  UNROLLED_FOR (uint32_t r = 0; r < rows; r++) {
    store_i32(out + r * MAX_BLOCK_COLUMNS, sums[r][0]);
    store_i32(out + r * MAX_BLOCK_COLUMNS + 4, sums[r][1]);
  }
}

void sd_code_products(const sd_measure_job *job, const void *strip, uint32_t rows,
                      const void *codes, uint32_t points, int32_t *out) {
  const uint32_t blocks = ceil_div(points, CODE_ROWS);
  const uint32_t block_bytes = code_block_bytes(job);
  if (sd_has_relaxed_simd) {
    sd_relaxed_products(strip, rows, codes, blocks, block_bytes, code_pairs(job), out);
    return;
  }
  for (uint32_t half = 0; half < 2 * blocks; half++) {
    const char *from = (const char *)codes + half / 2 * block_bytes + half % 2 * (PAIR_BYTES / 2);
    if (rows == 1) {
      multiply_codes(1, strip, from, code_pairs(job), out + 8 * half);
    } else {
      multiply_codes(STRIP_ROWS, strip, from, code_pairs(job), out + 8 * half);
    }
  }
}

void sd_sift_codes(const sd_measure_job *job, const void *strip, uint32_t row, const void *codes,
                   const int32_t *products, uint32_t points, float limit, sd_sieve *sieve,
                   f64x2 *bounds) {
  const float *query = (const float *)strip + query_words(job) + row;
  const float gain = job->metric == SD_DOT ? 1 : 2;
  const vec scale = splat(gain * query[CODE_SCALE * STRIP_ROWS]);
  const vec length = splat(gain * query[CODE_LENGTH * STRIP_ROWS]);
  const vec residue = splat(gain * query[CODE_RESIDUE * STRIP_ROWS]);
  const vec bias = splat(query[CODE_BIAS * STRIP_ROWS]);
  const uint32_t block_bytes = code_block_bytes(job);
  uint32_t first = sieve->next;
  uint32_t found = 0;
  const char *block =
      (const char *)codes + first / CODE_ROWS * block_bytes + code_pairs(job) * PAIR_BYTES;
  for (; first < points && found < SIEVE_ENOUGH; first += CODE_ROWS, block += block_bytes) {
    const float *stats = (const float *)block;
    ALIGNED float lows[CODE_ROWS];
    ivec beyond[CODE_ROWS / 4];
    UNROLLED_FOR (uint32_t v = 0; v < CODE_ROWS / 4; v++) {
      const float *at = stats + 4 * v;
      const vec product = ints_to_reals(load_i32(products + first + 4 * v)) *
                          load(at + CODE_SCALE * CODE_ROWS) * scale;
      const vec error = residue * load(at + CODE_LENGTH * CODE_ROWS) +
                        length * load(at + CODE_RESIDUE * CODE_ROWS);
      const vec low = bias + load(at + CODE_BIAS * CODE_ROWS) - product - error;
      store(lows + 4 * v, low);
      beyond[v] = low > limit;
    }
    const v128_t flags =
        wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4((v128_t)beyond[0], (v128_t)beyond[1]),
                                wasm_i16x8_narrow_i32x4((v128_t)beyond[2], (v128_t)beyond[3]));
    uint32_t bits = wasm_i8x16_bitmask(flags) ^ 0xffff;
    if (!bits) continue;
    for (bits &= (1U << min32(points - first, CODE_ROWS)) - 1; bits; bits &= bits - 1) {
      const uint32_t lane = (uint32_t)__builtin_ctz(bits);
      const float *at = stats + lane;
      const float error =
          residue[0] * at[CODE_LENGTH * CODE_ROWS] + length[0] * at[CODE_RESIDUE * CODE_ROWS];
      bounds[found] = (f64x2){lows[lane], lows[lane] + 2 * error +
                                              3 * MARGIN * (bias[0] + at[CODE_BIAS * CODE_ROWS])};
      sieve->positions[found++] = first + lane;
    }
  }
  sieve->next = first;
  sieve->count = found;
}
