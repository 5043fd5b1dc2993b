#include "program/specializations.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/settings.h"

namespace clutch {
namespace {

/// A use is compiled once it has run this many work-items. A small launch counts for more than its
/// size, as it may be long all the same.
constexpr std::uint64_t worthwhile_items = 1 << 20;
constexpr std::uint64_t least_items = 1 << 12;

/// For each kernel.
constexpr std::ptrdiff_t max_builds = 16;
constexpr std::size_t max_uses = 64;

bool insists() { return settings().specializing == Specializing::always; }

}  // namespace

Specializations::Specializations(Device& device, std::shared_ptr<const Binary> binary,
                                 const Executable& built)
    : device_(device), binary_(std::move(binary)), built_(built), uses_(built.kernels.size()) {}

const KernelCode* Specializations::find(const Launch& launch) {
  // Two modules could not share the program's variables.
  if (built_.global_variable_size != 0 || settings().specializing == Specializing::never)
    return nullptr;
  const std::lock_guard lock(mutex_);
  Use* use = use_of(launch);
  if (!use) return nullptr;
  try {
    return code_for(*use, launch);
  } catch (const Error&) {
    report_exception("specializing a kernel for its images");
    use->executable = nullptr;
    return nullptr;
  }
}

/// Null once the kernel has had all its builds.
Specializations::Use* Specializations::use_of(const Launch& launch) {
  std::list<Use>& uses = uses_[launch.kernel];
  const auto known = std::ranges::find_if(uses, [&](const Use& use) {
    return use.variant == launch.variant && use.constants == launch.constants;
  });
  if (known != uses.end() && known->tried) return &*known;
  if (std::ranges::count(uses, true, &Use::tried) == max_builds && !insists()) return nullptr;
  if (known != uses.end()) return &*known;
  if (uses.size() == max_uses && !insists())
    uses.erase(std::ranges::find(uses, false, &Use::tried));
  return &uses.emplace_back(Use{launch.variant, launch.constants});
}

const KernelCode* Specializations::code_for(Use& use, const Launch& launch) {
  std::string log;
  if (!use.tried) {
    use.items += std::clamp(launch.items, least_items, worthwhile_items);
    if (use.items < worthwhile_items && !insists()) return nullptr;
    use.tried = true;
    use.executable = compile_for(use, built_.kernels[launch.kernel]);
  }
  if (!use.executable) return nullptr;
  const auto fitting = [&](Module& module) {
    const KernelCode& code = module.kernel(0);
    return code.function.limits.max_group_size >= launch.group_size ? &code : nullptr;
  };
  if (!use.module) use.module = std::make_unique<Module>(device_.driver(), use.executable, log);
  if (const KernelCode* code = fitting(*use.module)) return code;
  if (!use.limited) {
    const auto limited = std::make_shared<Executable>(*use.executable);
    limited->max_registers = registers_for_group(device_.properties(), launch.group_size);
    use.limited = std::make_unique<Module>(device_.driver(), limited, log);
  }
  return fitting(*use.limited);
}

std::shared_ptr<const Executable> Specializations::compile_for(const Use& use,
                                                               const KernelInfo& kernel) const {
  const Compilation compiled =
      compile({.action = CompileJob::Action::link,
               .target = device_.properties().target,
               .variant = use.variant,
               .inputs = {binary_->bytes},
               .specialization = {kernel.name, {use.constants.begin(), use.constants.end()}}});
  const Executable* native = nullptr;
  if (compiled.binary && compiled.binary->contents.native) {
    native = &*compiled.binary->contents.native;
  }
  if (!native || native->kernels.size() != 1) {
    fail(CL_BUILD_PROGRAM_FAILURE, "kernel '{}' failed to compile: {}", kernel.name, compiled.log);
  }
  return std::make_shared<Executable>(*native);
}

}  // namespace clutch
