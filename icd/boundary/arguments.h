#pragma once

#include <CL/cl.h>

#include <span>
#include <vector>

#include "boundary/handles.h"
#include "device/device.h"

/// Checks and conversions of the lists and callbacks that several entry points take or return.
namespace clutch::api {

/// Checks the output parameters of a call that returns a list of handles, such as clGetDeviceIDs.
void check_list_reply(cl_uint num_entries, const void* entries, const cl_uint* count);

template <class Pointers>
auto wrap_all(const Pointers& objects) {
  std::vector<decltype(wrap(&**std::begin(objects)))> handles;
  handles.reserve(std::size(objects));
  for (const auto& object : objects) handles.push_back(wrap(&*object));
  return handles;
}

/// Fails with CL_INVALID_DEVICE unless the device is one of `allowed`.
Device& unwrap_device(cl_device_id device, std::span<Device* const> allowed);

/// Returns the listed devices without duplicates, or all of `allowed` if `list` is null.
std::vector<Device*> unwrap_devices(cl_uint count, const cl_device_id* list,
                                    std::span<Device* const> allowed);

/// The platform's devices. A null handle means Clutch's platform.
std::vector<Device*> platform_devices(cl_platform_id platform = nullptr);

/// Returns the platform's devices of that type. Fails with CL_INVALID_DEVICE_TYPE for an unknown
/// type, and with CL_DEVICE_NOT_FOUND if no device matches.
std::vector<Device*> devices_of_type(cl_platform_id platform, cl_device_type type);

inline cl_device_type type_of(const DeviceProperties& device) {
  return device.is_gpu() ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
}

/// Refuses user data that comes without a callback.
template <class Callback>
void check_callback(Callback* callback, const void* user_data) {
  require(callback || !user_data, CL_INVALID_VALUE, "user_data is given, but pfn_notify is null");
}

}  // namespace clutch::api
