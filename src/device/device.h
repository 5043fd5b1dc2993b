#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

#include "base/object.h"
#include "device/clock.h"
#include "device/driver.h"
#include "device/fence.h"
#include "device/idle_work.h"
#include "device/lease.h"
#include "device/memory_account.h"
#include "device/memory_budget.h"
#include "device/module_cache.h"
#include "device/stream.h"

namespace clutch {

/// A GPU or CPU device, with the state that all its contexts share. The platform owns it for the
/// life of the process. Any thread may use it.
///
/// A GPU's streams, fences, code and driver context are given back one second after its last
/// DeviceLease ends. The delay helps a program that creates contexts one after another.
class Device : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::device;

  explicit Device(std::unique_ptr<Driver> driver);

  Driver& driver() const { return *driver_; }
  const DeviceProperties& properties() const { return properties_; }

  /// The memory that the device reports and may use, after CLUTCH_MEMORY_LIMIT.
  std::uint64_t memory_size() const { return budget_.limit(); }
  /// The largest buffer that is allowed.
  std::uint64_t max_allocation() const { return max_allocation_; }
  /// Like max_allocation(), for reporting to the application. The first call lowers the limit to
  /// what the device's other users have left free, and the limit then stays fixed.
  std::uint64_t report_max_allocation();

  /// Returns a lease for a new context. If other code has reset the device, the device first starts
  /// afresh.
  DeviceLease lease_anew();
  /// Whether the device accepts this process. One in exclusive mode may not.
  bool is_available();

  /// Frees all the memory that the device's pools can spare, and finishes all postponed frees.
  /// Returns false, and does nothing, if the calling thread is itself in the middle of freeing.
  bool make_room() noexcept;
  /// Registers the function that empties the device's pools, which belong to the layer above.
  void set_pool_emptier(void (*emptier)(const Device&) noexcept) { pool_emptier_ = emptier; }

  MemoryBudget& budget() { return budget_; }
  MemoryAccount& account(MemoryKind memory) {
    return accounts_[static_cast<std::size_t>(accounted_as(memory))];
  }
  FencePool& fences() { return fences_; }
  StreamPool& streams() { return streams_; }
  DeviceClock& clock() { return clock_; }
  IdleWork& idle_work() { return idle_work_; }
  ModuleCache& modules() { return modules_; }

 private:
  friend class DeviceLease;

  void add_lease() noexcept;
  void drop_lease() noexcept;
  void close_when_unused();
  void close(std::unique_lock<std::mutex>& lock) noexcept;

  std::unique_ptr<Driver> driver_;
  const DeviceProperties& properties_;
  MemoryBudget budget_;
  std::array<MemoryAccount, accounted_kinds.size()> accounts_;
  FencePool fences_;
  StreamPool streams_;
  DeviceClock clock_;
  IdleWork idle_work_{streams_};
  ModuleCache modules_{*this};
  std::atomic<void (*)(const Device&) noexcept> pool_emptier_ = nullptr;
  std::atomic<std::uint64_t> max_allocation_;
  std::once_flag max_allocation_fixed_;
  /// The driver's count of resets when the device last started afresh.
  std::atomic<std::uint32_t> generation_ = 0;

  /// Guards the fields below.
  std::mutex leases_mutex_;
  std::condition_variable closed_;
  std::uint64_t leases_ = 0;
  std::chrono::steady_clock::time_point unused_since_;
  bool has_closing_thread_ = false;
  bool is_closing_ = false;
};

}  // namespace clutch
