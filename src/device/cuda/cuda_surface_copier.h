#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "base/mutex.h"
#include "device/cuda/cuda_array.h"
#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"

namespace clutch::cuda {

/// The kernel that SurfaceCopiers launch. They share one loaded copy, because loading a module
/// waits for running kernels.
class SurfaceKernel {
 public:
  explicit SurfaceKernel(const GpuCalls<Api, PrimaryContext>& calls);
  ~SurfaceKernel();
  SurfaceKernel(const SurfaceKernel&) = delete;
  SurfaceKernel& operator=(const SurfaceKernel&) = delete;

  CUfunction function() const { return function_; }
  /// Whether a reset of the device has destroyed the kernel.
  bool is_lost() const { return calls_.driver.resets() != resets_; }

 private:
  const GpuCalls<Api, PrimaryContext>& calls_;
  const std::uint32_t resets_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
};

/// Copies between a 2D array and linear memory with a kernel, which for a large image is several
/// times as fast as CUDA's own copy. Any thread may use a copier. The copier must outlive the
/// copies that it has issued, and never empties the pools when memory is short.
class SurfaceCopier {
 public:
  /// Whether the kernel can copy such texels, and there are enough of them to be worth loading it.
  static bool suits(const Api& api, const Texels& texels);

  SurfaceCopier(const GpuCalls<Api, PrimaryContext>& calls,
                std::shared_ptr<const SurfaceKernel> kernel, const Texels& texels);
  ~SurfaceCopier();
  SurfaceCopier(const SurfaceCopier&) = delete;
  SurfaceCopier& operator=(const SurfaceCopier&) = delete;

  /// The array must have the size of the copier's texels. Returns false, having issued nothing, if
  /// `linear` is misaligned or the array cannot be used as a surface.
  bool copy(CUstream stream, CUarray array, ArrayIs role, DeviceAddress linear);
  /// Waits for all the copies that have been issued. No thread may issue another meanwhile.
  void wait();

 private:
  /// Each mapping of an OpenGL image may put its array in different memory, so each copy has a
  /// surface of its own.
  struct Copy {
    CUsurfObject surface = 0;
    CUevent end = nullptr;
    bool is_recorded = false;
  };

  /// Returns an entry that has no surface. The entry of the oldest recorded copy is reused if that
  /// copy has ended.
  Copy& next_copy() CLUTCH_REQUIRES(mutex_);

  const GpuCalls<Api, PrimaryContext>& calls_;
  const Api& api_;
  const Texels texels_;
  const std::shared_ptr<const SurfaceKernel> kernel_;
  Mutex mutex_;
  /// Oldest first.
  std::deque<Copy> copies_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch::cuda
