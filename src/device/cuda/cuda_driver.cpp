#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "base/align.h"
#include "base/nap.h"
#include "device/cuda/cuda_context.h"
#include "device/cuda/cuda_gl.h"
#include "device/cuda/cuda_importer.h"
#include "device/cuda/cuda_module.h"
#include "device/cuda/cuda_peers.h"
#include "device/cuda/cuda_properties.h"
#include "device/cuda/cuda_stack.h"
#include "device/cuda/cuda_texture.h"
#include "device/cuda/nvml.h"
#include "device/gpu_driver.h"

namespace clutch::cuda {
namespace {

class CudaDriver final : public GpuDriver<Api, PrimaryContext> {
 public:
  CudaDriver(const Api& api, CUdevice device)
      : GpuDriver(api, device, read_properties(api, device)) {}

  void open() override { context_.get(); }
  bool is_open() const override { return context_.is_retained(); }

  void close() noexcept override {
    stack_.restore();
    if (context_.is_reset()) is_lent_ = false;
    if (!is_lent_) context_.release();
  }

  bool is_reset() noexcept override { return context_.is_reset(); }

  void run_together(const std::function<void()>& calls) override {
    const CurrentContext current = context_.enter();
    calls();
  }

  bool free_quietly(StreamHandle stream, DeviceAddress address) noexcept override {
    bool freed = false;
    try {
      freed = properties().frees_quietly &&
              attempt(api_.mem_free_async, address, native(stream)) == CUDA_SUCCESS;
      // CUDA gives the memory back when the stream is synchronized.
      if (freed) finish(stream);
    } catch (...) {
      report_exception("freeing memory through a stream");
    }
    return freed;
  }

  std::optional<std::uint64_t> expected_memory() override;

  bool is_pinned(const void* memory, std::uint64_t size) override {
    const std::optional<Owner> owner = owner_of(reinterpret_cast<CUdeviceptr>(memory), size);
    // Kernels write managed memory, so it too must be copied in the stream's order.
    return owner && (owner->type == CU_MEMORYTYPE_HOST || owner->managed);
  }

  void* native_context() override {
    is_lent_ = true;
    return context_.get();
  }

  void run_as_current(const std::function<void()>& code) override {
    is_lent_ = true;
    context_.enter().run_application(code);
  }

  void launch(StreamHandle stream, const GridLaunch& grid) override {
    if (!stack_.is_first_launch_of_large(grid.function)) {
      if (!grid.may_start_early || !launch_early(stream, grid)) GpuDriver::launch(stream, grid);
      return;
    }
    const std::size_t before = stack_.limit();
    GpuDriver::launch(stream, grid);
    stack_.launched(grid.function, before);
  }

  /// The first launch of a kernel with a large stack must be a plain one, so that StackWatch sees
  /// the stack grow and can undo that later.
  bool suits_graphs(FunctionHandle function) override {
    return !stack_.is_first_launch_of_large(function);
  }

  bool can_use_memory(DeviceAddress address, std::uint64_t size) override {
    const std::optional<Owner> owner = owner_of(address, size);
    return owner && owner->on_device == address &&
           (owner->type == CU_MEMORYTYPE_HOST || owner->managed || owner->ordinal == ordinal());
  }

  bool can_use_stream(StreamHandle stream) override {
    // CU_STREAM_PER_THREAD names a different stream on each of Clutch's threads.
    if (native(stream) == CU_STREAM_PER_THREAD) return false;
    CUcontext owner = nullptr;
    return attempt(api_.stream_get_ctx, native(stream), &owner) == CUDA_SUCCESS &&
           owner == context_.get();
  }

  GlInterop* gl_interop() override { return api_.shares_with_gl ? &gl_interop_ : nullptr; }
  Importer* importer() override { return properties().imports_descriptors ? &importer_ : nullptr; }

  void copy_rows(StreamHandle stream, CopyDirection direction, PitchedAddress destination,
                 PitchedAddress source, std::uint64_t width, std::uint64_t rows) override {
    const auto type = [](bool host) { return host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE; };
    const CUDA_MEMCPY2D copy{
        .srcMemoryType = type(direction == CopyDirection::to_device),
        .srcHost = as_pointer(source.address),
        .srcDevice = source.address,
        .srcPitch = source.pitch,
        .dstMemoryType = type(direction == CopyDirection::to_host),
        .dstHost = as_pointer(destination.address),
        .dstDevice = destination.address,
        .dstPitch = destination.pitch,
        .WidthInBytes = width,
        .Height = rows,
    };
    const int result = attempt(api_.memcpy_2d, &copy, native(stream));
    if (result == CUDA_SUCCESS) return;
    if (result != CUDA_ERROR_INVALID_VALUE) api_.raise(api_.memcpy_2d.symbol, result);
    // CUDA may refuse any pitch that it did not choose itself.
    for (std::uint64_t row = 0; row < rows; ++row) {
      GpuDriver::copy(stream, direction, destination.address + row * destination.pitch,
                      source.address + row * source.pitch, width);
    }
  }

  void copy_from_peer(StreamHandle stream, DeviceAddress destination, Driver& peer,
                      DeviceAddress source, std::uint64_t size) override {
    auto& other = static_cast<CudaDriver&>(peer);
    if (!connect_peers(calls_, other.calls_)) {
      std::vector<std::byte> relay(size);
      const auto on_host = reinterpret_cast<std::uint64_t>(relay.data());
      finish(stream);
      other.copy(nullptr, CopyDirection::to_host, on_host, source, size);
      other.finish(nullptr);
      copy(stream, CopyDirection::to_device, destination, on_host, size);
      return finish(stream);
    }
    CUcontext theirs = other.context_.get();
    call(api_.memcpy_peer, destination, context_.get(), source, theirs, size, native(stream));
  }

  void sleep_until(FenceHandle fence) override {
    nap_until([&] { return reached(fence); });
  }

  bool write_pageable(StreamHandle stream, DeviceAddress destination, const void* source,
                      std::uint64_t size) override {
    // CUDA refuses a range that is partly pinned.
    return attempt(api_.memcpy_h_to_d, destination, source, size, native(stream)) == CUDA_SUCCESS;
  }

  bool signal(StreamHandle stream, std::uint32_t* word, std::uint32_t value) override {
    return attempt(api_.stream_write_value, native(stream), reinterpret_cast<CUdeviceptr>(word),
                   value, CU_STREAM_WRITE_VALUE_DEFAULT) == CUDA_SUCCESS;
  }

  std::unique_ptr<Texture> make_texture(const TextureSource& source) override {
    return cuda::make_texture(calls_, source);
  }

  ModuleHandle load(const Executable& executable, std::string& log) override {
    return load_module(calls_, executable, log);
  }

  CodeCheck check_code(const Executable& executable) override {
    return check_module(calls_, executable);
  }

  Function find_function(ModuleHandle module, const KernelInfo& kernel) override;

 private:
  struct Owner {
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    CUdeviceptr on_device = 0;
  };

  /// Returns false, having launched nothing, if the driver cannot start a launch early.
  bool launch_early(StreamHandle stream, const GridLaunch& grid);
  /// Returns nothing unless the range lies within one allocation or registration.
  std::optional<Owner> owner_of(CUdeviceptr address, std::uint64_t size);

  StackWatch stack_{calls_};
  CudaGlInterop gl_interop_{calls_, ordinal()};
  CudaImporter importer_{calls_, ordinal()};
  /// Set once the application has been given the context. Its code may then keep objects there
  /// without retaining the context, so Clutch never releases it.
  std::atomic<bool> is_lent_ = false;
};

bool CudaDriver::launch_early(StreamHandle stream, const GridLaunch& grid) {
  if (!api_.launch_kernel_ex.call) return false;
  CUlaunchAttribute early{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                          .value = {.programmaticStreamSerializationAllowed = 1}};
  const CUlaunchConfig shape{.gridDimX = grid.groups[0],
                             .gridDimY = grid.groups[1],
                             .gridDimZ = grid.groups[2],
                             .blockDimX = grid.local_size[0],
                             .blockDimY = grid.local_size[1],
                             .blockDimZ = grid.local_size[2],
                             .sharedMemBytes = grid.dynamic_local_size,
                             .hStream = native(stream),
                             .attrs = &early,
                             .numAttrs = 1};
  ParameterBlock<Api> block(grid);
  const int result =
      attempt(api_.launch_kernel_ex, &shape, reinterpret_cast<CUfunction>(grid.function), nullptr,
              block.extra.data());
  if (result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_INVALID_VALUE) return false;
  if (result != CUDA_SUCCESS) api_.raise(api_.launch_kernel_ex.symbol, result);
  return true;
}

std::optional<CudaDriver::Owner> CudaDriver::owner_of(CUdeviceptr address, std::uint64_t size) {
  Owner owner;
  CUdeviceptr start = 0;
  std::size_t length = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, names.size()> values{&owner.type,      &owner.managed, &owner.ordinal,
                                         &owner.on_device, &start,         &length};
  const int result =
      attempt(api_.pointer_get_attributes, names.size(), names.data(), values.data(), address);
  // Registered memory may have another address on the device, and its range is given there.
  const auto within = [&](CUdeviceptr at) { return at >= start && at + size <= start + length; };
  const bool known = result == CUDA_SUCCESS && owner.type != 0;
  return known && (within(address) || within(owner.on_device)) ? std::optional(owner)
                                                               : std::nullopt;
}

std::optional<std::uint64_t> CudaDriver::expected_memory() {
  const DeviceProperties& device = properties();
  if (device.integrated) return std::nullopt;
  if (context_.is_retained()) return available_memory();
  // A context holds a stack of 1 KiB for each thread that the GPU can run, beside its code and
  // tables. On an H100 the stacks take 264 MiB, and the rest takes 263 MiB.
  const std::uint64_t context_size =
      std::uint64_t{device.compute_units} * device.max_items_per_unit * kibibyte + 288 * mebibyte;
  const std::optional<std::uint64_t> measured = free_memory_by_nvml(device.uuid);
  if (measured && context_.is_active()) return measured;
  const std::uint64_t now = measured.value_or(device.memory_size);
  return now - std::min(now, context_size);
}

Function CudaDriver::find_function(ModuleHandle module, const KernelInfo& kernel) {
  const Function found = GpuDriver::find_function(module, kernel);
  const auto function = reinterpret_cast<CUfunction>(found.handle);
  // A kernel needs this opt-in to use more than 48 KiB of local memory. Launches that use less are
  // no slower for it.
  call(
      api_.func_set_attribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      properties().local_memory_size - attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
  stack_.add(found);
  if (kernel.recurses) stack_.allow_recursion(found);
  return found;
}

}  // namespace
}  // namespace clutch::cuda

namespace clutch {

Drivers find_cuda_devices() {
  static const cuda::Api& api = *new cuda::Api;
  return make_gpu_drivers<cuda::CudaDriver>(api);
}

}  // namespace clutch
