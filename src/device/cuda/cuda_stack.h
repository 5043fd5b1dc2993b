#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <set>

#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"

namespace clutch::cuda {

/// Watches a context's stack limit. When a kernel needs more than the limit, CUDA raises the limit
/// for every thread that the GPU can hold, and never lowers it: 32 KiB of private memory take 8 GiB
/// of an H100. Any thread may use a StackWatch.
class StackWatch {
 public:
  explicit StackWatch(const GpuCalls<Api, PrimaryContext>& calls) : calls_(calls) {}

  void add(const Function& function);
  /// Raises the limit for a recursive function, whose stack CUDA cannot size. The limit stays as it
  /// is if the GPU lacks the memory.
  void allow_recursion(const Function& function);
  /// Whether the function may raise the limit, and has not been launched() yet.
  bool is_first_launch_of_large(FunctionHandle function);
  /// The current limit, or zero if CUDA will not say.
  std::size_t limit() const;
  /// Notes what a launch has done to the limit.
  void launched(FunctionHandle function, std::size_t limit_before);

  /// Undoes the growth that Clutch's kernels caused, unless other code has set a limit since.
  void restore() noexcept;

 private:
  const GpuCalls<Api, PrimaryContext>& calls_;
  std::atomic<bool> has_unlaunched_ = false;
  std::mutex mutex_;
  std::set<FunctionHandle> unlaunched_;
  /// `theirs_` is the limit that other code last left, and `ours_` is the limit to which Clutch's
  /// kernels then raised it.
  std::size_t theirs_ = 0;
  std::size_t ours_ = 0;
};

}  // namespace clutch::cuda
