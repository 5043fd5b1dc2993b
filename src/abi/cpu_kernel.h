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
  /// Returns page-aligned memory that the group may use until the kernel returns, or null if there
  /// is none. The memory holds static `__local` arrays, and work-items' state across barriers. A
  /// second call for the same size returns the same memory.
  std::byte* (*scratch)(std::uint64_t size);
  /// The kernel's stack lies in the `cpu_stack_span` bytes below this address.
  const std::byte* stack_top;
  /// A kernel calls this to end the launch when a recursion has passed `cpu_recursion_limit`.
  void (*abandon)();
  std::array<std::uint32_t, 3> group_id;
  std::array<std::uint32_t, 3> local_size;
  /// The size of `local_memory` in bytes. A kernel uses it to tell whether a generic pointer is a
  /// local one.
  std::uint32_t local_memory_size;
};

/// The most bytes of variables that a kernel may keep on its thread's stack.
constexpr std::uint64_t cpu_private_limit = std::uint64_t{64} << 20;
/// The part of `cpu_private_limit` that a recursion may fill.
constexpr std::uint64_t cpu_recursion_limit = cpu_private_limit / 2;
/// The size of a kernel's stack: `cpu_private_limit`, plus room for spills.
constexpr std::uint64_t cpu_stack_span = cpu_private_limit + (std::uint64_t{4} << 20);

constexpr std::int32_t cpu_kernel_lacks_scratch = 1;
constexpr std::int32_t cpu_kernel_too_large = 2;

/// Runs every work-item of the group and returns 0, or runs none and returns one of the two codes
/// above.
using CpuKernel = std::int32_t (*)(const CpuGroup* group);

}  // namespace clutch
