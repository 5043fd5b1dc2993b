#pragma once

#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"

namespace clutch::cuda {

/// Gives two devices direct access to each other's memory, if a test copy in each direction then
/// arrives whole. Behind an IOMMU, CUDA may offer that access and silently lose the data. Without
/// the access, CUDA's peer copies go through the host.
///
/// Call it before each peer copy, from any thread. It tests a pair once in its contexts' lives.
/// Returns false if CUDA's peer copies are unsafe all the same, as the application has the access
/// on.
bool connect_peers(const GpuCalls<Api, PrimaryContext>& one,
                   const GpuCalls<Api, PrimaryContext>& other);

}  // namespace clutch::cuda
