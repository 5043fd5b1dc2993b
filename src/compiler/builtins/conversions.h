#pragma once

// Macros for defining the convert_ functions.

#include "overloads.h"

/// Expands `M(suffix, ...)` for each way to name a rounding mode.
#define FOR_ROUNDINGS(M, ...) \
  M(, __VA_ARGS__)            \
  M(_rte, __VA_ARGS__) M(_rtz, __VA_ARGS__) M(_rtp, __VA_ARGS__) M(_rtn, __VA_ARGS__)

#define CONVERT_VECTOR(N, To, From, suffix) \
  BUILTIN To##N convert_##To##N##suffix(From##N x) { BY_ELEMENT(N, To, convert_##To##suffix(x[i])) }

/// Defines a conversion and its vectors, from an expression in the scalar `x`.
#define CONVERT(To, From, suffix, expression)                    \
  BUILTIN To convert_##To##suffix(From x) { return expression; } \
  FOR_VECTORS(CONVERT_VECTOR, To, From, suffix)
