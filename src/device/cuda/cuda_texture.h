#pragma once

#include <memory>

#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"
#include "device/texture.h"

namespace clutch::cuda {

/// A texture object over pitched memory or a CUDA array. Null if the memory is not aligned for one.
std::unique_ptr<Texture> make_texture(const GpuCalls<Api, PrimaryContext>& calls,
                                      const TextureSource& source);

}  // namespace clutch::cuda
