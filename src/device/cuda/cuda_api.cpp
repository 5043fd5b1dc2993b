#include "device/cuda/cuda_api.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "base/error.h"
#include "base/nvidia_library.h"

namespace clutch::cuda {
namespace {

constexpr int oldest_version = 11040;

/// The first driver branch that supports a CUDA version.
int first_branch(int version) {
  if (version >= 13000) return 580;
  return version >= 12000 ? 525 : 470;
}

/// The release is in the library's file name, except on WSL2 and Jetson.
std::string find_release(const void* function, int version) {
  constexpr std::string_view stem = "libcuda.so.";
  Dl_info library{};
  if (dladdr(function, &library) != 0) {
    std::error_code ignored;
    const std::string file = std::filesystem::canonical(library.dli_fname, ignored).filename();
    if (file.starts_with(stem) &&
        std::strtol(file.c_str() + stem.size(), nullptr, 10) >= first_branch(oldest_version)) {
      return file.substr(stem.size());
    }
  }
  return format("{}.00", first_branch(version));
}

}  // namespace

Api::Api() {
  const SharedLibrary library = open_nvidia_library("libcuda.so.1");
#define CLUTCH_RESOLVE(name, symbol, Pointer) resolve(library, #symbol, name, "CUDA 11.4");
  CLUTCH_CUDA_FUNCTIONS(CLUTCH_RESOLVE)
#undef CLUTCH_RESOLVE
#define CLUTCH_FIND(name, symbol, Pointer) name = {library.find<Pointer>(#symbol), #symbol};
  CLUTCH_NEWER_CUDA_FUNCTIONS(CLUTCH_FIND)
  CLUTCH_CUDA_GL_FUNCTIONS(CLUTCH_FIND)
  CLUTCH_CUDA_SURFACE_FUNCTIONS(CLUTCH_FIND)
  CLUTCH_CUDA_IMPORT_FUNCTIONS(CLUTCH_FIND)
#undef CLUTCH_FIND
#define CLUTCH_FOUND(name, symbol, Pointer) (name).call != nullptr,
  shares_with_gl = std::min({CLUTCH_CUDA_GL_FUNCTIONS(CLUTCH_FOUND)});
  has_surfaces = std::min({CLUTCH_CUDA_SURFACE_FUNCTIONS(CLUTCH_FOUND)});
  imports = std::min({CLUTCH_CUDA_IMPORT_FUNCTIONS(CLUTCH_FOUND)});
#undef CLUTCH_FOUND
  // cuEventElapsedTime also polls the device, which takes 2.6 µs while any stream has work. Its
  // second version, from CUDA 12.8, takes 0.1 µs.
  constexpr const char* quick_elapsed = "cuEventElapsedTime_v2";
  if (const auto call = library.find<decltype(event_elapsed_time.call)>(quick_elapsed))
    event_elapsed_time = {call, quick_elapsed};

  check(driver_get_version, &version);
  require(version >= oldest_version, CL_DEVICE_NOT_FOUND,
          "the driver supports CUDA {}.{}; Clutch needs 11.4 or later", version / 1000,
          version % 1000 / 10);
  check(init, 0U);
  release = find_release(reinterpret_cast<const void*>(init.call), version);
}

CUDA_KERNEL_NODE_PARAMS_v1 Api::kernel_node(const GridLaunch& grid, void** extra) {
  return {.func = reinterpret_cast<CUfunction>(grid.function),
          .gridDimX = grid.groups[0],
          .gridDimY = grid.groups[1],
          .gridDimZ = grid.groups[2],
          .blockDimX = grid.local_size[0],
          .blockDimY = grid.local_size[1],
          .blockDimZ = grid.local_size[2],
          .sharedMemBytes = grid.dynamic_local_size,
          .extra = extra};
}

const char* Api::name_of(int result) const {
  const char* name = nullptr;
  get_error_name.call(static_cast<CUresult>(result), &name);
  return name ? name : "an unknown error";
}

}  // namespace clutch::cuda
