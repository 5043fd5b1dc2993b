#pragma once

#include <unordered_map>
#include <vector>

#include "queue/event.h"

namespace clutch {

/// The moves that have not ended. Coherence counts their bytes as valid already, so whatever uses
/// those bytes must follow them, even on another queue. The scheduler uses it under its lock.
class Arrivals {
 public:
  /// `destination` is the move's own access.
  void add(const Access& destination, Event& move);
  void remove(const Access& destination, const Event& move);

  /// The moves that bring any of these bytes.
  std::vector<Event*> to(const Storage& storage, Location location, ByteRange range) const;

 private:
  struct Arrival {
    Location location;
    ByteRange range;
    Event* move;
  };

  std::unordered_multimap<const Storage*, Arrival> arrivals_;
};

}  // namespace clutch
