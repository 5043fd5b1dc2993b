// No call in this file empties the pools when memory is short. Doing so would run the postponed
// frees, and freeing an OpenGL object needs the very thread that may be making the call.

#include "device/cuda/cuda_gl.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "device/cuda/cuda_array.h"
#include "device/cuda/cuda_surface_copier.h"

namespace clutch::cuda {
namespace {

using Calls = GpuCalls<Api, PrimaryContext>;

/// The value of CU_GL_DEVICE_LIST_ALL, whose header needs OpenGL's headers.
constexpr int all_gl_devices = 1;

/// Zero for the formats that pack their channels.
std::uint32_t texel_size_of(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  switch (array.Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
      return array.NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2 * array.NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4 * array.NumChannels;
    default:
      return 0;
  }
}

class Resource final : public GlResource {
 public:
  Resource(const Calls& calls, CudaGlInterop& interop, const GlCopy& object)
      : calls_(calls), api_(calls.api), object_(object) {
    constexpr unsigned flags = CU_GRAPHICS_REGISTER_FLAGS_NONE;
    if (object.target == 0) {
      calls.call_once(api_.gl_register_buffer, &handle_, object.name, flags);
    } else if (!register_as_surface(interop)) {
      calls.call_once(api_.gl_register_image, &handle_, object.name, object.target, flags);
    }
    resets_ = calls.driver.resets();
  }

  ~Resource() override { unregister(); }

  void wait_for_copies() override {
    if (copier_) copier_->wait();
  }

  void unregister() noexcept override {
    CUgraphicsResource handle = std::exchange(handle_, nullptr);
    if (handle && calls_.driver.resets() == resets_)
      calls_.dispose(api_.graphics_unregister, handle);
  }

  CUgraphicsResource handle() const {
    require(calls_.driver.resets() == resets_, CL_OUT_OF_RESOURCES,
            "the registration went with a reset of the device");
    return handle_;
  }

  void read(StreamHandle stream, DeviceAddress to) override {
    const auto on = reinterpret_cast<CUstream>(stream);
    if (object_.target != 0) return copy_image(on, to, ArrayIs::source);
    calls_.call_once(api_.memcpy_d_to_d, to, mapped_bytes(), row_size(), on);
  }

  void write(StreamHandle stream, DeviceAddress from) override {
    const auto on = reinterpret_cast<CUstream>(stream);
    if (object_.target != 0) return copy_image(on, from, ArrayIs::destination);
    calls_.call_once(api_.memcpy_d_to_d, mapped_bytes(), from, row_size(), on);
  }

 private:
  /// Registers the image so that a kernel can copy it. Returns false if the image must be left to
  /// CUDA's own copies.
  bool register_as_surface(CudaGlInterop& interop) {
    if (!object_.is_flat || !SurfaceCopier::suits(api_, object_.texels)) return false;
    try {
      copier_.emplace(calls_, interop.surface_kernel(), object_.texels);
      calls_.call_once(api_.gl_register_image, &handle_, object_.name, object_.target,
                       unsigned{CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST});
    } catch (const Error& error) {
      log(LogLevel::info, "no kernel can copy OpenGL's image {}: {}", object_.name, error.what());
      copier_.reset();
    }
    return copier_.has_value();
  }

  std::uint64_t row_size() const { return object_.texels.row_size(); }
  /// CUDA has a separate array for each layer, but one array for all the slices of a 3D texture.
  std::uint64_t array_depth() const { return object_.is_volume ? object_.texels.slices : 1; }

  CUdeviceptr mapped_bytes() const {
    CUdeviceptr start = 0;
    std::size_t size = 0;
    calls_.call_once(api_.graphics_get_pointer, &start, &size, handle());
    require(object_.offset + row_size() <= size, CL_INVALID_GL_OBJECT,
            "CUDA finds only {} bytes in buffer {}", size, object_.name);
    return start + object_.offset;
  }

  CUarray mapped_array(unsigned layer) const {
    CUarray array = nullptr;
    calls_.call_once(api_.graphics_get_array, &array, handle(), layer, object_.level);
    CUDA_ARRAY3D_DESCRIPTOR found{.Format = CU_AD_FORMAT_UNSIGNED_INT8};
    calls_.call_once(api_.array_3d_get_descriptor, &found, array);
    // CUDA gives zero for a dimension that the array lacks.
    require(found.Width == object_.texels.width &&
                std::max<std::size_t>(found.Height, 1) == object_.texels.height &&
                std::max<std::size_t>(found.Depth, 1) == array_depth() &&
                texel_size_of(found) == object_.texels.texel_size,
            CL_INVALID_GL_OBJECT,
            "CUDA finds {} x {} x {} texels in image {}, with {} channels of format {:#x}",
            found.Width, found.Height, found.Depth, object_.name, found.NumChannels,
            static_cast<int>(found.Format));
    return array;
  }

  void copy_image(CUstream stream, DeviceAddress linear, ArrayIs role) {
    if (copier_ && copier_->copy(stream, mapped_array(0), role, linear)) return;
    Texels part = object_.texels;
    part.slices = array_depth();
    for (unsigned slice = 0; slice < object_.texels.slices; slice += part.slices) {
      const CUDA_MEMCPY3D copy = array_copy(mapped_array(object_.first_layer + slice), role,
                                            linear + slice * part.slice_pitch, part);
      calls_.call_once(api_.memcpy_3d, &copy, stream);
    }
  }

  const Calls& calls_;
  const Api& api_;
  const GlCopy object_;
  CUgraphicsResource handle_ = nullptr;
  std::uint32_t resets_ = 0;
  std::optional<SurfaceCopier> copier_;
};

std::vector<CUgraphicsResource> handles_of(std::span<GlResource* const> resources) {
  std::vector<CUgraphicsResource> handles;
  handles.reserve(resources.size());
  for (GlResource* each : resources) handles.push_back(static_cast<Resource*>(each)->handle());
  return handles;
}

}  // namespace

bool CudaGlInterop::runs_current_context() {
  // The query needs no CUDA context, so none is made on a card that OpenGL does not use.
  const ForkBarrier barrier;
  const Api& api = calls_.api;
  unsigned count = 0;
  std::array<CUdevice, 8> devices{};
  const int result =
      api.gl_get_devices.call(&count, devices.data(), devices.size(), all_gl_devices);
  if (result != CUDA_SUCCESS) {
    log(LogLevel::info, "{} gave {} ({})", api.gl_get_devices.symbol, api.name_of(result), result);
  }
  return result == CUDA_SUCCESS && count == 1 && devices[0] == device_;
}

std::unique_ptr<GlResource> CudaGlInterop::register_object(const GlCopy& object) {
  return std::make_unique<Resource>(calls_, *this, object);
}

std::shared_ptr<const SurfaceKernel> CudaGlInterop::surface_kernel() {
  const std::lock_guard lock(loading_);
  std::shared_ptr<const SurfaceKernel> kernel = surface_kernel_.lock();
  if (!kernel || kernel->is_lost())
    surface_kernel_ = kernel = std::make_shared<SurfaceKernel>(calls_);
  return kernel;
}

void CudaGlInterop::map(StreamHandle stream, std::span<GlResource* const> resources) {
  std::vector<CUgraphicsResource> handles = handles_of(resources);
  calls_.call_once(calls_.api.graphics_map, handles.size(), handles.data(),
                   reinterpret_cast<CUstream>(stream));
}

void CudaGlInterop::unmap(StreamHandle stream, std::span<GlResource* const> resources) {
  std::vector<CUgraphicsResource> handles = handles_of(resources);
  calls_.call_once(calls_.api.graphics_unmap, handles.size(), handles.data(),
                   reinterpret_cast<CUstream>(stream));
}

}  // namespace clutch::cuda
