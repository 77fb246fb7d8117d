// SD_SPHERE_PAIRS: great-circle distances, from the chords between points of the unit sphere. All
// of it is in float64, so places that are close keep their distance in float32 too.
#include "core/convert.h"
#include "distance/embedding.h"
#include "distance/kernels/kernels.h"

typedef struct {
  double quarter_turn; // in two parts, so that a small multiple of the first is exact
  double quarter_turn_low;
  double radians;
} angle_unit;

static const angle_unit DEGREES = {90, 0, PI / 180};
static const angle_unit RADIANS = {0x1.921fb544p0, 0x1.0b4611a626331p-34, 1};

typedef struct {
  vec sine;
  vec cosine;
} direction;

// For an angle of a few turns at most. A multiple of 90 degrees gives exactly 0 and 1, so a pole or
// the date line is one place however it is written.
INLINE direction direction_of(vec angle, angle_unit unit) {
  static const double odd[] = {1,           -1. / 6,        1. / 120,         -1. / 5040,
                               1. / 362880, -1. / 39916800, 1. / 6227020800., -1. / 1307674368000.};
  static const double even[] = {1,
                                -1. / 2,
                                1. / 24,
                                -1. / 720,
                                1. / 40320,
                                -1. / 3628800,
                                1. / 479001600,
                                -1. / 87178291200.,
                                1. / 20922789888000.};
  // Adding this rounds to a whole number, and leaves that number in the low bits.
  const vec rounder = constant(0x1.8p52);
  const vec rounded = angle * (1 / unit.quarter_turn) + rounder;
  const vec quarters = rounded - rounder;
  const vec rest =
      (angle - quarters * unit.quarter_turn - quarters * unit.quarter_turn_low) * unit.radians;
  const vec sine = rest * polynomial(rest * rest, odd, 8);
  const vec cosine = polynomial(rest * rest, even, 9);
  const ivec quadrant = (ivec)rounded;
  const ivec swapped = -(quadrant & 1);
  return (direction){
      .sine = (vec)((ivec)pick(swapped, cosine, sine) ^ (quadrant & 2) << 62),
      .cosine = (vec)((ivec)pick(swapped, sine, cosine) ^ ((quadrant + 1) & 2) << 62),
  };
}

void sd_to_sphere(const sd_metric *metric, sd_row_range rows, double *out) {
  const angle_unit unit = metric->angles == SD_RADIANS_LAT_LNG ? RADIANS : DEGREES;
  for (uint32_t i = 0; i < rows.count; i += LANES) {
    const uint32_t count = min32(LANES, rows.count - i);
    vec angles[2];
    UNROLLED_FOR (uint32_t r = 0; r < LANES; r++) {
      const void *row = row_at(metric, rows, i + min32(r, count - 1));
      const vec both =
          metric->dtype == SD_FLOAT32 ? promote_low((f32x4)load_words(row, 2)) : load(row);
      angles[r] = metric->angles == SD_DEGREES_LNG_LAT ? swap_halves(both) : both;
    }
    transpose(angles);
    // Only a longitude in degrees can be so large.
    if (RARELY(any(vabs(angles[1]) > constant(720))))
      angles[1] = (vec){fmod(angles[1][0], 360), fmod(angles[1][1], 360)};
    const direction latitude = direction_of(angles[0], unit);
    const direction longitude = direction_of(angles[1], unit);
    vec planar[] = {latitude.cosine * longitude.cosine, latitude.cosine * longitude.sine};
    transpose(planar);
    UNROLLED_FOR (uint32_t r = 0; r < LANES; r++) {
      if (r == count) break;
      store(out + 3 * (i + r), planar[r]);
      out[3 * (i + r) + 2] = latitude.sine[r];
    }
  }
}

void sd_arcs(const sd_metric *metric, const void *const *x, const double *y, uint32_t count,
             void *out) {
  // The arc sine is steep near 1, so a far pair is measured from the antipode.
  vec arcs[MAX_PAIRS / LANES];
  ivec from_antipode[MAX_PAIRS / LANES];
  for (uint32_t i = 0; i < count; i += LANES) {
    const uint32_t next = min32(i + 1, count - 1);
    vec near = splat(0);
    vec far = splat(0);
    UNROLLED_FOR (uint32_t axis = 0; axis < 3; axis++) {
      const vec a = {((const double *)x[i])[axis], ((const double *)x[next])[axis]};
      const vec b = {y[i * 3 + axis], y[next * 3 + axis]};
      near = add_square(near, a - b);
      far = add_square(far, a + b);
    }
    from_antipode[i / LANES] = far < near;
    arcs[i / LANES] = vmin(near, far) * metric->gain;
  }
  sd_distance_kernels_f64.finish(metric, &(sd_sums){.sums = arcs, .count = count}, arcs);
  for (uint32_t i = 0; i * LANES < count; i++)
    arcs[i] = pick(from_antipode[i], PI * metric->sphere_radius - arcs[i], arcs[i]);
  sd_narrow_block((const double *)arcs, count, out, metric->dtype);
}

void sd_sphere_pairs(const sd_metric *metric, sd_pairs pairs, void *out) {
  double x[3 * MAX_PAIRS];
  double y[3 * MAX_PAIRS];
  bool same_x = pairs.count > 0;
  for (uint32_t i = 1; same_x && i < pairs.count; i++) same_x = pairs.x[i] == pairs.x[0];
  sd_to_sphere(metric, (sd_row_range){.pointers = pairs.x, .count = same_x ? 1 : pairs.count}, x);
  sd_to_sphere(metric, (sd_row_range){.pointers = pairs.y, .count = pairs.count}, y);
  const void *xs[MAX_PAIRS + 3];
  space_pointers(xs, x, same_x ? 0 : 3 * sizeof(double), pairs.count);
  sd_arcs(metric, xs, y, pairs.count, out);
}
