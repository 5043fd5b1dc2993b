#pragma once

#include <memory>
#include <mutex>

#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"
#include "device/interop.h"

namespace clutch::cuda {

class SurfaceKernel;

/// CUDA's graphics interop for one device. The device's Driver owns this object.
class CudaGlInterop final : public GlInterop {
 public:
  explicit CudaGlInterop(const GpuCalls<Api, PrimaryContext>& calls, CUdevice device)
      : calls_(calls), device_(device) {}

  bool runs_current_context() override;
  std::unique_ptr<GlResource> register_object(const GlCopy& object) override;
  void map(StreamHandle stream, std::span<GlResource* const> resources) override;
  void unmap(StreamHandle stream, std::span<GlResource* const> resources) override;

  /// Returns the kernel that the resources share, and loads it if no resource holds a usable one.
  std::shared_ptr<const SurfaceKernel> surface_kernel();

 private:
  const GpuCalls<Api, PrimaryContext>& calls_;
  const CUdevice device_;
  std::mutex loading_;
  std::weak_ptr<const SurfaceKernel> surface_kernel_;
};

}  // namespace clutch::cuda
