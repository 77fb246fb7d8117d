// Each activation, for one dtype. vmin and vmax get the value first, so that a NaN stays NaN.
#include "core/vmath.h"
#include "layers/activation.h"

// e^x - 1 for x <= 0. Near 0 the subtraction would cancel, so the Taylor series takes over.
INLINE vec expm1_of_negative(vec x) {
  static const double series[] = {1,           1. / 2,       1. / 6,        1. / 24,
                                  1. / 120,    1. / 720,     1. / 5040,     1. / 40320,
                                  1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600};
  const vec near_zero = x * polynomial(x, series, LANES == 4 ? 6 : 12);
  return pick(x > constant(-0.35), near_zero, vexp(x) - constant(1));
}

// The exponent is never positive, so nothing overflows.
INLINE vec sigmoid(vec x) {
  const vec power = vexp(-vabs(x));
  return pick(x < 0, power, constant(1)) / (constant(1) + power);
}

// The standard normal distribution function. Its tail beyond a = |x| is e^(-a^2 / 2) P(u) / (a + 4)
// with u = (a - 4) / (a + 4), as in Shepherd and Laframboise's erfc, which keeps small tails
// accurate. P interpolates at Chebyshev nodes, to 7.4e-7 for a <= 15 and 5.7e-15 for a <= 40.
INLINE vec normal_cdf(vec x) {
  static const double short_fit[] = {
      0.7552854010593483,  -0.6078924787505186,   0.3871216290763018,     -0.18659956148262047,
      0.06051347923986952, -0.007128369800784848, -0.0036501542781157536, 0.0008913632472898201};
  static const double long_fit[] = {
      0.7552851304157525,      -0.6078966419718453,     0.38713740074199227,
      -0.18652185796353624,    0.060396574898866656,    -0.007540188871318981,
      -0.003479692467562866,   0.0016308173792573281,   0.00013334484345622452,
      -0.00023108826764320267, -1.9090402308540496e-06, 3.512025914932266e-05,
      7.126943089526078e-07,   -5.86571586731397e-06,   -6.08533387085358e-07,
      9.491561990514802e-07,   2.2897846707772231e-07,  -1.027409836267882e-07,
      -4.248601512314136e-08,  -1.2177617467203967e-09};
  const vec a = vmin(vabs(x), constant(BY_DTYPE(15, 40)));
  const vec reciprocal = constant(1) / (a + constant(4));
  const vec u = (a - constant(4)) * reciprocal;
  const vec fit = LANES == 4 ? polynomial(u, short_fit, 8) : polynomial(u, long_fit, 20);
  const vec tail = vexp(a * a * constant(-0.5)) * (fit * reciprocal);
  return pick(x < 0, tail, constant(1) - tail);
}

// x times a gate that is 0 far below 0, where -infinity must give 0 too.
INLINE vec gated(vec x, vec gate) { return vmax(x, constant(-1000)) * gate; }

INLINE vec hyperbolic_tangent(vec x) {
  const vec m = expm1_of_negative(vabs(x) * constant(-2));
  const vec size = vabs(m / (m + constant(2)));
  return pick(x < 0, -size, size);
}

INLINE vec activate(sd_activation_kind kind, vec slope, vec x) {
  switch (kind) {
  case SD_NO_ACTIVATION: return x;
  case SD_RELU: return vmax(x, splat(0));
  case SD_LEAKY_RELU: return pick(x < 0, x * slope, x);
  case SD_ELU: return pick(x < 0, expm1_of_negative(-vabs(x)), x);
  case SD_GELU: return gated(x, normal_cdf(x));
  case SD_SILU: return gated(x, sigmoid(x));
  case SD_SIGMOID: return sigmoid(x);
  case SD_TANH: return hyperbolic_tangent(x);
  }
  __builtin_unreachable();
}

// `count` is a multiple of `unroll` vectors.
INLINE bool activate_vectors(sd_activation_kind kind, uint32_t unroll, vec slope, real *values,
                             uint32_t count) {
  ivec not_finite = splat_int(0);
  for (const real *end = values + count; values != end; values += unroll * LANES) {
    vec sum;
    UNROLLED_FOR (uint32_t v = 0; v < unroll; v++) {
      const vec x = load(values + v * LANES);
      sum = v ? sum + x : x;
      if (kind != SD_NO_ACTIVATION) store(values + v * LANES, activate(kind, slope, x));
    }
    not_finite |= (ivec)(sum - sum); // NOLINT(misc-redundant-expression): 0 only if it is finite
  }
  return !any(not_finite);
}

enum { GROUP = 4 * LANES };

// Only the cheapest activations gain from unrolling.
NOINLINE bool
TYPED(activate_groups)(const sd_activation *activation, real *values, uint32_t count) {
  const vec slope = splat((real)activation->slope);
  // A slope of 0 must not make NaN of -infinity.
  const bool is_flat = activation->kind == SD_LEAKY_RELU && slope[0] == 0;
  const sd_activation_kind kind = is_flat ? SD_RELU : activation->kind;
  switch (kind) {
  case SD_NO_ACTIVATION: return activate_vectors(SD_NO_ACTIVATION, 4, slope, values, count);
  case SD_RELU: return activate_vectors(SD_RELU, 4, slope, values, count);
  case SD_LEAKY_RELU: return activate_vectors(SD_LEAKY_RELU, 1, slope, values, count);
  case SD_ELU: return activate_vectors(SD_ELU, 1, slope, values, count);
  case SD_GELU: return activate_vectors(SD_GELU, 1, slope, values, count);
  case SD_SILU: return activate_vectors(SD_SILU, 1, slope, values, count);
  case SD_SIGMOID: return activate_vectors(SD_SIGMOID, 1, slope, values, count);
  case SD_TANH: return activate_vectors(SD_TANH, 1, slope, values, count);
  }
  __builtin_unreachable();
}

bool TYPED(sd_activate)(const sd_activation *activation, real *values, uint32_t count) {
  const uint32_t whole = count / GROUP * GROUP;
  bool finite = TYPED(activate_groups)(activation, values, whole);
  if (whole < count) {
    // The rest is padded to a group, so that no activation needs a second copy for the tail.
    real rest[GROUP] = {0};
    copy_bytes(rest, values + whole, (count - whole) * sizeof(real));
    finite &= TYPED(activate_groups)(activation, rest, GROUP);
    copy_bytes(values + whole, rest, (count - whole) * sizeof(real));
  }
  return finite;
}
