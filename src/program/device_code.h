#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "program/module.h"
#include "program/variants/base_builds.h"

namespace clutch {

/// A built program on one device. Its kernels share it. Any thread may use it.
class DeviceCode : public RefCounted {
 public:
  /// Loads the binary's native code now, so that the build fails if the driver rejects the code.
  DeviceCode(Device& device, std::shared_ptr<const Binary> binary, std::string& log);

  Device& device() const { return built_->device(); }
  const Executable& executable() const { return built_->executable(); }
  bool has_argument_info() const { return built_->binary()->contents.argument_info; }

  std::optional<std::size_t> find(std::string_view name) const { return built_->find(name); }

  /// The code that the build made.
  const KernelCode& kernel(std::size_t index) { return built_->kernel(index); }
  BaseBuilds& base_builds() { return base_builds_; }

 private:
  const Ref<Module> built_;
  BaseBuilds base_builds_;
};

}  // namespace clutch
