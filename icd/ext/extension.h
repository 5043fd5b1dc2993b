#pragma once

#include <CL/cl.h>

#include <string_view>

#include "boundary/info.h"
#include "device/device.h"

namespace clutch {

class Buffer;
class Queue;

}  // namespace clutch

namespace clutch::api {

/// A function that answers the queries that its extension defines, and leaves the reply alone for
/// any other query.
template <class Subject>
using Queries = void (*)(Subject& subject, cl_uint name, const InfoReply& reply);

/// What one extension adds to the API. Each is a constant, defined in a file of this folder.
struct Extension {
  /// The `version` of an extension of OpenCL C. The compiler's lists in abi/language.h give the
  /// real version and the devices of such an extension, so it needs an Extension only if it has
  /// functions or queries.
  static constexpr cl_version from_the_compiler = 0;

  std::string_view name;
  cl_version version = CL_MAKE_VERSION(1, 0, 0);
  /// Null if every device has the extension. The platform then lists the extension too, as the
  /// specification requires of CL_PLATFORM_EXTENSIONS.
  bool (*available)(const DeviceProperties& device) = nullptr;
  /// Returns the extension's function of that name, or null.
  void* (*functions)(std::string_view name) = nullptr;
  /// The query functions are called only if the device, or one of the object's devices,
  /// has the extension.
  Queries<Device> device_queries = nullptr;
  Queries<Queue> queue_queries = nullptr;
  Queries<Buffer> memory_queries = nullptr;
};

/// One line of an Extension's `functions`.
#define CLUTCH_OFFER_AS(function, implementation) \
  if (name == #function) return reinterpret_cast<void*>(api::implementation)
#define CLUTCH_OFFER(function) CLUTCH_OFFER_AS(function, function)

/// The table of extensions, which gives the strings, the functions and the queries.
// clang-format off
#define CLUTCH_EXTENSIONS(X) \
  X(amd_attributes) \
  X(buffer_device_address) \
  X(command_buffer) \
  X(create_command_queue) \
  X(device_uuid) \
  X(expect_assume) \
  X(extended_versioning) \
  X(external_memory) \
  X(external_memory_opaque_fd) \
  X(external_semaphore) \
  X(external_semaphore_opaque_fd) \
  X(float_atomics) \
  X(gl_event) \
  X(gl_sharing) \
  X(icd) \
  X(il_program) \
  X(immutable_memory) \
  X(initialize_memory) \
  X(integer_dot_product) \
  X(kernel_clock) \
  X(mutable_dispatch) \
  X(native) \
  X(nvidia_attributes) \
  X(nvidia_buffers) \
  X(pci_bus_info) \
  X(priority_hints) \
  X(required_subgroup_size) \
  X(semaphore) \
  X(spirv_linkonce_odr) \
  X(spirv_no_integer_wrap) \
  X(spirv_queries) \
  X(subgroups) \
  X(suggested_local_work_size) \
  X(unified_shared_memory)
// clang-format on

namespace extensions {
#define CLUTCH_DECLARE(extension) extern const Extension extension;
CLUTCH_EXTENSIONS(CLUTCH_DECLARE)
#undef CLUTCH_DECLARE
}  // namespace extensions

}  // namespace clutch::api
