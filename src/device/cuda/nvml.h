#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace clutch::cuda {

/// A GPU's free memory according to NVIDIA's management library, which unlike CUDA needs no
/// context. Empty if the library is missing or does not know the GPU. Any thread may call it.
std::optional<std::uint64_t> free_memory_by_nvml(const std::array<std::uint8_t, 16>& uuid);

}  // namespace clutch::cuda
