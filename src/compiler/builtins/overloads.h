#pragma once

// Macros for defining a builtin's overloads. One that takes a generic pointer also serves private
// pointers, on every target, and must not be defined for them again.
//
// Defining one overload hides the rest that Clang declares on demand. A file that calls those too
// includes <opencl-c.h>, which is too slow to parse for every file.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))

/// Expands `M(N, ...)` for each vector size.
#define FOR_VECTORS(M, ...) \
  M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)

/// The same, and with an empty N for the scalar.
#define FOR_SIZES(M, ...) M(, __VA_ARGS__) FOR_VECTORS(M, __VA_ARGS__)

/// The body of a function that returns `T##N`, whose element `i` is `element`.
#define BY_ELEMENT(N, T, element)                                    \
  T##N result;                                                       \
  _Pragma("unroll") for (int i = 0; i < N; ++i) result[i] = element; \
  return result;

#define UNARY_VECTOR(N, T, name) \
  BUILTIN T##N name(T##N x) { BY_ELEMENT(N, T, name(x[i])) }
#define BINARY_VECTOR(N, T, name) \
  BUILTIN T##N name(T##N x, T##N y) { BY_ELEMENT(N, T, name(x[i], y[i])) }

/// Defines `name` for T and its vectors, from an expression in the scalar `x`, or `x` and `y`.
#define UNARY(T, name, expression)           \
  BUILTIN T name(T x) { return expression; } \
  FOR_VECTORS(UNARY_VECTOR, T, name)
#define BINARY(T, name, expression)               \
  BUILTIN T name(T x, T y) { return expression; } \
  FOR_VECTORS(BINARY_VECTOR, T, name)

/// Expand `M(T, ...)` for each scalar type of a kind.
#define FOR_INTEGERS(M, ...) \
  M(char, __VA_ARGS__)       \
  M(uchar, __VA_ARGS__)      \
  M(short, __VA_ARGS__)      \
  M(ushort, __VA_ARGS__)     \
  M(int, __VA_ARGS__) M(uint, __VA_ARGS__) M(long, __VA_ARGS__) M(ulong, __VA_ARGS__)
#define FOR_FLOATS(M, ...) M(half, __VA_ARGS__) M(float, __VA_ARGS__) M(double, __VA_ARGS__)
#define FOR_SCALARS(M, ...) FOR_INTEGERS(M, __VA_ARGS__) FOR_FLOATS(M, __VA_ARGS__)

/// Expands `M(space, ...)` for each address space that a builtin can write to.
#define FOR_SPACES(M, ...) M(generic, __VA_ARGS__) M(global, __VA_ARGS__) M(local, __VA_ARGS__)
