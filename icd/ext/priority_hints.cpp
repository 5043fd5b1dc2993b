#include "ext/extension.h"

namespace clutch::api {

namespace {

/// The CPU device's threads have no priorities.
bool has_priorities(const DeviceProperties& device) { return device.is_gpu(); }

}  // namespace

/// core/queue.cpp reads the property.
const Extension extensions::priority_hints{
    .name = "cl_khr_priority_hints",
    .available = has_priorities,
};

}  // namespace clutch::api
