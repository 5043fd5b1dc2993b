#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "device/cuda/cuda_context.h"
#include "device/cuda/cuda_properties.h"
#include "device/cuda/cuda_texture.h"
#include "device/gpu_driver.h"

namespace clutch::cuda {
namespace {

class CudaDriver final : public GpuDriver<Api, PrimaryContext> {
 public:
  CudaDriver(const Api& api, CUdevice device)
      : GpuDriver(api, device, read_properties(api, device)) {}

  bool is_pinned(const void* memory, std::uint64_t size) override {
    const std::optional<Owner> owner = owner_of(reinterpret_cast<CUdeviceptr>(memory), size);
    // Kernels write managed memory, so it too must be copied in the stream's order.
    return owner && (owner->type == CU_MEMORYTYPE_HOST || owner->managed);
  }

  void* native_context() override { return context_.get(); }

  bool can_use_memory(DeviceAddress address, std::uint64_t size) override {
    const std::optional<Owner> owner = owner_of(address, size);
    return owner && owner->on_device == address &&
           (owner->type == CU_MEMORYTYPE_HOST || owner->managed || owner->ordinal == ordinal());
  }

  bool can_use_stream(StreamHandle stream) override {
    // That handle means another stream on each of Clutch's threads.
    if (native(stream) == CU_STREAM_PER_THREAD) return false;
    CUcontext owner = nullptr;
    return attempt(api_.stream_get_ctx, native(stream), &owner) == CUDA_SUCCESS &&
           owner == context_.get();
  }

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
    CUcontext theirs = static_cast<CudaDriver&>(peer).context_.get();
    // Where this is refused, the driver copies through the host by itself.
    if (first_copy_from(peer)) attempt(api_.ctx_enable_peer_access, theirs, 0U);
    call(api_.memcpy_peer, destination, context_.get(), source, theirs, size, native(stream));
  }

  /// The naps grow with the wait, so that it ends a small share late, and long ones wake rarely.
  void sleep_until(FenceHandle fence) override {
    using namespace std::chrono_literals;
    for (std::chrono::nanoseconds nap = 30us; !reached(fence); nap += nap / 32) {
      nap = std::min<std::chrono::nanoseconds>(nap, 2ms);
      std::this_thread::sleep_for(nap);
    }
  }

  bool write_pageable(StreamHandle stream, DeviceAddress destination, const void* source,
                      std::uint64_t size) override {
    // It refuses a range that is partly pinned.
    return attempt(api_.memcpy_h_to_d, destination, source, size, native(stream)) == CUDA_SUCCESS;
  }

  bool signal(StreamHandle stream, std::uint32_t* word, std::uint32_t value) override {
    return attempt(api_.stream_write_value, native(stream), reinterpret_cast<CUdeviceptr>(word),
                   value, CU_STREAM_WRITE_VALUE_DEFAULT) == CUDA_SUCCESS;
  }

  std::unique_ptr<Texture> make_texture(const TextureSource& source) override {
    return cuda::make_texture(api_, context_, source);
  }

  ModuleHandle load(const Executable& executable, std::string& log) override;
  Function find_function(ModuleHandle module, const KernelInfo& kernel) override;

 private:
  struct Owner {
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    CUdeviceptr on_device = 0;
  };

  /// Has a value if the range lies within one allocation or registration.
  std::optional<Owner> owner_of(CUdeviceptr address, std::uint64_t size);
};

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

ModuleHandle CudaDriver::load(const Executable& executable, std::string& log) {
  constexpr std::size_t log_size = 1 << 16;
  std::string errors(log_size, '\0');
  std::string report(log_size, '\0');
  std::vector<CUjit_option> names;
  std::vector<void*> values;
  const auto add = [&](CUjit_option name, void* value) {
    names.push_back(name);
    values.push_back(value);
  };
  add(CU_JIT_ERROR_LOG_BUFFER, errors.data());
  add(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, as_pointer(log_size - 1));
  add(CU_JIT_OPTIMIZATION_LEVEL, as_pointer(executable.optimization_level));
  if (executable.max_registers != 0) {
    add(CU_JIT_MAX_REGISTERS, as_pointer(executable.max_registers));
  }
  if (executable.verbose) {
    add(CU_JIT_INFO_LOG_BUFFER, report.data());
    add(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, as_pointer(log_size - 1));
    add(CU_JIT_LOG_VERBOSE, as_pointer(1));
  }

  CUmodule module = nullptr;
  const int result = attempt(api_.module_load_data, &module, executable.code.c_str(), names.size(),
                             names.data(), values.data());
  log.append(report, 0, report.find('\0'));
  if (result == CUDA_SUCCESS) return reinterpret_cast<ModuleHandle>(module);
  log.append(errors, 0, errors.find('\0'));
  fail(Api::code_of_load(result), "the CUDA driver rejected the program: {}", api_.name_of(result));
}

Function CudaDriver::find_function(ModuleHandle module, const KernelInfo& kernel) {
  const Function found = GpuDriver::find_function(module, kernel);
  const auto function = reinterpret_cast<CUfunction>(found.handle);
  // More than 48 KiB needs this opt-in. It costs nothing in launches that use less.
  call(
      api_.func_set_attribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      properties().local_memory_size - attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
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
