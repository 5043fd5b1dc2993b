#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "abi/cpu_kernel.h"
#include "device/driver.h"

namespace clutch::cpu {

/// One launch of a kernel, with its own copy of the parameters.
class Grid {
 public:
  /// `launch.function` is a CpuKernel.
  explicit Grid(const GridLaunch& launch);

  /// Runs every group, on the calling thread and on the helper threads that arrive in time. The
  /// calling thread must be one of the pool's. Throws if a group could not run.
  void run() const;

 private:
  class Run;

  /// The element type of `parameters_`, which gives that vector the alignment that kernels expect.
  struct alignas(local_alignment) Line {
    std::array<std::byte, local_alignment> bytes;
  };

  CpuKernel kernel_;
  std::array<std::uint32_t, 3> groups_;
  std::array<std::uint32_t, 3> local_size_;
  std::uint32_t local_memory_size_;
  std::vector<Line> parameters_;
};

}  // namespace clutch::cpu
