#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// How the CPU device calls a kernel. Native code for the CPU is an ELF shared object that exports
/// one CpuKernel for each kernel, under KernelInfo::symbol.
namespace clutch {

/// One work-group of a launch.
struct CpuGroup {
  /// The parameter block, aligned to `local_alignment`.
  const std::byte* parameters;
  /// This group's dynamic local memory, aligned to `local_alignment`.
  std::byte* local_memory;
  /// Returns memory that is this group's until it returns, aligned to a page, or null if there is
  /// none. It holds static `__local` arrays, and work-items' state across barriers. A kernel calls
  /// it at most once.
  std::byte* (*scratch)(std::uint64_t size);
  /// The kernel's stack lies in the `cpu_stack_span` bytes below this address.
  const std::byte* stack_top;
  /// Ends the launch from within a recursion that has passed `cpu_recursion_limit`.
  void (*abandon)();
  std::array<std::uint32_t, 3> group_id;
  std::array<std::uint32_t, 3> local_size;
  /// Bytes at `local_memory`, by which a kernel tells whether a generic pointer is a local one.
  std::uint32_t local_memory_size;
};

/// The most bytes of variables that a kernel may keep on its thread's stack.
constexpr std::uint64_t cpu_private_limit = std::uint64_t{64} << 20;
/// The part of that limit which a recursion may fill.
constexpr std::uint64_t cpu_recursion_limit = cpu_private_limit / 2;
/// The limit, and room for spills.
constexpr std::uint64_t cpu_stack_span = cpu_private_limit + (std::uint64_t{4} << 20);

constexpr std::int32_t cpu_kernel_lacks_scratch = 1;
constexpr std::int32_t cpu_kernel_too_large = 2;

/// Runs every work-item of the group and returns 0, or runs none and returns one of those codes.
using CpuKernel = std::int32_t (*)(const CpuGroup* group);

}  // namespace clutch
