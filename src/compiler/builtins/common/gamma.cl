// tgamma. libclc's is exp(lgamma(x)), whose error grows with the result.

#include "overloads.h"

#ifndef CLUTCH_LIBDEVICE
/// Two factors of the gamma function of an `x` from 10 on, by Stirling's series. They stay finite
/// where their product does not.
static double2 stirling(double x) {
  // Beyond this, the function and its reflection are out of range anyway.
  x = fmin(x, 200);
  const double terms[] = {1.0 / 156,  -691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                          1.0 / 1260, -1.0 / 360,      1.0 / 12};
  const double inverse_square = 1 / (x * x);
  double series = 0;
  for (int i = 0; i < 7; ++i) series = fma(series, inverse_square, terms[i]);
  const double root_two_pi = 2.5066282746310005024;
  const double root = pow(x, x / 2 - 0.25);
  return (double2)(root, root * exp(-x) * fma(root_two_pi, expm1(series / x), root_two_pi));
}

static double gamma(double x) {
  if (isnan(x) || (x < 0 && x == trunc(x))) return NAN;
  if (x == 0) return 1 / x;
  if (x <= -10) {
    const double2 factors = stirling(-x);
    return M_PI / (sinpi(x) * -x * factors.x) / factors.y;
  }
  double product = 1;
  int steps = 0;
  for (; x + steps < 10; ++steps) product *= x + steps;
  const double shifted = x + steps;
  const double2 factors = stirling(shifted);
  double value = factors.x * factors.y;
  // The shift dropped some of x's digits. The function's relative slope is about this logarithm.
  if (steps != 0) value = fma(value, (x - (shifted - steps)) * log(shifted - 0.5), value) / product;
  // Small factorials are exact.
  return x == trunc(x) && x < 18 ? rint(value) : value;
}

UNARY(double, tgamma, gamma(x))
UNARY(float, tgamma, gamma(x))
#endif
