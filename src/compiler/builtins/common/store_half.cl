// libclc rounds these in software, but to nearest even is what the hardware's conversion does.

#include "overloads.h"

#define STORE_NEAREST(N, name, T, space) \
  BUILTIN void name##N##_rte(T##N data, size_t offset, space half* p) { name##N(data, offset, p); }

#define STORES(T, space)                          \
  FOR_SIZES(STORE_NEAREST, vstore_half, T, space) \
  FOR_VECTORS(STORE_NEAREST, vstorea_half, T, space)

STORES(float, generic)
STORES(float, global)
STORES(float, local)
STORES(double, generic)
STORES(double, global)
STORES(double, local)
