#include "program/module.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "program/variants/chooser.h"

namespace clutch {
namespace {

std::shared_ptr<const Executable> native_code(const std::shared_ptr<const Binary>& binary) {
  const std::optional<Executable>& native = binary->contents.native;
  if (!native) fail(CL_BUILD_PROGRAM_FAILURE, "the compiler gave no native code");
  return {binary, &*native};
}

}  // namespace

std::uint64_t reported_group_size(const KernelCode& code, const DeviceProperties& device) {
  const auto [x, y, z] = code.info->required_local_size;
  if (x != 0) return std::uint64_t{x} * y * z;
  const std::uint64_t required =
      std::uint64_t{code.info->required_sub_groups} * code.info->sub_group_size(device.simd_width);
  return std::min<std::uint64_t>(code.function.limits.max_group_size,
                                 std::max<std::uint64_t>(device.reported_group_limit, required));
}

std::string describe_variant(const KernelCode& code) {
  const std::uint32_t groups = code.info->interleaving.groups;
  const std::string& label = code.module->label();
  return groups == 1 ? label : format("{}, {} groups at once", label, groups);
}

Module::Module(Device& device, std::shared_ptr<const Binary> binary, Traits traits,
               std::string& log)
    : device_(device),
      binary_(std::move(binary)),
      traits_(std::move(traits)),
      executable_(native_code(binary_)),
      code_(device.modules().open(executable_, log)),
      kernels_(executable_->kernels.size()) {}

Module::~Module() = default;

std::optional<std::size_t> Module::find(std::string_view name) const {
  const std::vector<KernelInfo>& kernels = executable_->kernels;
  const auto found = std::ranges::find(kernels, name, &KernelInfo::name);
  if (found == kernels.end()) return std::nullopt;
  return found - kernels.begin();
}

const KernelCode& Module::kernel(std::size_t index) {
  const std::lock_guard lock(mutex_);
  KernelCode& code = kernels_[index];
  if (code.function.handle) return code;
  const KernelInfo& info = executable_->kernels[index];
  KernelCode found{this, executable_.get(), &info, code_->function(info)};
  if (traits_.is_base && Chooser::is_of_use(info)) {
    if (identity_.empty()) identity_ = content_hash(binary_->bytes);
    found.chooser = choosers_.emplace_back(std::make_unique<Chooser>(found, identity_)).get();
  }
  return code = found;
}

}  // namespace clutch
