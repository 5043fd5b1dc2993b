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

class Chooser;
class Module;

/// One build of one kernel, ready to launch. It is valid for as long as its Module lives.
struct KernelCode {
  Module* module = nullptr;
  const Executable* executable = nullptr;
  const KernelInfo* info = nullptr;
  Function function;
  /// Null if this code has no variants.
  Chooser* chooser = nullptr;
};

/// The answer to CL_KERNEL_WORK_GROUP_SIZE. A launch that gives its own local size may exceed this,
/// up to the function's own limit.
std::uint64_t reported_group_size(const KernelCode& code, const DeviceProperties& device);

/// For traces and messages: the module's label, and what the compiler decided beyond it.
std::string describe_variant(const KernelCode& code);

/// A binary's native code on a device. Its launches keep it loaded. Any thread may use it.
class Module : public RefCounted {
 public:
  struct Traits {
    /// The name by which traces show this build.
    std::string label = "plain";
    /// Whether the module's kernels may get variants of their own.
    bool is_base = true;
  };

  /// Appends what the driver says to `log`. Throws CL_BUILD_PROGRAM_FAILURE.
  Module(Device& device, std::shared_ptr<const Binary> binary, Traits traits, std::string& log);
  ~Module() override;

  Device& device() const { return device_; }
  const std::shared_ptr<const Binary>& binary() const { return binary_; }
  const Executable& executable() const { return *executable_; }
  const std::string& label() const { return traits_.label; }
  DependentGraphs& graphs() { return graphs_; }

  /// Returns a kernel's index in executable().kernels.
  std::optional<std::size_t> find(std::string_view name) const;
  /// The first call for a kernel asks the driver, which may put off loading the kernel's code until
  /// then.
  const KernelCode& kernel(std::size_t index);

 private:
  Device& device_;
  const std::shared_ptr<const Binary> binary_;
  const Traits traits_;
  const std::shared_ptr<const Executable> executable_;
  std::mutex mutex_;
  std::shared_ptr<DeviceModule> code_;
  std::vector<KernelCode> kernels_;
  /// The binary's hash, once a chooser has needed it.
  std::string identity_;
  std::vector<std::unique_ptr<Chooser>> choosers_;
  /// Declared last, so that the graphs are destroyed before the code.
  DependentGraphs graphs_;
};

}  // namespace clutch
