#include "program/variants/base_builds.h"

#include <algorithm>
#include <utility>

#include "abi/image_descriptor.h"
#include "base/align.h"
#include "base/error.h"
#include "base/settings.h"

namespace clutch {
namespace {

/// A set of formats and samplers is compiled once it has run this many work-items. A small launch
/// counts for more than its size, as it may be long all the same.
constexpr std::uint64_t worthwhile_items = 1 << 20;
constexpr std::uint64_t least_items = 1 << 12;

/// The limits, for each kernel, on the builds that are made only for speed.
constexpr std::ptrdiff_t max_builds = 16;
constexpr std::ptrdiff_t max_candidates = 64;

/// The limit on registers under which groups of this size can run, or zero if there is none to set.
std::uint32_t registers_for_group(const DeviceProperties& device, std::uint64_t group_size) {
  if (!device.nvidia) return 0;
  // Registers are granted in eights, and to four warps at a time.
  return align_down(device.nvidia->registers_per_block / align_up(group_size, 128), 8);
}

/// Only a build for the images filters with the texture unit, whose weights are coarser.
bool may_use_texture(const KernelInfo& kernel, const BaseBuilds::Constants& constants) {
  const auto any_has = [&](ArgumentInfo::Kind kind, std::uint32_t bit) {
    for (std::size_t index = 0; index < constants.size(); ++index) {
      if (kernel.arguments[index].kind == kind && (constants[index] & bit) != 0) return true;
    }
    return false;
  };
  return kernel.may_filter && any_has(ArgumentInfo::Kind::image, texture_offered) &&
         (kernel.has_linear_sampler || any_has(ArgumentInfo::Kind::sampler, linear_filter));
}

}  // namespace

const KernelCode& BaseBuilds::for_range(const Launch& launch) {
  const KernelCode* code = find(launch, /*at_once=*/true);
  require(code != nullptr, CL_OUT_OF_RESOURCES,
          "kernel '{}' cannot run groups of {} over such a range",
          built_.executable().kernels[launch.kernel].name, launch.group_size);
  return *code;
}

const KernelCode* BaseBuilds::for_images(const Launch& launch) {
  const Specializing setting = settings().specializing;
  const Executable& built = built_.executable();
  // Two modules could not share the program's variables.
  if (built.global_variable_size != 0) return nullptr;
  const KernelInfo& kernel = built.kernels[launch.kernel];
  // The setting must not change a kernel's arithmetic.
  if (setting == Specializing::never && !kernel.specializing_changes_bits) return nullptr;
  return find(launch, setting == Specializing::always || launch.is_recorded ||
                          kernel.specializing_changes_bits ||
                          may_use_texture(kernel, launch.constants));
}

const KernelCode* BaseBuilds::find(const Launch& launch, bool at_once) try {
  const auto code_within = [&](std::uint32_t max_registers) -> const KernelCode* {
    Build* build = build_for(launch, max_registers, at_once);
    if (!build) return nullptr;
    if (at_once) build->require();
    build->start();
    return build->kernel();
  };
  const auto fits = [&](const KernelCode& code) {
    return code.function.limits.max_group_size >= launch.group_size;
  };
  // The new build may need more registers than the program's own, whose limits the application
  // knows.
  const bool is_only_for_size =
      launch.variant == built_.executable().variant && launch.constants.empty();
  const KernelCode* code = is_only_for_size ? &built_.kernel(launch.kernel) : code_within(0);
  if (code && !fits(*code)) {
    code = code_within(registers_for_group(built_.device().properties(), launch.group_size));
  }
  return code && fits(*code) ? code : nullptr;
} catch (const Error& error) {
  fail(CL_OUT_OF_RESOURCES, "kernel '{}' cannot be built for {}: {}",
       built_.executable().kernels[launch.kernel].name,
       launch.constants.empty() ? "such a range" : "its images", error.what());
}

/// Counts the launch. Null while a build is not worth making.
Build* BaseBuilds::build_for(const Launch& launch, std::uint32_t max_registers, bool at_once) {
  const Lock lock(mutex_);
  std::list<Entry>& entries = entries_[launch.kernel];
  auto entry = std::ranges::find_if(entries, [&](const Entry& known) {
    return known.variant == launch.variant && known.max_registers == max_registers &&
           known.constants == launch.constants;
  });
  if (entry != entries.end() && entry->build) return entry->build.get();

  const auto is_candidate = [](const Entry& known) { return !known.build; };
  const std::ptrdiff_t candidates = std::ranges::count_if(entries, is_candidate);
  if (entry == entries.end()) {
    if (candidates == max_candidates) entries.erase(std::ranges::find_if(entries, is_candidate));
    entry = entries.insert(entries.end(), {launch.variant, launch.constants, max_registers});
  }
  entry->items += std::clamp(launch.items, least_items, worthwhile_items);
  const bool is_worthwhile =
      entry->items >= worthwhile_items && std::ssize(entries) - candidates <= max_builds;
  // A limit on registers is asked for only after the usual build was found worthwhile.
  if (at_once || is_worthwhile || max_registers != 0) {
    entry->build = make_build(launch, max_registers);
  }
  return entry->build.get();
}

std::shared_ptr<Build> BaseBuilds::make_build(const Launch& launch,
                                              std::uint32_t max_registers) const {
  const bool is_general = launch.variant != built_.executable().variant;
  const char* label = launch.constants.empty() ? (is_general ? "general" : "large groups")
                      : is_general             ? "general, image formats"
                                               : "image formats";
  return std::make_shared<Build>(
      built_.device(),
      CompileJob{.action = CompileJob::Action::link,
                 .variant = launch.variant,
                 .specialization = {built_.executable().kernels[launch.kernel].name,
                                    {launch.constants.begin(), launch.constants.end()}},
                 .max_registers = max_registers},
      built_.binary(), Module::Traits{.label = label});
}

}  // namespace clutch
