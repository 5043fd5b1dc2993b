#pragma once

#include <memory>
#include <span>

#include "device/cuda/cuda_context.h"
#include "device/driver.h"

namespace clutch::cuda {

/// A CUDA graph whose nodes are these launches, in a chain.
std::unique_ptr<LaunchGraph> make_launch_graph(const Api& api, PrimaryContext& context,
                                               std::span<const GridLaunch> launches);

}  // namespace clutch::cuda
