#pragma once

#include <cstddef>
#include <cstdint>

#include "standin/core/operations.h"

/// CUDA's surfaces, and an imitation of the kernel with which Clutch copies them. That kernel is
/// written in PTX, so it has no CPU build.
namespace clutch::standin {

class LateStream;

constexpr const char* surface_kernel = "clutch_copy_surface";

/// Its rows lie in device memory with no gaps.
Result create_surface(void** surface, Address memory, std::size_t row_size, std::size_t rows);
Result destroy_surface(void* surface);

/// Within a launch's body.
void launch_surface_kernel(LateStream& stream, const Launch& launch);

}  // namespace clutch::standin
