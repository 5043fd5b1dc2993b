#pragma once

#include <string>

#include "device/cuda/cuda_context.h"
#include "device/gpu_calls.h"

/// PTX on its way through the CUDA driver's own compiler. These are Driver::load and
/// Driver::check_code.
namespace clutch::cuda {

ModuleHandle load_module(const GpuCalls<Api, PrimaryContext>& calls, const Executable& executable,
                         std::string& log);
CodeCheck check_module(const GpuCalls<Api, PrimaryContext>& calls, const Executable& executable);

}  // namespace clutch::cuda
