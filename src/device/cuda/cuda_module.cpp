#include "device/cuda/cuda_module.h"

#include <algorithm>
#include <memory>
#include <vector>

namespace clutch::cuda {
namespace {

/// The compiler's options, and the buffers for its messages.
struct JitOptions {
  static constexpr std::size_t log_size = 1 << 16;

  explicit JitOptions(const Executable& executable) {
    add(CU_JIT_ERROR_LOG_BUFFER, reinterpret_cast<std::uintptr_t>(errors.data()));
    add(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log_size - 1);
    add(CU_JIT_OPTIMIZATION_LEVEL, executable.optimization_level);
    if (executable.max_registers != 0) add(CU_JIT_MAX_REGISTERS, executable.max_registers);
    if (!executable.verbose) return;
    report.resize(log_size);
    add(CU_JIT_INFO_LOG_BUFFER, reinterpret_cast<std::uintptr_t>(report.data()));
    add(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, log_size - 1);
    add(CU_JIT_LOG_VERBOSE, 1);
  }
  JitOptions(const JitOptions&) = delete;
  JitOptions& operator=(const JitOptions&) = delete;

  void add(CUjit_option name, std::uintptr_t value) {
    names.push_back(name);
    values.push_back(reinterpret_cast<void*>(value));
  }

  std::string errors = std::string(log_size, '\0');
  std::string report;
  std::vector<CUjit_option> names;
  std::vector<void*> values;
};

}  // namespace

ModuleHandle load_module(const GpuCalls<Api, PrimaryContext>& calls, const Executable& executable,
                         std::string& log) {
  int result = CUDA_SUCCESS;
  // The driver overwrites the options, so a second attempt needs its own.
  for (bool may_retry = true;; may_retry = false) {
    JitOptions options(executable);
    CUmodule module = nullptr;
    result = calls.attempt_once(calls.api.module_load_data, &module, executable.code.c_str(),
                                options.names.size(), options.names.data(), options.values.data());
    if (result == CUDA_ERROR_OUT_OF_MEMORY && may_retry && calls.driver.make_room()) continue;
    log.append(options.report, 0, options.report.find('\0'));
    if (result == CUDA_SUCCESS) return reinterpret_cast<ModuleHandle>(module);
    log.append(options.errors, 0, options.errors.find('\0'));
    break;
  }
  fail(Api::code_of_load(result), "the CUDA driver rejected the program: {}",
       calls.api.name_of(result));
}

/// Under lazy loading, a library is compiled when it is made, but enters no context until it is
/// used. The driver keeps the compiled code in its cache for the real load.
CodeCheck check_module(const GpuCalls<Api, PrimaryContext>& calls, const Executable& executable) {
  const Api& api = calls.api;
  if (!api.library_load_data.call || !calls.driver.properties().loads_lazily || executable.verbose)
    return {};

  // The library may keep pointers into the options.
  const auto options = std::make_shared<JitOptions>(executable);
  const auto library = std::make_shared<CUlibrary>();
  CodeCheck check{.release = [&api, options, library] {
    const ForkBarrier barrier;
    api.library_unload.call(*library);
  }};
  if (calls.attempt_once(api.library_load_data, library.get(), executable.code.c_str(),
                         options->names.data(), options->values.data(), options->names.size(),
                         nullptr, nullptr, 0U) != CUDA_SUCCESS) {
    return {};
  }
  // Only compiled code can say how many registers a kernel has.
  const auto is_compiled = [&](const KernelInfo& info) {
    CUkernel kernel = nullptr;
    int registers = 0;
    return calls.attempt_once(api.library_get_kernel, &kernel, *library, info.symbol.c_str()) ==
               CUDA_SUCCESS &&
           calls.attempt_once(api.kernel_get_attribute, &registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                              kernel, calls.driver.ordinal()) == CUDA_SUCCESS;
  };
  check.is_sound = std::ranges::all_of(executable.kernels, is_compiled);
  return check;
}

}  // namespace clutch::cuda
