#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "cli/dispatch.h"

namespace clutch::cli {

/// Releases its OpenCL object with the last copy.
template <class ClHandle>
using Owned = std::shared_ptr<std::remove_pointer_t<ClHandle>>;

/// Throws an Error that names the activity and the code.
void check(cl_int code, std::string_view activity);

/// Calls a function that makes an object, and owns the object.
template <class Create, class Release, class... Args>
auto own(std::string_view activity, Create create, Release release, Args... arguments) {
  require(create != nullptr, CL_INVALID_OPERATION, "{}: the platform has no such call", activity);
  cl_int code = CL_SUCCESS;
  const auto handle = create(arguments..., &code);
  check(code, activity);
  return Owned<std::remove_const_t<decltype(handle)>>(handle, release);
}

/// One device of any OpenCL platform, with a queue that times its commands.
class OpenPlatform {
 public:
  /// `wanted` is a value of --on. This sets the variables that it names, so a process opens one.
  explicit OpenPlatform(const std::string& wanted);

  /// Whether the queue still does work, which after a kernel's fault it may not.
  bool works() const;
  /// The nanoseconds that the command of an ended event took on the device.
  std::uint64_t duration_of(cl_event event) const;
  /// Throws unless the device has at least this version, such as "2.1".
  void require_version(std::string_view version, std::string_view feature) const;

  cl_device_id device;
  const cl_icd_dispatch& cl;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
  std::string description;
  cl_ulong memory_size = 0;
  /// Whether it is a Clutch that may change a kernel's code as it watches the launches.
  bool adapts = false;
};

}  // namespace clutch::cli
