#pragma once

#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"

namespace clutch::cuda {

/// Gives two devices direct access to each other's memory, if a test copy in each direction then
/// arrives whole. Behind an IOMMU, CUDA may offer that access and silently lose the data. Without
/// the access, CUDA's peer copies go through the host.
///
/// Must be called before each peer copy, and any thread may call it. A pair of devices is tested
/// once for as long as their contexts live. Returns false if CUDA's peer copies are unsafe, because
/// the application itself has enabled direct access and the test did not pass.
bool connect_peers(const GpuCalls<Api, PrimaryContext>& one,
                   const GpuCalls<Api, PrimaryContext>& other);

}  // namespace clutch::cuda
