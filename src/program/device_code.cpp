#include "program/device_code.h"

#include <algorithm>
#include <utility>

#include "base/align.h"
#include "base/error.h"
#include "program/specializations.h"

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
  const std::uint64_t required = std::uint64_t{code.info->required_sub_groups} * device.simd_width;
  return std::min<std::uint64_t>(code.function.limits.max_group_size,
                                 std::max<std::uint64_t>(device.reported_group_limit, required));
}

Module::Module(Device& device, std::shared_ptr<const Executable> executable, std::string& log)
    : executable_(std::move(executable)),
      code_(device.modules().open(executable_, log)),
      kernels_(executable_->kernels.size()) {}

const KernelCode& Module::kernel(std::size_t index) {
  const std::lock_guard lock(mutex_);
  KernelCode& code = kernels_[index];
  if (!code.function.handle) {
    const KernelInfo& info = executable_->kernels[index];
    code = {executable_.get(), &info, code_->function(info)};
  }
  return code;
}

std::uint32_t registers_for_group(const DeviceProperties& device, std::uint64_t group_size) {
  if (!device.nvidia) return 0;
  // Registers are granted in eights, and to four warps at a time.
  return align_down(device.nvidia->registers_per_block / align_up(group_size, 128), 8);
}

DeviceCode::DeviceCode(Device& device, std::shared_ptr<const Binary> binary, std::string& log)
    : device_(device),
      binary_(std::move(binary)),
      built_(device, native_code(binary_), log),
      specializations_(std::make_unique<Specializations>(device, binary_, executable())) {}

DeviceCode::~DeviceCode() = default;

std::optional<std::size_t> DeviceCode::find(std::string_view name) const {
  const std::vector<KernelInfo>& kernels = executable().kernels;
  const auto found = std::ranges::find(kernels, name, &KernelInfo::name);
  if (found == kernels.end()) return std::nullopt;
  return found - kernels.begin();
}

const KernelCode& DeviceCode::kernel(std::size_t index) { return built_.kernel(index); }

const KernelCode& DeviceCode::general_kernel(std::size_t index) {
  if (executable().variant == Variant::general) return built_.kernel(index);
  const std::lock_guard lock(general_mutex_);
  if (!general_) general_ = load_general();
  return general_->kernel(index);
}

std::unique_ptr<Module> DeviceCode::load_general() {
  const Compilation compiled = compile({.action = CompileJob::Action::link,
                                        .target = device_.properties().target,
                                        .variant = Variant::general,
                                        .inputs = {binary_->bytes}});
  require(compiled.binary != nullptr, CL_OUT_OF_RESOURCES,
          "this range needs the kernel's general variant, which failed to compile: {}",
          compiled.log);
  const std::shared_ptr<const Executable> native = native_code(compiled.binary);
  require(std::ranges::equal(native->kernels, executable().kernels, {}, &KernelInfo::name,
                             &KernelInfo::name),
          CL_OUT_OF_RESOURCES, "the program's general variant has other kernels than it has");

  std::string log;
  auto general = std::make_unique<Module>(device_, native, log);
  const std::uint32_t max_registers = register_limit_for(*general);
  if (max_registers == 0) return general;
  const auto limited = std::make_shared<Executable>(*native);
  limited->max_registers = max_registers;
  return std::make_unique<Module>(device_, limited, log);
}

/// The general variant may want more registers than the fast one, yet it must run the groups that
/// the application was told each kernel can. Zero if it already does.
std::uint32_t DeviceCode::register_limit_for(Module& general) {
  std::uint32_t promised = 0;
  for (std::size_t index = 0; index < executable().kernels.size(); ++index) {
    const std::uint32_t fast_size = built_.kernel(index).function.limits.max_group_size;
    if (general.kernel(index).function.limits.max_group_size < fast_size) {
      promised = std::max(promised, fast_size);
    }
  }
  return promised == 0 ? 0 : registers_for_group(device_.properties(), promised);
}

}  // namespace clutch
