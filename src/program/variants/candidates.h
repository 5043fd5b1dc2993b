#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program/module.h"
#include "program/variants/pattern.h"

/// The ways of running a kernel that are worth timing.
namespace clutch {

/// How a build for a Pattern's launches is made.
enum class Recipe : std::uint8_t {
  /// The base code as it is.
  plain,
  /// With all that the launches have in common.
  facts,
  /// With the facts, and with more registers for each work-item, which let its loads start early.
  roomy,
  /// Like `roomy`, and with the loops unrolled further.
  unrolled,
  /// With the facts, and with so few registers that one more group fits a compute unit.
  tight,
  /// Knowing only which buffers are distinct, as exact sizes can mislead the compiler.
  regions,
  /// With the facts, and with each group running two, or four, of the range's groups at once.
  by_twos,
  by_fours,
};
constexpr std::size_t recipe_count = 8;

struct Candidate {
  bool operator==(const Candidate&) const = default;

  Recipe recipe = Recipe::plain;
  /// Zeros for the launch's own local size.
  Sizes shape{};
};

/// Nothing if the recipe does not apply to the kernel or the device.
std::optional<LaunchFacts> facts_for(Recipe recipe, const Pattern& pattern, const KernelCode& base,
                                     const DeviceProperties& device);

/// For traces, such as "n=512, distinct buffers, sizes".
std::string describe(const LaunchFacts& facts, const KernelInfo& kernel);

/// Whether one launch in groups of this shape covers the range, and nothing else.
bool covers(const Sizes& shape, const Sizes& global_size, const KernelInfo& kernel,
            const DeviceProperties& device);

/// Whether a launch whose groups are all on the device at once with the `base` number of registers
/// for each work-item still has them so with another. A kernel's groups may wait for each other.
bool keeps_groups_resident(std::uint32_t base, std::uint32_t other, const Signature& launch,
                           const DeviceProperties& device);

/// Whether groups of this shape, which may have won on quite another range, take about as much of
/// the device as the launch's own.
bool suits(const Sizes& shape, const Signature& launch, const DeviceProperties& device);

/// The shapes that are one step from `shape`, and cover the range. The steps are small, so that
/// trying a bad one costs little.
std::vector<Sizes> shapes_near(const Sizes& shape, const Sizes& global_size,
                               const KernelInfo& kernel, const DeviceProperties& device);

}  // namespace clutch
