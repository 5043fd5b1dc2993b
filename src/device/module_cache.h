#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "device/driver.h"

namespace clutch {

class Device;

/// An Executable's code on one device. After the last owner lets it go, the code is unloaded once
/// the device is idle. Any thread may use it.
class DeviceModule {
 public:
  DeviceModule(Device& device, std::shared_ptr<const Executable> executable);
  ~DeviceModule();
  DeviceModule(const DeviceModule&) = delete;
  DeviceModule& operator=(const DeviceModule&) = delete;

  /// The first call for a kernel may load its code, which waits for the device's running kernels.
  Function function(const KernelInfo& kernel);
  /// False once the driver's context has been destroyed, and the code with it.
  bool is_valid() const { return is_valid_.load(std::memory_order_relaxed); }

 private:
  friend class ModuleCache;

  /// The caller of these three holds `mutex_`.
  void load(std::string& log);
  void load_when_idle(std::string& log);
  Function find(const KernelInfo& kernel);
  /// Takes one step of loading ahead. Returns whether there may be more to do.
  bool load_next_function();
  void invalidate() noexcept;

  Device& device_;
  const std::shared_ptr<const Executable> executable_;
  std::atomic<bool> is_valid_ = true;
  /// Held during loads, so a load delays only the threads that need this module.
  std::mutex mutex_;
  /// Null while the load is postponed.
  ModuleHandle handle_ = nullptr;
  /// The functions found so far, by symbol.
  std::map<std::string, Function> functions_;
  std::size_t next_to_load_ = 0;
};

/// The code that a device's programs are using. Each device has one cache, and any thread may call
/// it.
///
/// A GPU driver loads code only when no kernel is running, and stops all launches until then. So
/// programs with the same code share one module, a build on a busy device only checks its code, and
/// each module's functions are loaded ahead while the device is idle.
class ModuleCache {
 public:
  explicit ModuleCache(Device& device) : device_(device) {}

  /// Appends what the driver says to `log`. Throws CL_BUILD_PROGRAM_FAILURE if it rejects the code.
  std::shared_ptr<DeviceModule> open(const std::shared_ptr<const Executable>& executable,
                                     std::string& log);
  /// Unloads and invalidates every module. None may be in use, unless the driver has been reset.
  void clear() noexcept;

 private:
  friend class DeviceModule;

  struct Entry {
    std::weak_ptr<DeviceModule> module;
    DeviceModule* address;
  };

  std::shared_ptr<DeviceModule> find_same(const Executable& executable);
  void forget(const DeviceModule& module) noexcept;

  Device& device_;
  std::mutex mutex_;
  /// The modules, by the size of their code. A module's destructor removes it.
  std::multimap<std::size_t, Entry> modules_;
};

}  // namespace clutch
