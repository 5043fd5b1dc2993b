#pragma once

#include <CL/cl.h>

#include "base/error.h"

/// States what Clutch's own code guarantees, whatever the application does. A driver must not end
/// its host, so a broken invariant is logged and fails the call or the command that met it.
#define CLUTCH_INVARIANT(condition)                                                               \
  ::clutch::require(condition, CL_OUT_OF_RESOURCES, "{}:{}: a fault in Clutch: {} does not hold", \
                    __FILE_NAME__, __LINE__, #condition)
