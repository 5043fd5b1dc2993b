#pragma once

#include <memory>
#include <mutex>

#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"
#include "device/interop.h"

namespace clutch::cuda {

class OwnWaits;

/// Throws unless an import has succeeded. CUDA has several codes for a bad descriptor, and all of
/// them become CL_INVALID_VALUE.
void require_accepted(const Api& api, const char* symbol, int result);

/// Imports external memory and semaphores into one CUDA device. The device's Driver
/// owns this object.
class CudaImporter final : public Importer {
 public:
  CudaImporter(const GpuCalls<Api, PrimaryContext>& calls, CUdevice device)
      : calls_(calls), device_(device) {}

  std::unique_ptr<ImportedMemory> import_memory(Descriptor file, std::uint64_t size) override;
  std::unique_ptr<ImportedImage> import_image(Descriptor file, const TiledShape& shape) override;
  std::unique_ptr<ImportedSemaphore> import_semaphore(Descriptor file) override;

 private:
  const GpuCalls<Api, PrimaryContext>& calls_;
  const CUdevice device_;
  std::mutex mutex_;
  /// The imported semaphores own this.
  std::weak_ptr<OwnWaits> own_waits_;
};

}  // namespace clutch::cuda
