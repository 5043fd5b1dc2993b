#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "abi/launch_block.h"

namespace clutch {

/// What holds for some launches of a kernel, and what a build for those launches alone may assume.
/// Such a build takes the same parameter block as its base build, and gives the same bits.
struct LaunchFacts {
  struct Integer {
    std::uint32_t argument = 0;
    /// The argument's bytes, zero-extended.
    std::uint64_t bits = 0;

    bool operator==(const Integer&) const = default;
  };

  /// Only arguments that are `foldable`, in their order.
  std::vector<Integer> integers;
  /// Empty, or a number for each argument. Two global or constant pointers with different numbers
  /// reach no common byte, unless neither is `written`.
  std::vector<std::uint32_t> regions;
  /// Each is zero where it is not known. A launch with a local size here has no partial group.
  std::array<std::uint64_t, 3> global_size{};
  std::array<std::uint32_t, 3> local_size{};
  /// The most work-items in a group, or zero.
  std::uint32_t max_group_size = 0;

  // The rest steer the compiler, and hold for every launch.

  /// A compute unit needs room for only this many groups of `max_group_size` at once, so the code
  /// may take all of their registers. Zero leaves that to the compiler.
  std::uint32_t resident_groups = 0;
  /// Loops are unrolled further than pays in most kernels.
  bool unrolls_more = false;
  /// Loads run ahead of stores and of a search's tests, which takes registers and may be wasted.
  bool loads_early = false;
  /// The compiler may refuse this. The build's KernelInfo has the answer.
  Interleaving interleaving;

  bool operator==(const LaunchFacts&) const = default;
};

}  // namespace clutch
