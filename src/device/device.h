#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "base/object.h"
#include "device/clock.h"
#include "device/driver.h"
#include "device/fence.h"
#include "device/memory_account.h"
#include "device/memory_budget.h"
#include "device/stream.h"

namespace clutch {

/// A GPU or CPU device, and what every context shares of it. The platform owns it for the life of
/// the process. Any thread may use it.
class Device : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::device;

  explicit Device(std::unique_ptr<Driver> driver);

  Driver& driver() const { return *driver_; }
  const DeviceProperties& properties() const { return properties_; }

  /// The memory that it reports and may use, after CLUTCH_MEMORY_LIMIT.
  std::uint64_t memory_size() const { return budget_.limit(); }
  /// The largest buffer.
  std::uint64_t max_allocation() const;

  MemoryBudget& budget() { return budget_; }
  MemoryAccount& account(MemoryKind memory) { return accounts_[static_cast<std::size_t>(memory)]; }
  FencePool& fences() { return fences_; }
  StreamPool& streams() { return streams_; }
  DeviceClock& clock() { return clock_; }

 private:
  std::unique_ptr<Driver> driver_;
  const DeviceProperties& properties_;
  MemoryBudget budget_;
  std::array<MemoryAccount, memory_kinds.size()> accounts_;
  FencePool fences_;
  StreamPool streams_;
  DeviceClock clock_;
};

}  // namespace clutch
