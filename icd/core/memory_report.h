#pragma once

#include <CL/cl_clutch_native.h>

#include "device/device.h"

namespace clutch::api {

cl_memory_account_clutch read_account(Device& device, MemoryKind kind);

/// If CLUTCH_LOG asks for the memory report, arranges to log it at exit. The report lists every
/// memory account, and the objects that the application never released.
void report_memory_at_exit();

}  // namespace clutch::api
