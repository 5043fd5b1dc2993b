#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/mutex.h"
#include "device/context.h"
#include "program/variants/build.h"

namespace clutch {

/// One of Clutch's own kernels on a GPU. It is valid for as long as its context lives.
class BuiltinKernel {
 public:
  using Argument = std::span<const std::byte>;

  BuiltinKernel(Device& device, const KernelCode& code) : device_(&device), code_(&code) {}

  /// Launches `groups` work-groups along x, and does not wait for them.
  void launch(StreamHandle stream, std::uint32_t groups, std::array<std::uint32_t, 2> local_size,
              std::initializer_list<Argument> arguments, bool may_start_early = false) const;

  template <class T>
  static Argument argument(const T& value) {
    return std::as_bytes(std::span(&value, 1));
  }

 private:
  Device* device_;
  const KernelCode* code_;
};

/// Clutch's own kernels, most of which copy or fill faster than the drivers' own calls. Get them
/// with `context.part<BuiltinKernels>()`. Any thread may use this.
class BuiltinKernels {
 public:
  explicit BuiltinKernels(Context& /*context*/) {}

  /// Returns nothing until the kernels are built. The first call for a device starts that build in
  /// the background.
  std::optional<BuiltinKernel> find(Device& device, std::string_view name);

 private:
  Build& build_for(Device& device);

  Mutex mutex_;
  std::map<const Device*, std::shared_ptr<Build>> builds_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
