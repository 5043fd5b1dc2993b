#include <mutex>
#include <set>

#include "base/fork_barrier.h"
#include "device/gpu_driver.h"
#include "device/hip/hip_api.h"
#include "device/hip/hip_properties.h"
#include "device/hip/shutdown.h"

namespace clutch::hip {
namespace {

/// Makes a device the thread's current one for a scope, and then restores the caller's device.
class CurrentDevice {
 public:
  CurrentDevice(const Api& api, int device) : api_(api), device_(device) {
    api.check(api.get_device, &previous_);
    if (previous_ != device) api.check(api.set_device, device);
  }
  ~CurrentDevice() {
    if (previous_ != device_) api_.set_device.call(previous_);
  }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  ForkBarrier barrier_;
  BeforeShutdown before_shutdown_;
  const Api& api_;
  int device_;
  int previous_ = 0;
};

/// HIP keeps one context for each device, and names it by the device's number.
class DeviceContext {
 public:
  DeviceContext(const Api& api, int device, Driver& /*driver*/) : api_(api), device_(device) {}

  CurrentDevice enter() const { return {api_, device_}; }
  int device() const { return device_; }

  /// HIP cannot say whether a device has been reset, so every stream counts as alive.
  static bool add_stream(void* /*stream*/) { return true; }
  static bool remove_stream(void* /*stream*/) noexcept { return true; }
  static void check_stream(void* /*stream*/) {}

 private:
  const Api& api_;
  int device_;
};

int copy_kind(CopyDirection direction) {
  if (direction == CopyDirection::within_device) return Api::device_to_device;
  return direction == CopyDirection::to_device ? Api::host_to_device : Api::device_to_host;
}

class HipDriver final : public GpuDriver<Api, DeviceContext> {
 public:
  HipDriver(const Api& api, int device) : GpuDriver(api, device, read_properties(api, device)) {}

  /// Before version 7, HIP registers a range twice without complaint, and the first unregistering
  /// takes it from both owners.
  bool pin(void* memory, std::uint64_t size) override {
    return !known_range(memory, 0) && !known_range(memory, size - 1) &&
           GpuDriver::pin(memory, size);
  }

  /// HIP makes its context when it starts, so asking for the free memory uses up none.
  std::optional<std::uint64_t> expected_memory() override {
    if (properties().integrated) return std::nullopt;
    return available_memory();
  }

  void sleep_until(FenceHandle fence) override {
    call_for_fence(api_.event_synchronize, native(fence));
  }

  bool is_pinned(const void* memory, std::uint64_t size) override {
    const void* range = known_range(memory, 0);
    return range && (size == 0 || range == known_range(memory, size - 1));
  }

  bool can_use_memory(DeviceAddress address, std::uint64_t size) override {
    return is_pinned(as_pointer(address), size);
  }

  bool can_use_stream(StreamHandle stream) override {
    // hipStreamPerThread names a different stream on each of Clutch's threads.
    if (stream == as_pointer(Api::stream_per_thread)) return false;
    unsigned flags = 0;
    return !stream || attempt(api_.stream_get_flags, native(stream), &flags) == Api::success;
  }

  void copy_rows(StreamHandle stream, CopyDirection direction, PitchedAddress destination,
                 PitchedAddress source, std::uint64_t width, std::uint64_t rows) override {
    call(api_.memcpy_2d, native(destination.address), destination.pitch, native(source.address),
         source.pitch, width, rows, copy_kind(direction), native(stream));
  }

  void copy_from_peer(StreamHandle stream, DeviceAddress destination, Driver& peer,
                      DeviceAddress source, std::uint64_t size) override {
    const int ours = context_.device();
    const int theirs = static_cast<HipDriver&>(peer).context_.device();
    if (first_copy_from(peer)) {
      // Without direct access, HIP copies through the host by itself.
      int direct = 0;
      call(api_.device_can_access_peer, &direct, ours, theirs);
      if (direct) attempt(api_.device_enable_peer_access, theirs, 0U);
    }
    call(api_.memcpy_peer, native(destination), ours, native(source), theirs, size, native(stream));
  }

  ModuleHandle load(const Executable& executable, std::string&) override {
    Api::Module module = nullptr;
    const int result = attempt(api_.module_load_data, &module, executable.code.data());
    require(result == Api::success, Api::code_of_load(result),
            "HIP rejected the code object for {}: {}", executable.target.processor,
            api_.name_of(result));
    return reinterpret_cast<ModuleHandle>(module);
  }

 private:
  /// Returns true only for the first copy from each peer. The caller then asks for direct access.
  bool first_copy_from(const Driver& peer) {
    const std::lock_guard lock(peers_mutex_);
    return peers_.insert(&peer).second;
  }

  /// The start of the allocation or registration that holds a byte, or null.
  ///
  /// HIP's other pointer attributes are unusable. HIP gives a range's size in only 32 bits. When
  /// asked for the memory type of an unknown pointer, HIP 5.7 takes the pointer for an array's
  /// handle and dereferences it.
  const void* known_range(const void* memory, std::uint64_t offset) {
    int name = Api::pointer_range_start;
    void* start = nullptr;
    void* value = &start;
    attempt(api_.pointer_get_attributes, 1U, &name, &value,
            as_pointer(reinterpret_cast<std::uint64_t>(memory) + offset));
    return start;
  }

  std::mutex peers_mutex_;
  std::set<const Driver*> peers_;
};

}  // namespace
}  // namespace clutch::hip

namespace clutch {

Drivers find_hip_devices() {
  static const hip::Api& api = *new hip::Api;
  Drivers drivers = make_gpu_drivers<hip::HipDriver>(api);
  hip::BeforeShutdown::watch_for_exit();
  return drivers;
}

}  // namespace clutch
