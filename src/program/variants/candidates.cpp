#include "program/variants/candidates.h"

#include <algorithm>
#include <bit>

#include "base/align.h"
#include "base/format.h"
#include "base/settings.h"
#include "program/local_size.h"

namespace clutch {
namespace {

/// The least that any of NVIDIA's compute units holds.
constexpr std::uint64_t most_resident_groups = 16;
/// Smaller groups gain nothing even where they spread a range over more units.
constexpr std::uint64_t smallest_group = 4;

/// The groups that the registers of one of NVIDIA's units have room for. A unit grants registers in
/// eights, from four separate files.
std::uint64_t groups_by_registers(std::uint32_t registers, std::uint64_t group_size,
                                  const DeviceProperties& device) {
  constexpr std::uint64_t files = 4;
  const std::uint64_t unit = device.nvidia.value_or(NvidiaProperties{}).registers_per_block;
  const std::uint64_t warps = unit / files / (align_up(registers, 8) * device.simd_width) * files;
  return warps / divide_up(group_size, device.simd_width);
}

/// The groups of one size that a compute unit holds at once.
struct Residency {
  std::uint64_t group_size;
  /// With the base code's registers.
  std::uint64_t now;
  /// With no limit from registers, and no more than the launch has for each unit.
  std::uint64_t most;
};

std::optional<Residency> residency_of(const Pattern& pattern, const KernelCode& base,
                                      const DeviceProperties& device) {
  const std::uint32_t registers = base.function.limits.registers;
  if (!device.nvidia || registers == 0 || base.executable->max_registers != 0) return std::nullopt;
  const bool has_steady_groups = pattern.has_steady_sizes(Signature::local_at);
  if (!has_steady_groups && !base.info->reshapable) return std::nullopt;
  std::uint64_t size = has_steady_groups ? items_in(pattern.example.local_size()) : 0;
  if (base.info->reshapable) size = std::max(size, usual_group_size);

  const std::uint64_t lanes = align_up(size, device.simd_width);
  std::uint64_t most = device.max_items_per_unit / lanes;
  if (const std::uint64_t local = base.info->static_local_size + base.info->reserved_local_size) {
    most = std::min(most, device.local_memory_size / local);
  }
  if (pattern.has_steady_sizes(Signature::global_at)) {
    const std::uint64_t items = items_in(pattern.example.global_size());
    most = std::min(most, divide_up(divide_up(items, size), device.compute_units));
  }
  most = std::clamp<std::uint64_t>(most, 1, most_resident_groups);
  return Residency{size, std::min(most, groups_by_registers(registers, size, device)), most};
}

/// Zero if no budget would be new.
std::uint64_t resident_groups_for(Recipe recipe, const Residency& groups,
                                  const DeviceProperties& device) {
  if (recipe == Recipe::tight) return groups.now < groups.most ? groups.now + 1 : 0;
  // A launch that cannot fill the unit may have all of its registers. A larger launch gives up half
  // of its groups, to have more loads in flight.
  const bool fills_unit = 2 * groups.most * groups.group_size > device.max_items_per_unit;
  return std::max<std::uint64_t>(fills_unit ? groups.now / 2 : groups.most, 1);
}

/// Chooses the axis that has most groups, so that few groups are left over.
Interleaving interleaving_of(std::uint32_t groups, const Signature& launch) {
  const auto groups_along = [&](std::uint32_t axis) {
    return launch.global_size()[axis] / launch.local_size()[axis];
  };
  return {groups, std::ranges::max({2U, 1U, 0U}, {}, groups_along)};
}

/// Interleaving gains only if groups would otherwise wait for their turn on the device.
bool has_waiting_groups(std::uint32_t times, const Pattern& pattern, const Residency& groups,
                        const DeviceProperties& device) {
  const std::uint64_t at_once = groups.now * groups.group_size * device.compute_units;
  return items_in(pattern.example.global_size()) > at_once * times / 2;
}

/// Moves a factor of the work-items into or out of one axis. Returns false if the axis would become
/// empty, or much longer than the range.
bool scale(Sizes& shape, std::size_t axis, std::uint64_t times, std::uint64_t over,
           const Sizes& global_size) {
  if (shape[axis] * times < over) return false;
  shape[axis] = shape[axis] * times / over;
  return times == 1 || shape[axis] <= std::bit_ceil(global_size[axis]);
}

/// Takes work-items from the last axis that has any to give.
Sizes halved(Sizes shape) {
  for (std::size_t axis = 3; axis-- > 0;) {
    if (shape[axis] < 2) continue;
    shape[axis] /= 2;
    break;
  }
  return shape;
}

}  // namespace

std::optional<LaunchFacts> facts_for(Recipe recipe, const Pattern& pattern, const KernelCode& base,
                                     const DeviceProperties& device) {
  if (recipe == Recipe::plain || !base.info->specializable) return std::nullopt;
  LaunchFacts facts = pattern.facts(*base.info, base.executable->variant);
  if (recipe == Recipe::facts) {
    // In a test this is the only build, so it takes every change that needs no budget. Three groups
    // at once leave some over in most ranges.
    if (settings().specializing == Specializing::always) {
      facts.loads_early = true;
      facts.interleaving = interleaving_of(3, pattern.example);
    }
    return facts;
  }
  if (recipe == Recipe::regions) {
    const LaunchFacts fewer{.regions = facts.regions};
    return fewer == facts || fewer.regions.empty() ? std::nullopt : std::optional(fewer);
  }
  facts.unrolls_more = recipe == Recipe::unrolled;
  facts.loads_early = recipe != Recipe::tight;
  const std::optional<Residency> groups = residency_of(pattern, base, device);
  if (recipe == Recipe::by_twos || recipe == Recipe::by_fours) {
    facts.interleaving = interleaving_of(recipe == Recipe::by_twos ? 2 : 4, pattern.example);
    const bool applies = base.info->interleavable && groups &&
                         has_waiting_groups(facts.interleaving.groups, pattern, *groups, device);
    return applies ? std::optional(facts) : std::nullopt;
  }
  if (groups) {
    facts.resident_groups = resident_groups_for(recipe, *groups, device);
    facts.max_group_size = groups->group_size;
  }
  return facts.resident_groups != 0 || facts.unrolls_more ? std::optional(facts) : std::nullopt;
}

std::string describe(const LaunchFacts& facts, const KernelInfo& kernel) {
  std::string text;
  const auto add = [&](const std::string& part) { text += text.empty() ? part : ", " + part; };
  for (const auto& [index, bits] : facts.integers) {
    const std::string& name = kernel.arguments[index].name;
    add(name.empty() ? format("argument {}={}", index, bits) : format("{}={}", name, bits));
  }
  if (!facts.regions.empty()) add("distinct buffers");
  if (facts.global_size[0] != 0 || facts.local_size[0] != 0) add("sizes");
  if (facts.resident_groups != 0) {
    add(format("registers for {}x{} items", facts.resident_groups, facts.max_group_size));
  }
  if (facts.loads_early) add("early loads");
  if (facts.unrolls_more) add("unrolled");
  return text.empty() ? "no facts" : text;
}

bool covers(const Sizes& shape, const Sizes& global_size, const KernelInfo& kernel,
            const DeviceProperties& device) {
  for (std::size_t d = 0; d < 3; ++d) {
    if (shape[d] == 0 || shape[d] > device.max_local_size[d] ||
        global_size[d] > max_fast_global_size - shape[d] ||
        (d >= kernel.guarded_axes && global_size[d] % shape[d] != 0) ||
        divide_up(global_size[d], shape[d]) > device.max_grid[d]) {
      return false;
    }
  }
  return items_in(shape) <= device.max_group_size;
}

bool keeps_groups_resident(std::uint32_t base, std::uint32_t other, const Signature& launch,
                           const DeviceProperties& device) {
  if (other <= base) return true;
  const std::uint64_t size = items_in(launch.local_size());
  const std::uint64_t each =
      divide_up(divide_up(items_in(launch.global_size()), size), device.compute_units);
  if (each == 1 || each * size > device.max_items_per_unit) return true;
  return device.nvidia && base != 0 &&
         (each > groups_by_registers(base, size, device) ||
          each <= groups_by_registers(other, size, device));
}

bool suits(const Sizes& shape, const Signature& launch, const DeviceProperties& device) {
  const auto groups_of = [range = launch.global_size()](const Sizes& local) {
    return divide_up(range[0], local[0]) * divide_up(range[1], local[1]) *
           divide_up(range[2], local[2]);
  };
  const Sizes own = launch.local_size();
  const std::uint64_t groups = groups_of(shape);
  const std::uint64_t own_groups = groups_of(own);
  // So few all start at once.
  if (groups <= std::uint64_t{4} * device.compute_units) return true;
  const auto lanes_of = [&](const Sizes& local) {
    return align_up(items_in(local), device.simd_width);
  };
  return groups <= 4 * own_groups && groups * lanes_of(shape) <= 2 * own_groups * lanes_of(own);
}

std::vector<Sizes> shapes_near(const Sizes& shape, const Sizes& global_size,
                               const KernelInfo& kernel, const DeviceProperties& device) {
  std::vector<Sizes> shapes;
  const auto offer = [&](const Sizes& other) {
    const bool is_offered = other != shape && items_in(other) >= smallest_group &&
                            covers(other, global_size, kernel, device);
    if (is_offered && std::ranges::count(shapes, other) == 0) shapes.push_back(other);
    return is_offered;
  };
  offer(choose_local_size(
      global_size, {.max_size = usual_group_size, .guarded_axes = kernel.guarded_axes}, device));

  // A small range is spread over every unit.
  Sizes spread = shape;
  const std::uint64_t share =
      std::max(items_in(global_size) / device.compute_units, smallest_group);
  while (items_in(spread) > 2 * share) spread = halved(spread);
  offer(spread);

  // The warp turns towards another axis, which may be the one along which memory is contiguous.
  for (const auto& [from, to] : {std::pair{0, 1}, {1, 0}, {0, 2}, {2, 0}, {1, 2}, {2, 1}}) {
    for (const std::uint64_t factor : {4, 2}) {
      Sizes turned = shape;
      if (scale(turned, from, 1, factor, global_size) &&
          scale(turned, to, factor, 1, global_size) && offer(turned)) {
        break;
      }
    }
  }

  // Neighbouring groups merge, or one splits.
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Sizes merged = shape;
    if (scale(merged, axis, 2, 1, global_size) && offer(merged)) break;
  }
  offer(halved(shape));
  return shapes;
}

}  // namespace clutch
