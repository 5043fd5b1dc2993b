#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/fork_barrier.h"
#include "base/log.h"
#include "base/reserve.h"
#include "device/backends.h"
#include "device/gpu_calls.h"
#include "device/gpu_graph.h"
#include "device/vendor_api.h"

namespace clutch {

/// Implements the operations whose calls have the same shape in CUDA and HIP. A back end derives
/// from this class, and adds the rest.
///
/// `Api` is a VendorApi that gives its entries the names used here, and names its handle types and
/// flags. `Context` is one device's driver context. Its enter() makes it current for a scope. Its
/// add_stream(), remove_stream() and check_stream() prevent the use of streams that a reset has
/// destroyed.
template <class Api, class Context>
class GpuDriver : public Driver {
 public:
  const DeviceProperties& properties() const final { return properties_; }

  DeviceAddress allocate(std::uint64_t size) final {
    typename Api::Address address{};
    calls_.call_once(api_.mem_alloc, &address, size);
    return std::bit_cast<DeviceAddress>(address);
  }

  void free(DeviceAddress address) noexcept final { dispose(api_.mem_free, native(address)); }

  std::uint64_t available_memory() final {
    std::size_t available = 0;
    std::size_t total = 0;
    calls_.call_once(api_.mem_get_info, &available, &total);
    return available;
  }

  void* allocate_pinned(std::uint64_t size) final {
    void* memory = nullptr;
    calls_.call_once(api_.mem_host_alloc, &memory, size, Api::host_alloc_portable);
    return memory;
  }

  void free_pinned(void* memory) noexcept final { dispose(api_.mem_free_host, memory); }

  bool pin(void* memory, std::uint64_t size) override {
    return attempt(api_.mem_host_register, memory, size, Api::host_register_portable) ==
           Api::success;
  }

  void unpin(void* memory) noexcept final { dispose(api_.mem_host_unregister, memory); }

  DeviceAddress allocate_managed(std::uint64_t size) final {
    typename Api::Address address{};
    calls_.call_once(api_.mem_alloc_managed, &address, size, Api::attach_global);
    return std::bit_cast<DeviceAddress>(address);
  }

  void prefetch(StreamHandle stream, DeviceAddress address, std::uint64_t size,
                bool to_host) final {
    call(api_.mem_prefetch, native(address), size, to_host ? Api::host_ordinal : ordinal_,
         native(stream));
  }

  void advise(DeviceAddress address, std::uint64_t size, Advice advice) final {
    // In the order of Advice.
    constexpr std::array names{Api::set_read_mostly, Api::unset_read_mostly,
                               Api::set_preferred_location, Api::set_preferred_location,
                               Api::unset_preferred_location};
    call(api_.mem_advise, native(address), size, names.at(static_cast<std::size_t>(advice)),
         advice == Advice::prefer_host ? Api::host_ordinal : ordinal_);
  }

  int ordinal() const final { return ordinal_; }

  void run_as_current(const std::function<void()>& code) override {
    const auto current = context_.enter();
    code();
  }

  StreamHandle create_stream() final { return create_stream_at(0); }

  int priority_level(StreamPriority priority) final {
    if (priority == StreamPriority::usual) return 0;
    int least = 0;
    int greatest = 0;
    call(api_.get_priority_range, &least, &greatest);
    return priority == StreamPriority::high ? greatest : least;
  }

  StreamHandle create_stream_at(int level) final {
    typename Api::Stream stream = nullptr;
    // If the new stream has the handle of one that a reset destroyed, leave it unused and create
    // another. That keeps the stale handle from ever naming a stream in use.
    const MustNotFail must_not_fail;
    do {
      if (level == 0) {
        call(api_.stream_create, &stream, Api::stream_non_blocking);
      } else {
        call(api_.stream_create_at, &stream, Api::stream_non_blocking, level);
      }
    } while (!context_.add_stream(stream));
    return reinterpret_cast<StreamHandle>(stream);
  }

  void destroy_stream(StreamHandle stream) noexcept final {
    if (!context_.remove_stream(stream)) return;
    dispose(api_.stream_destroy, reinterpret_cast<typename Api::Stream>(stream));
  }

  bool is_running(StreamHandle stream) override {
    return calls_.attempt_once(api_.stream_query, native(stream)) == Api::not_ready;
  }

  void finish(StreamHandle stream) final {
    call_for_fence(api_.stream_synchronize, native(stream));
  }

  void copy(StreamHandle stream, CopyDirection direction, std::uint64_t destination,
            std::uint64_t source, std::uint64_t size) final {
    const auto on = native(stream);
    switch (direction) {
      case CopyDirection::to_device:
        return call(api_.memcpy_h_to_d, native(destination), as_pointer(source), size, on);
      case CopyDirection::to_host:
        return call(api_.memcpy_d_to_h, as_pointer(destination), native(source), size, on);
      case CopyDirection::within_device:
        return call(api_.memcpy_d_to_d, native(destination), native(source), size, on);
    }
  }

  bool is_peer(const Driver& other) const final {
    return other.properties().target.family == properties_.target.family;
  }

  void set(StreamHandle stream, DeviceAddress destination, std::uint32_t value,
           std::uint32_t element_size, std::uint64_t count) final {
    const auto to = native(destination);
    if (element_size == 1) return call(api_.memset_8, to, value, count, native(stream));
    if (element_size == 2) return call(api_.memset_16, to, value, count, native(stream));
    call(api_.memset_32, to, value, count, native(stream));
  }

  void launch(StreamHandle stream, const GridLaunch& grid) override {
    ParameterBlock<Api> block(grid);
    call(api_.launch_kernel, reinterpret_cast<typename Api::Function>(grid.function),
         grid.groups[0], grid.groups[1], grid.groups[2], grid.local_size[0], grid.local_size[1],
         grid.local_size[2], grid.dynamic_local_size, native(stream), nullptr, block.extra.data());
  }

  std::unique_ptr<LaunchGraph> make_graph(std::span<const GridLaunch> launches) final {
    const auto suits = [&](const GridLaunch& grid) { return suits_graphs(grid.function); };
    if (!std::ranges::all_of(launches, suits)) return nullptr;
    auto graph = std::make_unique<GpuGraph<Api, Context>>(calls_);
    graph->build(launches);
    return graph;
  }

  FenceHandle create_fence(bool timed) final {
    typename Api::Event event = nullptr;
    call_for_fence(api_.event_create, &event,
                   Api::event_flags | (timed ? 0U : Api::event_disable_timing));
    return reinterpret_cast<FenceHandle>(event);
  }

  void destroy_fence(FenceHandle fence) noexcept final {
    dispose(api_.event_destroy, native(fence));
  }

  void record(StreamHandle stream, FenceHandle fence) final {
    call_for_fence(api_.event_record, native(fence), native(stream));
  }

  void wait(StreamHandle stream, FenceHandle fence) final {
    call_for_fence(api_.stream_wait_event, native(stream), native(fence), 0U);
  }

  bool reached(FenceHandle fence) final {
    const int result = attempt(api_.event_query, native(fence));
    if (result == Api::not_ready) return false;
    if (result != Api::success) raise_when_idle(api_.event_query.symbol, result);
    return true;
  }

  float elapsed_milliseconds(FenceHandle from, FenceHandle to) final {
    float milliseconds = 0;
    call(api_.event_elapsed_time, &milliseconds, native(from), native(to));
    return milliseconds;
  }

  void unload(ModuleHandle module) noexcept final { dispose(api_.module_unload, native(module)); }

  Function find_function(ModuleHandle module, const KernelInfo& kernel) override {
    typename Api::Function function = nullptr;
    call(api_.module_get_function, &function, native(module), kernel.symbol.c_str());
    return {reinterpret_cast<FunctionHandle>(function),
            {.max_group_size = attribute_of(function, Api::function_max_threads),
             .private_memory_size = attribute_of(function, Api::function_private_size),
             .registers = attribute_of(function, Api::function_registers)}};
  }

 protected:
  GpuDriver(const Api& api, int device, DeviceProperties properties)
      : api_(api),
        context_(api, device, *this),
        calls_(api, context_, *this),
        ordinal_(device),
        properties_(std::move(properties)) {}

  static auto native(DeviceAddress address) {
    return std::bit_cast<typename Api::Address>(address);
  }
  auto native(StreamHandle stream) {
    context_.check_stream(stream);
    return reinterpret_cast<typename Api::Stream>(stream);
  }
  static auto native(FenceHandle fence) { return reinterpret_cast<typename Api::Event>(fence); }
  static auto native(ModuleHandle module) { return reinterpret_cast<typename Api::Module>(module); }
  static void* as_pointer(std::uint64_t value) { return reinterpret_cast<void*>(value); }

  template <class Pointer, class... Args>
  int attempt(const Entry<Pointer>& entry, Args... arguments) {
    return calls_.attempt(entry, arguments...);
  }

  template <class Pointer, class... Args>
  void call(const Entry<Pointer>& entry, Args... arguments) {
    calls_.call(entry, arguments...);
  }

  template <class Pointer, class... Args>
  void call_for_fence(const Entry<Pointer>& entry, Args... arguments) {
    const int result = attempt(entry, arguments...);
    if (result != Api::success) raise_when_idle(entry.symbol, result);
  }

  /// Waits for the whole device, and then throws. When a fence fails, only that wait makes it safe
  /// to release what the streams were using.
  [[noreturn]] void raise_when_idle(const char* symbol, int result) {
    attempt(api_.device_synchronize);
    api_.raise(symbol, result);
  }

  template <class Attribute>
  std::uint32_t attribute_of(typename Api::Function function, Attribute name) {
    int value = 0;
    call(api_.func_get_attribute, &value, name, function);
    return static_cast<std::uint32_t>(value);
  }

  const Api& api_;
  Context context_;
  const GpuCalls<Api, Context> calls_;

 private:
  template <class Pointer, class Resource>
  void dispose(const Entry<Pointer>& entry, Resource resource) noexcept {
    calls_.dispose(entry, resource);
  }

  const int ordinal_;
  const DeviceProperties properties_;
};

/// Makes a `Backend(api, device)` for each of the library's devices, and leaves out any that fails.
template <class Backend, class Api>
Drivers make_gpu_drivers(const Api& api) {
  respect_fork_barriers();
  int count = 0;
  api.check(api.device_get_count, &count);
  Drivers drivers;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      int device = 0;
      api.check(api.device_get, &device, ordinal);
      drivers.push_back(std::make_unique<Backend>(api, device));
    } catch (const Error& error) {
      log(LogLevel::info, "GPU {} is left out: {}", ordinal, error.what());
    }
  }
  return drivers;
}

}  // namespace clutch
