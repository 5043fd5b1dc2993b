#include "boundary/arguments.h"

#include <algorithm>

#include "base/absence.h"
#include "core/memory_report.h"
#include "device/platform.h"

namespace clutch::api {

void check_list_reply(cl_uint num_entries, const void* entries, const cl_uint* count) {
  require(entries || count, CL_INVALID_VALUE, "neither the list nor its length is asked for");
  require(!entries || num_entries > 0, CL_INVALID_VALUE, "the list is given, but num_entries is 0");
}

Device& unwrap_device(cl_device_id handle, std::span<Device* const> allowed) {
  Device& device = unwrap(handle);
  require(std::ranges::count(allowed, &device) > 0, CL_INVALID_DEVICE,
          "{} is not one of this object's devices", device.properties().name);
  return device;
}

std::vector<Device*> unwrap_devices(cl_uint count, const cl_device_id* list,
                                    std::span<Device* const> allowed) {
  require((count > 0) == (list != nullptr), CL_INVALID_VALUE,
          "num_devices is {}, but the list is {}", count, list ? "given" : "null");
  if (!list) return {allowed.begin(), allowed.end()};
  std::vector<Device*> devices;
  for (cl_device_id handle : std::span(list, count)) {
    Device* device = &unwrap_device(handle, allowed);
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  return devices;
}

std::vector<Device*> platform_devices(cl_platform_id handle) {
  Platform& platform = handle ? unwrap(handle) : Platform::instance();
  report_memory_at_exit();
  std::vector<Device*> devices;
  for (const Ref<Device>& device : platform.devices()) devices.push_back(device.get());
  return devices;
}

std::vector<Device*> devices_of_type(cl_platform_id platform, cl_device_type type) {
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                   CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                   CL_DEVICE_TYPE_CUSTOM;
  const std::vector<Device*> all = platform_devices(platform);
  // A program that keeps CL_DEVICE_TYPE_ALL in an int passes it with the upper 32 bits set too.
  const bool every_type = (type & CL_DEVICE_TYPE_ALL) == CL_DEVICE_TYPE_ALL;
  require(every_type || (type != 0 && (type & ~known) == 0), CL_INVALID_DEVICE_TYPE,
          "{:#x} is not a device type", type);
  std::vector<Device*> devices;
  for (Device* device : all) {
    const cl_device_type as_default = device == all.front() ? CL_DEVICE_TYPE_DEFAULT : 0;
    if ((type & (type_of(device->properties()) | as_default)) != 0) devices.push_back(device);
  }
  require(!all.empty(), CL_DEVICE_NOT_FOUND, "Clutch has no device; `clutch doctor` says why");
  if (devices.empty()) {
    throw Absence(CL_DEVICE_NOT_FOUND,
                  format("none of the {} devices is of type {:#x}", all.size(), type));
  }
  return devices;
}

}  // namespace clutch::api
