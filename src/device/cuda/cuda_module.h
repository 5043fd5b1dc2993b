#pragma once

#include <string>

#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"

/// These two functions pass PTX to the CUDA driver's own compiler. They implement
/// Driver::load and Driver::check_code.
namespace clutch::cuda {

ModuleHandle load_module(const GpuCalls<Api, PrimaryContext>& calls, const Executable& executable,
                         std::string& log);
CodeCheck check_module(const GpuCalls<Api, PrimaryContext>& calls, const Executable& executable);

}  // namespace clutch::cuda
