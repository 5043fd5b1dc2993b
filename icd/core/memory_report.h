#pragma once

#include <CL/cl_clutch_native.h>

#include "device/device.h"

namespace clutch::api {

cl_memory_account_clutch read_account(Device& device, MemoryKind kind);

/// If CLUTCH_LOG asks for it, the process will log every account when it exits, and the objects
/// that it never released.
void report_memory_at_exit();

}  // namespace clutch::api
