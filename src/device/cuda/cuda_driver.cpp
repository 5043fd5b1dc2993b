#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "device/backends.h"
#include "device/cuda/cuda_api.h"
#include "device/cuda/cuda_properties.h"

namespace clutch::cuda {
namespace {

CUstream native(StreamHandle stream) { return reinterpret_cast<CUstream>(stream); }
CUevent native(FenceHandle fence) { return reinterpret_cast<CUevent>(fence); }
CUmodule native(ModuleHandle module) { return reinterpret_cast<CUmodule>(module); }
CUfunction native(FunctionHandle function) { return reinterpret_cast<CUfunction>(function); }
void* as_pointer(std::uint64_t value) { return reinterpret_cast<void*>(value); }

/// Makes a context current for its scope, and then puts the caller's back.
class CurrentContext {
 public:
  CurrentContext(const Api& api, CUcontext context) : api_(api) {
    api.check(api.ctx_get_current, &previous_);
    changed_ = previous_ != context;
    if (changed_) api.check(api.ctx_set_current, context);
  }
  ~CurrentContext() {
    if (changed_) api_.ctx_set_current.call(previous_);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  const Api& api_;
  CUcontext previous_ = nullptr;
  bool changed_;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver(const Api& api, CUdevice device)
      : api_(api), device_(device), properties_(read_properties(api, device)) {}

  const DeviceProperties& properties() const override { return properties_; }

  DeviceAddress allocate(std::uint64_t size) override {
    CUdeviceptr address = 0;
    call(api_.mem_alloc, &address, size);
    return address;
  }

  void free(DeviceAddress address) noexcept override { dispose(api_.mem_free, address); }

  std::uint64_t available_memory() override {
    std::size_t available = 0;
    std::size_t total = 0;
    call(api_.mem_get_info, &available, &total);
    return available;
  }

  void* allocate_pinned(std::uint64_t size) override {
    void* memory = nullptr;
    call(api_.mem_host_alloc, &memory, size, CU_MEMHOSTALLOC_PORTABLE);
    return memory;
  }

  void free_pinned(void* memory) noexcept override { dispose(api_.mem_free_host, memory); }

  bool pin(void* memory, std::uint64_t size) override {
    return attempt(api_.mem_host_register, memory, size, CU_MEMHOSTREGISTER_PORTABLE) ==
           CUDA_SUCCESS;
  }

  void unpin(void* memory) noexcept override { dispose(api_.mem_host_unregister, memory); }

  bool is_pinned(const void* memory, std::uint64_t size) override {
    unsigned type = 0;
    CUdeviceptr on_device = 0;
    CUdeviceptr start = 0;
    std::size_t length = 0;
    std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                     CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, names.size()> values{&type, &on_device, &start, &length};
    const auto address = reinterpret_cast<CUdeviceptr>(memory);
    const CUresult result =
        attempt(api_.pointer_get_attributes, names.size(), names.data(), values.data(), address);
    // Registered memory may have another address on the device, and its range is given there.
    const auto within = [&](CUdeviceptr at) { return at >= start && at + size <= start + length; };
    return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_HOST &&
           (within(address) || within(on_device));
  }

  StreamHandle create_stream() override {
    CUstream stream = nullptr;
    call(api_.stream_create, &stream, CU_STREAM_NON_BLOCKING);
    return reinterpret_cast<StreamHandle>(stream);
  }

  void destroy_stream(StreamHandle stream) noexcept override {
    dispose(api_.stream_destroy, native(stream));
  }

  void copy(StreamHandle stream, CopyDirection direction, std::uint64_t destination,
            std::uint64_t source, std::uint64_t size) override {
    switch (direction) {
      case CopyDirection::to_device:
        return call(api_.memcpy_h_to_d, destination, as_pointer(source), size, native(stream));
      case CopyDirection::to_host:
        return call(api_.memcpy_d_to_h, as_pointer(destination), source, size, native(stream));
      case CopyDirection::within_device:
        return call(api_.memcpy_d_to_d, destination, source, size, native(stream));
    }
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
    call(api_.memcpy_2d, &copy, native(stream));
  }

  bool is_peer(const Driver& other) const override {
    return other.properties().target.family == TargetFamily::nvptx;
  }

  void copy_from_peer(StreamHandle stream, DeviceAddress destination, Driver& peer,
                      DeviceAddress source, std::uint64_t size) override {
    CUcontext theirs = static_cast<CudaDriver&>(peer).context();
    // Where this is refused, the driver copies through the host by itself.
    if (first_copy_from(theirs)) attempt(api_.ctx_enable_peer_access, theirs, 0U);
    call(api_.memcpy_peer, destination, context(), source, theirs, size, native(stream));
  }

  void set(StreamHandle stream, DeviceAddress destination, std::uint32_t value,
           std::uint32_t element_size, std::uint64_t count) override {
    if (element_size == 1) return call(api_.memset_8, destination, value, count, native(stream));
    if (element_size == 2) return call(api_.memset_16, destination, value, count, native(stream));
    call(api_.memset_32, destination, value, count, native(stream));
  }

  void launch(StreamHandle stream, const GridLaunch& grid) override {
    std::size_t size = grid.parameters.size();
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER,
                               const_cast<std::byte*>(grid.parameters.data()),
                               CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    call(api_.launch_kernel, native(grid.function), grid.groups[0], grid.groups[1], grid.groups[2],
         grid.local_size[0], grid.local_size[1], grid.local_size[2], grid.dynamic_local_size,
         native(stream), nullptr, extra.data());
  }

  FenceHandle create_fence(bool timed) override {
    CUevent event = nullptr;
    call(api_.event_create, &event,
         CU_EVENT_BLOCKING_SYNC | (timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING));
    return reinterpret_cast<FenceHandle>(event);
  }

  void destroy_fence(FenceHandle fence) noexcept override {
    dispose(api_.event_destroy, native(fence));
  }

  void record(StreamHandle stream, FenceHandle fence) override {
    call(api_.event_record, native(fence), native(stream));
  }

  void wait(StreamHandle stream, FenceHandle fence) override {
    call(api_.stream_wait_event, native(stream), native(fence), 0U);
  }

  bool reached(FenceHandle fence) override {
    const CUresult result = attempt(api_.event_query, native(fence));
    if (result == CUDA_ERROR_NOT_READY) return false;
    if (result != CUDA_SUCCESS) api_.raise(api_.event_query.symbol, result);
    return true;
  }

  void sleep_until(FenceHandle fence) override { call(api_.event_synchronize, native(fence)); }

  float elapsed_milliseconds(FenceHandle from, FenceHandle to) override {
    float milliseconds = 0;
    call(api_.event_elapsed_time, &milliseconds, native(from), native(to));
    return milliseconds;
  }

  ModuleHandle load(const Executable& executable, std::string& log) override;

  void unload(ModuleHandle module) noexcept override {
    dispose(api_.module_unload, native(module));
  }

  Function find_function(ModuleHandle module, const KernelInfo& kernel) override;

 private:
  /// The device's primary context, which CUDA code in the same process shares.
  CUcontext context() {
    CUcontext context = context_.load(std::memory_order_acquire);
    if (!context) [[unlikely]] {
      // Threads that race here retain the same context, and it is never released.
      api_.check(api_.primary_ctx_retain, &context, device_);
      context_.store(context, std::memory_order_release);
    }
    return context;
  }

  template <class Pointer, class... Args>
  CUresult attempt(const Entry<Pointer>& entry, Args... arguments) {
    const CurrentContext current(api_, context());
    return entry.call(arguments...);
  }

  template <class Pointer, class... Args>
  void call(const Entry<Pointer>& entry, Args... arguments) {
    const CurrentContext current(api_, context());
    api_.check(entry, arguments...);
  }

  template <class Pointer, class Resource>
  void dispose(const Entry<Pointer>& entry, Resource resource) noexcept {
    try {
      call(entry, resource);
    } catch (...) {
      report_exception("releasing a CUDA resource");
    }
  }

  bool first_copy_from(CUcontext peer) {
    const std::lock_guard lock(peers_mutex_);
    return peers_.insert(peer).second;
  }

  const Api& api_;
  const CUdevice device_;
  const DeviceProperties properties_;
  std::atomic<CUcontext> context_ = nullptr;
  std::mutex peers_mutex_;
  std::set<CUcontext> peers_;
};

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
  const CUresult result = attempt(api_.module_load_data, &module, executable.code.c_str(),
                                  names.size(), names.data(), values.data());
  log.append(report, 0, report.find('\0'));
  if (result == CUDA_SUCCESS) return reinterpret_cast<ModuleHandle>(module);
  log.append(errors, 0, errors.find('\0'));
  fail(CL_BUILD_PROGRAM_FAILURE, "the CUDA driver rejected the program: {}", api_.name_of(result));
}

Function CudaDriver::find_function(ModuleHandle module, const KernelInfo& kernel) {
  CUfunction function = nullptr;
  call(api_.module_get_function, &function, native(module), kernel.symbol.c_str());
  const auto attribute = [&](CUfunction_attribute name) {
    int value = 0;
    call(api_.func_get_attribute, &value, name, function);
    return static_cast<std::uint32_t>(value);
  };

  // More than 48 KiB needs this opt-in. It costs nothing in launches that use less.
  call(api_.func_set_attribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
       properties_.local_memory_size - attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
  return {reinterpret_cast<FunctionHandle>(function),
          {.max_group_size = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
           .private_memory_size = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)}};
}

}  // namespace
}  // namespace clutch::cuda

namespace clutch {

Drivers find_cuda_devices() {
  static const cuda::Api& api = *new cuda::Api;
  int count = 0;
  api.check(api.device_get_count, &count);
  Drivers drivers;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      CUdevice device = 0;
      api.check(api.device_get, &device, ordinal);
      drivers.push_back(std::make_unique<cuda::CudaDriver>(api, device));
    } catch (const Error& error) {
      log(LogLevel::info, "CUDA device {} is left out: {}", ordinal, error.what());
    }
  }
  return drivers;
}

}  // namespace clutch
