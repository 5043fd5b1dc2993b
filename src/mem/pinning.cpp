#include "mem/pinning.h"

#include <unistd.h>

#include <map>
#include <mutex>

#include "base/align.h"
#include "base/log.h"

namespace clutch {
namespace {

/// Below this, copying through pinned memory is quicker than registering.
constexpr std::uint64_t smallest_worth_pinning = mebibyte;

struct Registration {
  ByteRange range;
  Driver* driver;
  std::weak_ptr<const PinnedRange> pin;
};

struct Registry {
  /// A registration that overlaps `range`, or null.
  const Registration* find(ByteRange range) const {
    const auto next = by_end.upper_bound(range.begin);
    return next != by_end.end() && next->second.range.overlaps(range) ? &next->second : nullptr;
  }

  std::mutex mutex;
  std::map<std::uint64_t, Registration> by_end;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

ByteRange pages_of(ByteRange range) {
  static const std::uint64_t page = sysconf(_SC_PAGESIZE);
  return {align_down(range.begin, page), align_up(range.end, page)};
}

/// Null if the registration does not serve, or is being undone.
Pin share(const Registration& registration, const Driver& driver, ByteRange range) {
  const bool serves = registration.range.contains(range) && driver.is_peer(*registration.driver);
  return serves ? registration.pin.lock() : nullptr;
}

}  // namespace

class PinnedRange {
 public:
  PinnedRange() = default;
  PinnedRange(const PinnedRange&) = delete;
  PinnedRange& operator=(const PinnedRange&) = delete;

  ~PinnedRange() {
    if (!driver) return;
    const std::lock_guard lock(registry().mutex);
    driver->unpin(host_pointer(range.begin));
    registry().by_end.erase(range.end);
  }

  /// Null until the driver has pinned it.
  Driver* driver = nullptr;
  ByteRange range;
};

Pin try_to_pin(Device& device, ByteRange range) {
  if (device.properties().streams_reach_pageable) return nullptr;
  Driver& driver = device.driver();
  const std::lock_guard lock(registry().mutex);
  // A page is pinned once. A buffer that shares only some of its pages is staged.
  if (const Registration* other = registry().find(pages_of(range)))
    return share(*other, driver, range);
  if (range.size() < smallest_worth_pinning) return nullptr;
  if (driver.is_pinned(host_pointer(range.begin), range.size())) return nullptr;

  const auto pin = std::make_shared<PinnedRange>();
  std::map<std::uint64_t, Registration> entry{{range.end, {range, &driver, pin}}};
  if (!driver.pin(host_pointer(range.begin), range.size())) {
    log(LogLevel::debug, "{} bytes at {:#x} could not be pinned", range.size(), range.begin);
    return nullptr;
  }
  pin->driver = &driver;
  pin->range = range;
  registry().by_end.merge(entry);
  return pin;
}

std::optional<Pin> reach(Device& device, ByteRange range) {
  if (device.properties().streams_reach_pageable) return Pin();
  const std::lock_guard lock(registry().mutex);
  // The driver may call all of a registration's pages pinned, but a neighbour there holds no pin.
  const Registration* registration = registry().find(range);
  if (!registration) registration = registry().find(pages_of(range));
  if (registration) {
    if (Pin pin = share(*registration, device.driver(), range)) return pin;
  } else if (device.driver().is_pinned(host_pointer(range.begin), range.size())) {
    return Pin();
  }
  return std::nullopt;
}

}  // namespace clutch
