#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/align.h"
#include "base/error.h"
#include "base/host.h"
#include "base/readable.h"
#include "device/backends.h"
#include "device/cpu/grid.h"
#include "device/cpu/host.h"
#include "device/cpu/module.h"
#include "device/cpu/stream.h"

namespace clutch::cpu {
namespace {

/// What a FenceHandle points at: the mark that was last recorded.
class LatestMark {
 public:
  Ref<Mark> get() const {
    const std::lock_guard lock(mutex_);
    return mark_;
  }
  void set(Ref<Mark> mark) {
    const std::lock_guard lock(mutex_);
    mark_ = std::move(mark);
  }

 private:
  mutable std::mutex mutex_;
  Ref<Mark> mark_;
};

Ref<Stream>& unwrap(StreamHandle stream) { return *reinterpret_cast<Ref<Stream>*>(stream); }
LatestMark& unwrap(FenceHandle fence) { return *reinterpret_cast<LatestMark*>(fence); }

template <class T = void>
T* pointer(std::uint64_t address) {
  return reinterpret_cast<T*>(address);
}

/// The address that calloc returned, which is stored just before the aligned memory.
void*& heap_block_of(void* memory) { return static_cast<void**>(memory)[-1]; }

/// The memory is cleared, because the heap reuses what any code in the process has freed. calloc
/// does not touch new pages, which are zero already.
void* allocate_aligned(std::uint64_t size, std::uint64_t alignment) {
  void* block = std::calloc(divide_up(size, alignment) + 1, alignment);
  require(block != nullptr, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host has no room for {} bytes",
          size);
  void* memory = pointer(align_up(reinterpret_cast<std::uint64_t>(block) + 1, alignment));
  heap_block_of(memory) = block;
  return memory;
}

/// A device whose memory is its own part of the heap, and whose streams are threads.
class CpuDriver final : public Driver {
 public:
  CpuDriver(int ordinal, DeviceProperties properties)
      : ordinal_(ordinal), properties_(std::move(properties)) {}

  const DeviceProperties& properties() const override { return properties_; }

  DeviceAddress allocate(std::uint64_t size) override {
    void* memory = allocate_aligned(size, device_alignment);
    allocated_ += malloc_usable_size(heap_block_of(memory));
    return reinterpret_cast<DeviceAddress>(memory);
  }
  void free(DeviceAddress address) noexcept override {
    void* block = heap_block_of(pointer(address));
    allocated_ -= malloc_usable_size(block);
    std::free(block);
  }
  std::uint64_t available_memory() override {
    const std::uint64_t total = properties_.memory_size;
    return std::min(total - std::min(total, allocated_.load()), available_ram());
  }

  void* allocate_pinned(std::uint64_t size) override { return allocate_aligned(size, page_size()); }
  void free_pinned(void* memory) noexcept override { std::free(heap_block_of(memory)); }
  bool pin(void*, std::uint64_t) override { return false; }
  void unpin(void*) noexcept override {}
  bool is_pinned(const void*, std::uint64_t) override { return false; }

  DeviceAddress allocate_managed(std::uint64_t size) override { return allocate(size); }
  void prefetch(StreamHandle, DeviceAddress, std::uint64_t, bool) override {}
  void advise(DeviceAddress, std::uint64_t, Advice) override {}

  int ordinal() const override { return ordinal_; }
  void run_as_current(const std::function<void()>& code) override { code(); }
  bool can_use_memory(DeviceAddress address, std::uint64_t size) override {
    return host_can_read(address, size);
  }
  bool can_use_stream(StreamHandle) override { return false; }

  StreamHandle create_stream() override {
    return reinterpret_cast<StreamHandle>(new Ref<Stream>(make_ref<Stream>()));
  }
  void destroy_stream(StreamHandle stream) noexcept override { delete &unwrap(stream); }

  void copy(StreamHandle stream, CopyDirection, std::uint64_t destination, std::uint64_t source,
            std::uint64_t size) override {
    unwrap(stream)->post([=] { std::memmove(pointer(destination), pointer(source), size); });
  }
  void copy_rows(StreamHandle stream, CopyDirection, PitchedAddress destination,
                 PitchedAddress source, std::uint64_t width, std::uint64_t rows) override {
    unwrap(stream)->post([=] {
      for (std::uint64_t row = 0; row < rows; ++row) {
        std::memmove(pointer(destination.address + row * destination.pitch),
                     pointer(source.address + row * source.pitch), width);
      }
    });
  }
  bool is_peer(const Driver& other) const override { return !other.properties().is_gpu(); }
  void copy_from_peer(StreamHandle stream, DeviceAddress destination, Driver&, DeviceAddress source,
                      std::uint64_t size) override {
    copy(stream, CopyDirection::within_device, destination, source, size);
  }
  void set(StreamHandle stream, DeviceAddress destination, std::uint32_t value,
           std::uint32_t element_size, std::uint64_t count) override {
    unwrap(stream)->post([=] {
      if (element_size == 1) std::fill_n(pointer<std::uint8_t>(destination), count, value);
      if (element_size == 2) std::fill_n(pointer<std::uint16_t>(destination), count, value);
      if (element_size == 4) std::fill_n(pointer<std::uint32_t>(destination), count, value);
    });
  }
  void launch(StreamHandle stream, const GridLaunch& launch) override {
    unwrap(stream)->post([grid = Grid(launch)] { grid.run(); });
  }

  FenceHandle create_fence(bool) override { return reinterpret_cast<FenceHandle>(new LatestMark); }
  void destroy_fence(FenceHandle fence) noexcept override { delete &unwrap(fence); }
  void record(StreamHandle stream, FenceHandle fence) override {
    unwrap(fence).set(unwrap(stream)->mark());
  }
  void wait(StreamHandle stream, FenceHandle fence) override {
    unwrap(stream)->wait_for(unwrap(fence).get());
  }
  bool reached(FenceHandle fence) override { return unwrap(fence).get()->reached(); }
  void sleep_until(FenceHandle fence) override { unwrap(fence).get()->wait(); }
  float elapsed_milliseconds(FenceHandle from, FenceHandle to) override {
    const auto nanoseconds =
        static_cast<std::int64_t>(unwrap(to).get()->time() - unwrap(from).get()->time());
    return static_cast<float>(static_cast<double>(nanoseconds) / 1e6);
  }

  ModuleHandle load(const Executable& executable, std::string&) override {
    return load_module(executable.code);
  }
  void unload(ModuleHandle module) noexcept override { unload_module(module); }
  Function find_function(ModuleHandle module, const KernelInfo& kernel) override {
    FunctionHandle handle = find_kernel(module, kernel.symbol);
    require(handle != nullptr, CL_INVALID_KERNEL_NAME, "the native code lacks {}", kernel.symbol);
    return {handle, {.max_group_size = properties_.max_group_size}};
  }

 private:
  const int ordinal_;
  const DeviceProperties properties_;
  std::atomic<std::uint64_t> allocated_ = 0;
};

}  // namespace
}  // namespace clutch::cpu

namespace clutch {

Drivers make_cpu_devices(unsigned count) {
  Drivers drivers;
  for (unsigned index = 0; index < count; ++index) {
    drivers.push_back(std::make_unique<cpu::CpuDriver>(static_cast<int>(index),
                                                       cpu::describe_device(index, count)));
  }
  return drivers;
}

}  // namespace clutch
