// cl_khr_kernel_clock.

#include "overloads.h"
#include "primitives.h"

#define CLOCK(scope, counter)                                  \
  BUILTIN ulong clock_read_##scope(void) { return counter(); } \
  BUILTIN uint2 clock_read_hilo_##scope(void) { return as_uint2(counter()); }

CLOCK(device, __clutch_device_clock)
CLOCK(work_group, __clutch_group_clock)
CLOCK(sub_group, __clutch_group_clock)
