#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ref.h"
#include "device/device.h"
#include "program/compile.h"
#include "program/weak_graph.h"

namespace clutch {

/// One variant of one kernel, ready to launch. It is valid while its DeviceCode is.
struct KernelCode {
  const Executable* executable = nullptr;
  const KernelInfo* info = nullptr;
  Function function;
};

/// CL_KERNEL_WORK_GROUP_SIZE. A launch that names its local size may exceed it, up to the
/// function's own limit.
std::uint64_t reported_group_size(const KernelCode& code, const DeviceProperties& device);

/// An Executable on a device. Any thread may use it.
class Module {
 public:
  /// Appends what the driver says to `log`. Throws CL_BUILD_PROGRAM_FAILURE.
  Module(Device& device, std::shared_ptr<const Executable> executable, std::string& log);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  const Executable& executable() const { return *executable_; }

  /// The first call for a kernel asks the driver, which may only then load its code.
  const KernelCode& kernel(std::size_t index);

 private:
  const std::shared_ptr<const Executable> executable_;
  std::mutex mutex_;
  std::shared_ptr<DeviceModule> code_;
  std::vector<KernelCode> kernels_;
};

/// The limit on registers under which groups of this size can run, or zero if there is none to set.
std::uint32_t registers_for_group(const DeviceProperties& device, std::uint64_t group_size);

class Specializations;

/// A built program on one device. Its kernels and their launches share it. Any thread may use it.
class DeviceCode : public RefCounted {
 public:
  /// Gives the driver the binary's native code, so that code that it rejects fails the build.
  DeviceCode(Device& device, std::shared_ptr<const Binary> binary, std::string& log);
  ~DeviceCode() override;

  Device& device() const { return device_; }
  const Executable& executable() const { return built_.executable(); }
  bool has_argument_info() const { return binary_->contents.argument_info; }

  /// A kernel's place in executable().kernels.
  std::optional<std::size_t> find(std::string_view name) const;

  /// The variant that the build made.
  const KernelCode& kernel(std::size_t index);
  /// The variant that takes any range. The program's first call may run the compiler.
  const KernelCode& general_kernel(std::size_t index);
  Specializations& specializations() const { return *specializations_; }
  DependentGraphs& graphs() { return graphs_; }

 private:
  std::unique_ptr<Module> load_general();
  std::uint32_t register_limit_for(Module& general);

  Device& device_;
  std::shared_ptr<const Binary> binary_;
  Module built_;
  /// Held while the general variant is compiled, which only launches that need it wait for.
  std::mutex general_mutex_;
  std::unique_ptr<Module> general_;
  std::unique_ptr<Specializations> specializations_;
  /// Last, so that they go before the modules.
  DependentGraphs graphs_;
};

}  // namespace clutch
