// The stores of halves that name a rounding mode. libclc's round in software, and lose the tiniest
// values. These round first, and leave an exact conversion, which folds away, to the plain store.

#include "overloads.h"

#define STORE(N, name, T, space, mode)                                  \
  BUILTIN void name##N##mode(T##N data, size_t offset, space half* p) { \
    name##N(convert_float##N(convert_half##N##mode(data)), offset, p);  \
  }

#define STORES_ROUNDING(T, space, mode)         \
  FOR_SIZES(STORE, vstore_half, T, space, mode) \
  FOR_VECTORS(STORE, vstorea_half, T, space, mode)

#define STORES(space, T)          \
  STORES_ROUNDING(T, space, _rte) \
  STORES_ROUNDING(T, space, _rtz) \
  STORES_ROUNDING(T, space, _rtp) \
  STORES_ROUNDING(T, space, _rtn)

FOR_SPACES(STORES, float)
FOR_SPACES(STORES, double)
