#include "program/specializations.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/settings.h"

namespace clutch {
namespace {

/// A candidate is compiled once it has run this many work-items. A small launch counts for more
/// than its size, as it may be long all the same.
constexpr std::uint64_t worthwhile_items = 1 << 20;
constexpr std::uint64_t least_items = 1 << 12;

/// These bound, for each kernel, the builds that are made only for speed.
constexpr std::size_t max_builds = 16;
constexpr std::size_t max_candidates = 64;

}  // namespace

Specializations::Specializations(Device& device, std::shared_ptr<const Binary> binary,
                                 const Executable& built)
    : device_(device), binary_(std::move(binary)), built_(built), kernels_(built.kernels.size()) {}

const KernelCode* Specializations::find(const Launch& launch) {
  const Specializing setting = settings().specializing;
  // Two modules could not share the program's variables.
  if (built_.global_variable_size != 0 || setting == Specializing::never) return nullptr;
  const bool at_once =
      setting == Specializing::always || built_.kernels[launch.kernel].specializing_changes_bits;
  const auto code_within = [&](std::uint32_t max_registers) {
    Build* build = build_for(launch, max_registers, at_once);
    return build ? code_of(*build, launch.kernel, at_once) : nullptr;
  };
  const auto fits = [&](const KernelCode& code) {
    return code.function.limits.max_group_size >= launch.group_size;
  };
  const KernelCode* code = code_within(0);
  if (code && !fits(*code)) {
    code = code_within(registers_for_group(device_.properties(), launch.group_size));
  }
  return code && fits(*code) ? code : nullptr;
}

/// Null while a build is not worth making.
Specializations::Build* Specializations::build_for(const Launch& launch,
                                                   std::uint32_t max_registers, bool at_once) {
  const std::lock_guard lock(mutex_);
  KernelBuilds& kernel = kernels_[launch.kernel];
  for (Build& build : kernel.builds) {
    if (build.variant == launch.variant && build.max_registers == max_registers &&
        build.constants == launch.constants) {
      return &build;
    }
  }
  // A limit on registers is asked for only after the usual build was found worthwhile.
  if (!at_once && max_registers == 0 && !is_worthwhile(kernel, launch)) return nullptr;
  return &kernel.builds.emplace_back(launch, max_registers);
}

/// Counts the launch, and says whether its formats and samplers now deserve a build.
bool Specializations::is_worthwhile(KernelBuilds& kernel, const Launch& launch) {
  if (kernel.builds.size() >= max_builds) return false;
  std::list<Candidate>& candidates = kernel.candidates;
  auto candidate = std::ranges::find_if(candidates, [&](const Candidate& known) {
    return known.variant == launch.variant && known.constants == launch.constants;
  });
  if (candidate == candidates.end()) {
    if (candidates.size() == max_candidates) candidates.pop_front();
    candidate = candidates.insert(candidates.end(), {launch.variant, launch.constants});
  }
  candidate->items += std::clamp(launch.items, least_items, worthwhile_items);
  if (candidate->items < worthwhile_items) return false;
  candidates.erase(candidate);
  return true;
}

/// Unless the build is needed `at_once`, this gives null if another thread is making it or it
/// failed.
const KernelCode* Specializations::code_of(Build& build, std::size_t kernel, bool at_once) {
  if (const KernelCode* code = build.code) return code;
  const std::unique_lock lock =
      at_once ? std::unique_lock(build.making) : std::unique_lock(build.making, std::try_to_lock);
  if (!lock || build.code || build.failed) return build.code;
  try {
    make(build, built_.kernels[kernel]);
  } catch (const Error& error) {
    if (at_once) {
      fail(CL_OUT_OF_RESOURCES, "kernel '{}' cannot be built for its images: {}",
           built_.kernels[kernel].name, error.what());
    }
    report_exception("specializing a kernel for its images");
    build.failed = true;
  }
  return build.code;
}

void Specializations::make(Build& build, const KernelInfo& kernel) const {
  const Compilation compiled =
      compile({.action = CompileJob::Action::link,
               .target = device_.properties().target,
               .variant = build.variant,
               .inputs = {binary_->bytes},
               .specialization = {kernel.name, {build.constants.begin(), build.constants.end()}}});
  const Executable* native = nullptr;
  if (compiled.binary && compiled.binary->contents.native) {
    native = &*compiled.binary->contents.native;
  }
  if (!native || native->kernels.size() != 1) {
    fail(CL_BUILD_PROGRAM_FAILURE, "kernel '{}' failed to compile: {}", kernel.name, compiled.log);
  }
  const auto executable = std::make_shared<Executable>(*native);
  if (build.max_registers != 0) executable->max_registers = build.max_registers;
  std::string log;
  build.module = std::make_unique<Module>(device_, executable, log);
  build.code = &build.module->kernel(0);
}

}  // namespace clutch
