#include "device/platform.h"

#include <algorithm>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

#include "base/settings.h"
#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "boundary/info.h"
#include "core/capabilities.h"
#include "device/vulkan/exporter.h"
#include "ext/table.h"

namespace clutch::api {
namespace {

struct Identity {
  std::string_view name = "Clutch";
  std::string_view vendor = "The Clutch project";
  /// The text between the OpenCL version and Clutch's name in CL_PLATFORM_VERSION.
  std::string version_infix;
};

/// Returns the strings that CLUTCH_IDENTITY asks for. The setting exists because some applications
/// choose a vendor's fast paths by the platform's strings alone.
Identity identity() {
  const PlatformIdentity wanted = settings().identity;
  if (wanted == PlatformIdentity::clutch) return {};
  for (const Device* device : platform_devices()) {
    const Target& target = device->properties().target;
    if (target.family == TargetFamily::nvptx && wanted != PlatformIdentity::amd) {
      return {
          "NVIDIA CUDA", "NVIDIA Corporation",
          format("CUDA {}.{}.0 ", target.driver_version / 1000, target.driver_version % 1000 / 10)};
    }
    if (target.family == TargetFamily::amdgcn && wanted != PlatformIdentity::nvidia) {
      return {"AMD Accelerated Parallel Processing", "Advanced Micro Devices, Inc.", "AMD-APP "};
    }
  }
  return {};
}

cl_ulong host_timer_resolution() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return resolution.tv_nsec;
}

bool imports(const Device& device) { return device.properties().imports_descriptors; }

/// Whether `can` holds for every device. Returns false if there are no devices.
bool all_devices(bool (*can)(const Device&)) {
  const std::vector<Device*> devices = platform_devices();
  return !devices.empty() && std::ranges::all_of(devices, [&](Device* each) { return can(*each); });
}

void answer(cl_platform_info name, const InfoReply& reply) {
  switch (name) {
    case CL_PLATFORM_PROFILE:
      return reply.string("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
      return reply.string(version_string(identity().version_infix));
    case CL_PLATFORM_NUMERIC_VERSION:
      return reply.value<cl_version>(opencl_version());
    case CL_PLATFORM_NAME:
      return reply.string(identity().name);
    case CL_PLATFORM_VENDOR:
      return reply.string(identity().vendor);
    case CL_PLATFORM_EXTENSIONS:
      return answer_extension_names(platform_extensions(), reply);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return reply.array(platform_extensions());
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return reply.value<cl_ulong>(host_timer_resolution());
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return reply.string("CLUTCH");
    case CL_PLATFORM_SEMAPHORE_TYPES_KHR:
      return reply.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
      return reply.value_if(all_devices(imports), CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
    case CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR:
      return reply.value_if(all_devices(imports), CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    case CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR:
      return reply.value_if(all_devices(vulkan::can_export_semaphores),
                            CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    default:
      fail_unknown_query(name);
  }
}

}  // namespace

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id* platforms, cl_uint* num_platforms) {
  return guarded([&] {
    check_list_reply(num_entries, platforms, num_platforms);
    if (platforms) *platforms = wrap(&Platform::instance());
    if (num_platforms) *num_platforms = 1;
  });
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                         void* value, size_t* size) {
  return guarded([&] {
    if (platform) unwrap(platform);
    answer(name, InfoReply(capacity, value, size));
  });
}

void* clGetExtensionFunctionAddress(const char* function_name) {
  return function_name ? find_extension_function(function_name) : nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  return guarded(nullptr, [&] {
    unwrap(platform);
    return api::clGetExtensionFunctionAddress(name);
  });
}

// The compiler is another process, which ends after each build: there is nothing to unload.
cl_int clUnloadCompiler() { return CL_SUCCESS; }

cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
  return guarded([&] { unwrap(platform); });
}

}  // namespace clutch::api
