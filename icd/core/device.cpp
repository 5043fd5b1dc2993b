#include <algorithm>
#include <vector>

#include "base/host.h"
#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"

namespace clutch::api {

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint num_entries,
                      cl_device_id* devices, cl_uint* num_devices) {
  return guarded([&] {
    check_list_reply(num_entries, devices, num_devices);
    // Many applications read the count without checking the error code.
    if (num_devices) *num_devices = 0;
    const std::vector<cl_device_id> found = wrap_all(devices_of_type(platform, type));
    if (devices) std::copy_n(found.begin(), std::min<size_t>(found.size(), num_entries), devices);
    if (num_devices) *num_devices = found.size();
  });
}

// Every device is a root device, whose reference count never changes (see clRetainDevice).
cl_int clRetainDevice(cl_device_id device) {
  return guarded([&] { unwrap(device); });
}

cl_int clReleaseDevice(cl_device_id device) {
  return guarded([&] { unwrap(device); });
}

// Clutch converts every device's times to the host's clock, so both timers read the same.
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong* device_time, cl_ulong* host_time) {
  return guarded([&] {
    unwrap(device);
    require(device_time && host_time, CL_INVALID_VALUE, "a timestamp's pointer is null");
    *device_time = *host_time = host_nanoseconds();
  });
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong* host_time) {
  return guarded([&] {
    unwrap(device);
    require(host_time != nullptr, CL_INVALID_VALUE, "host_timestamp is null");
    *host_time = host_nanoseconds();
  });
}

}  // namespace clutch::api
