#define SD_BITS 32
#include "search/quantize.h"

#include "core/convert.h"
#include "core/relaxed.h"

// Rounding 64 values adds at most 4 to their length, so no chunk of codes is longer than 181, and
// the product of two fits an int16.
#define CHUNK_LENGTH 176.9F
// Outside this range of squared lengths, float32 could overflow or lose a row to underflow.
#define LEAST_SQUARES 0x1p-60
#define MOST_SQUARES 0x1p100

static double centre_row(const sd_quantizer *quantizer, const void *row, void *out) {
  return (quantizer->dtype == SD_FLOAT32 ? sd_centre_row_f32 : sd_centre_row_f64)(quantizer, row,
                                                                                  out);
}

static const void *row_of(const sd_quantizer *quantizer, sd_row_range rows, uint32_t i) {
  return row_at(&(sd_metric){.row_bytes = quantizer->width * dtype_bytes(quantizer->dtype)}, rows,
                i);
}

// Any centre is right. The median of three means is near most rows, even if some are outliers.
void sd_find_centre(const sd_quantizer *quantizer, sd_row_range sample, void *centre,
                    void *scratch) {
  const uint32_t width = quantizer->width;
  const sd_dtype dtype = quantizer->dtype;
  sd_quantizer uncentred = *quantizer;
  uncentred.centre = centre;
  double *means = scratch;
  void *row = means + 3 * width;
  zero_bytes(means, 3 * width * sizeof(double));
  zero_bytes(centre, width * dtype_bytes(dtype));
  for (uint32_t s = 0; s < sample.count; s++) {
    centre_row(&uncentred, row_of(quantizer, sample, s), row);
    double *mean = means + s % 3 * width;
    for (uint32_t i = 0; i < width; i++) {
      const double value = value_at(dtype, row, i);
      mean[i] += isfinite(value) ? value / sample.count * 3 : 0;
    }
  }
  for (uint32_t i = 0; i < width; i++) {
    set_value(dtype, centre, i, median_of_three(means[i], means[width + i], means[2 * width + i]));
  }
}

// A centred row as floats, padded with zeros to a multiple of 8.
typedef struct {
  float *values;
  float factor; // as sd_centre_row returns it
  double squares;
  float longest_chunk; // squared
  float peak;
} centred_row;

NOINLINE centred_row load_centred(const sd_quantizer *quantizer, const void *row, void *scratch) {
  const uint32_t padded = 2 * code_pairs(quantizer);
  float *x = scratch;
  centred_row out = {.values = x};
  if (quantizer->dtype == SD_FLOAT32) {
    out.factor = (float)centre_row(quantizer, row, x);
  } else {
    centre_row(quantizer, row, x + padded);
    sd_convert_block(x + padded, SD_FLOAT64, quantizer->width, x, SD_FLOAT32);
  }
  zero_bytes(x + quantizer->width, (padded - quantizer->width) * sizeof(float));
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
    out.squares += chunk;
    out.longest_chunk = chunk > out.longest_chunk ? chunk : out.longest_chunk;
  }
  peaks = vmax(peaks, swap_halves(peaks));
  out.peak = vmax(peaks, swap_words(peaks))[0];
  return out;
}

INLINE bool is_in_range(double squares) {
  return squares >= LEAST_SQUARES && squares <= MOST_SQUARES;
}

// `missed` is the squared length of what the codes miss.
static void set_stats(const sd_quantizer *quantizer, double squares, double missed, float *stats) {
  if (!is_in_range(squares)) {
    // A tiny row is all residue. A huge one, or one with NaN, has no bounds.
    stats[CODE_BIAS] = 0;
    stats[CODE_LENGTH] = stats[CODE_RESIDUE] = squares < LEAST_SQUARES ? 0x1p-29F : NAN;
    return;
  }
  const float length = (float)sqrt(squares);
  const bool is_product = quantizer->geometry == SD_GEOMETRY_INNER_PRODUCT;
  stats[CODE_BIAS] = is_product ? 0 : (float)squares * (1 - CODE_MARGIN);
  stats[CODE_RESIDUE] = (float)sqrt(missed) + CODE_MARGIN * length;
  stats[CODE_LENGTH] = length + stats[CODE_RESIDUE];
}

// Gives a row's codes as int16, each at most `most` in size.
NOINLINE const int16_t *quantize(const sd_quantizer *quantizer, const void *row, float most,
                                 void *scratch, float stats[CODE_STATS]) {
  const uint32_t padded = 2 * code_pairs(quantizer);
  const centred_row x = load_centred(quantizer, row, scratch);
  int16_t *codes = (int16_t *)(x.values + padded);
  if (!is_in_range(x.squares)) {
    zero_bytes(codes, padded * sizeof(int16_t));
    stats[CODE_SCALE] = 0;
    set_stats(quantizer, x.squares, 0, stats);
    return codes;
  }
  // Products with int8 points are summed in 32 bits, so there a chunk may have any length.
  const float least_scale = quantizer->int8_points ? 0 : sqrtf(x.longest_chunk) / CHUNK_LENGTH;
  const vec scale = vmax(splat(x.peak / most), splat(least_scale));
  const vec inverse = 1 / scale;
  const vec rounder = constant(0x1.8p23);
  double missed = 0;
  for (uint32_t i = 0; i < padded;) {
    vec sum = splat(0);
    for (const uint32_t end = i + part_size(padded, i, 2 * CHUNK_PAIRS); i < end; i += 8) {
      v128_t whole[2];
      UNROLLED_FOR (uint32_t half = 0; half < 2; half++) {
        const vec a = load(x.values + i + 4 * half);
        const vec rounded = a * inverse + rounder;
        const vec residue = a - (rounded - rounder) * scale;
        sum += residue * residue;
        whole[half] = (v128_t)((ivec)rounded - (ivec)rounder);
      }
      wasm_v128_store(codes + i, wasm_i16x8_narrow_i32x4(whole[0], whole[1]));
    }
    missed += sum_lanes(sum);
  }
  stats[CODE_SCALE] = scale[0];
  set_stats(quantizer, x.squares, missed, stats);
  return codes;
}

// Writes a point's stats, and returns its group. The last group's spare lanes are all zero.
static char *store_stats(const sd_quantizer *quantizer, void *codes, uint32_t point,
                         const float *stats) {
  char *group = (char *)codes + point / CODE_ROWS * code_group_bytes(quantizer);
  if (point % CODE_ROWS == 0) zero_bytes(group, code_group_bytes(quantizer));
  float *out = (float *)(group + code_stats_offset(quantizer)) + point % CODE_ROWS;
  for (uint32_t s = 0; s < CODE_STATS; s++) out[s * CODE_ROWS] = stats[s];
  return group;
}

void sd_quantize_points(const sd_quantizer *quantizer, sd_row_range rows, void *codes,
                        uint32_t first, void *scratch) {
  const uint32_t pairs = code_pairs(quantizer);
  for (uint32_t row = 0; row < rows.count; row++) {
    float stats[CODE_STATS];
    const int16_t *in =
        quantize(quantizer, row_of(quantizer, rows, row), CODE_OFFSET - 1, scratch, stats);
    char *out = store_stats(quantizer, codes, first + row, stats) + (first + row) % CODE_ROWS * 2;
    for (uint32_t pair = 0; pair < pairs; pair += 4, out += 4 * PAIR_BYTES) {
      const v128_t shifted =
          wasm_i16x8_add(wasm_v128_load(in + 2 * pair), wasm_i16x8_splat(CODE_OFFSET));
      const v128_t bytes = wasm_u8x16_narrow_i16x8(shifted, shifted);
      wasm_v128_store16_lane(out, bytes, 0);
      wasm_v128_store16_lane(out + PAIR_BYTES, bytes, 1);
      wasm_v128_store16_lane(out + 2 * PAIR_BYTES, bytes, 2);
      wasm_v128_store16_lane(out + 3 * PAIR_BYTES, bytes, 3);
    }
  }
}

void sd_describe_int8_point(const sd_quantizer *quantizer, const int8_t *bytes, float scale,
                            void *codes, uint32_t point, void *scratch) {
  const uint32_t width = quantizer->width;
  float *row = scratch;
  sd_convert_block(bytes, SD_INT8, width, row, SD_FLOAT32);
  zero_bytes(row + width, 3 * sizeof(float));
  // A row is short enough for its sum to be exact.
  vec sum = splat(0);
  for (uint32_t i = 0; i < width; i += LANES) {
    sum += load(row + i);
    store(row + i, load(row + i) * scale);
  }
  const centred_row x = load_centred(quantizer, row, scratch);
  float stats[CODE_STATS] = {[CODE_SCALE] = scale * x.factor};
  set_stats(quantizer, x.squares, 0, stats);
  int32_t *sums = (int32_t *)store_stats(quantizer, codes, point, stats);
  sums[point % CODE_ROWS] = (int32_t)sum_lanes(sum);
}

static void write_pair_words(const int16_t *codes, uint32_t pairs, uint32_t *out) {
  const bool as_bytes = sd_has_relaxed_simd;
  for (uint32_t pair = 0; pair < pairs;) {
    uint32_t *head = out++;
    int32_t total = 0;
    for (const uint32_t end = pair + part_size(pairs, pair, CHUNK_PAIRS); pair < end; pair++) {
      const int16_t a = codes[2 * pair];
      const int16_t b = codes[2 * pair + 1];
      total += a + b;
      *out++ = as_bytes ? ((uint8_t)a | (uint32_t)(uint8_t)b << 8) * 0x10001U
                        : (uint16_t)a | (uint32_t)(uint16_t)b << 16;
    }
    const uint32_t cancel = (uint32_t)(-CODE_OFFSET * total);
    *head = as_bytes ? (cancel & 0xffff) * 0x10001U : cancel;
  }
}

// Int8 points are not centred, so the query's bias takes up its product with the centre, and its
// intervals widen by what rounding may then cost.
static void write_for_int8_points(const sd_quantizer *quantizer, const int16_t *codes,
                                  sd_query_codes *out) {
  const float *centre = quantizer->centre;
  const bool as_bytes = sd_has_relaxed_simd;
  double product = 0;
  double squares = 0;
  zero_bytes(out->words, round_up(quantizer->width, 16) * sizeof(int16_t));
  for (uint32_t i = 0; i < quantizer->width; i++) {
    product += codes[i] * (double)centre[i];
    squares += centre[i] * (double)centre[i];
    if (as_bytes) {
      ((int8_t *)out->words)[i] = (int8_t)(codes[i] + CODE_OFFSET);
    } else {
      ((int16_t *)out->words)[i] = (int16_t)(codes[i] + CODE_OFFSET);
    }
  }
  const double rounding =
      squares <= MOST_SQUARES ? 0x1p-16 * out->stats[CODE_LENGTH] * sqrt(squares) : NAN;
  out->stats[CODE_BIAS] += (float)(2 * out->stats[CODE_SCALE] * product - rounding);
  out->spread += (float)(2 * rounding);
}

void sd_quantize_query(const sd_quantizer *quantizer, const void *row, sd_query_codes *out,
                       void *scratch) {
  const float most = quantizer->int8_points ? CODE_OFFSET - 1 : INT8_MAX;
  const int16_t *codes = quantize(quantizer, row, most, scratch, out->stats);
  out->spread = 3 * CODE_MARGIN * out->stats[CODE_BIAS];
  if (quantizer->int8_points) {
    write_for_int8_points(quantizer, codes, out);
  } else {
    write_pair_words(codes, code_pairs(quantizer), (uint32_t *)out->words);
  }
}
