#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "base/mutex.h"
#include "device/cuda/cuda_array.h"
#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"

namespace clutch::cuda {

/// The loaded kernel of SurfaceCopiers. They share one, because a load waits for running kernels.
class SurfaceKernel {
 public:
  explicit SurfaceKernel(const GpuCalls<Api, PrimaryContext>& calls);
  ~SurfaceKernel();
  SurfaceKernel(const SurfaceKernel&) = delete;
  SurfaceKernel& operator=(const SurfaceKernel&) = delete;

  CUfunction function() const { return function_; }
  /// Whether it has gone with a reset of the device.
  bool is_lost() const { return calls_.driver.resets() != resets_; }

 private:
  const GpuCalls<Api, PrimaryContext>& calls_;
  const std::uint32_t resets_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
};

/// Copies between a 2D array and linear memory with a kernel, which for a large image is several
/// times as fast as CUDA's own copy. Any thread may use it. It must outlive the copies that it has
/// issued, and it never makes room when memory is short.
class SurfaceCopier {
 public:
  /// Whether the kernel can copy such texels, and there are enough of them to be worth loading it.
  static bool suits(const Api& api, const Texels& texels);

  SurfaceCopier(const GpuCalls<Api, PrimaryContext>& calls,
                std::shared_ptr<const SurfaceKernel> kernel, const Texels& texels);
  ~SurfaceCopier();
  SurfaceCopier(const SurfaceCopier&) = delete;
  SurfaceCopier& operator=(const SurfaceCopier&) = delete;

  /// The array has the texels' size. Returns false, having issued nothing, if it cannot be a
  /// surface.
  bool copy(CUstream stream, CUarray array, ArrayIs role, DeviceAddress linear);
  /// Waits for all its copies. Nothing may issue another meanwhile.
  void wait();

 private:
  /// A map may give an array other memory, so each copy has a surface of its own.
  struct Copy {
    CUsurfObject surface = 0;
    CUevent end = nullptr;
    bool is_recorded = false;
  };

  /// Returns an entry with no surface, which is that of an ended copy if there is one.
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
