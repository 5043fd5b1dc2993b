#pragma once

#include <span>
#include <vector>

#include "device/device.h"
#include "mem/range_set.h"

namespace clutch {

/// Where a copy of a buffer's bytes is: on a device or, if null, on the host.
using Location = Device*;
constexpr Location on_host = nullptr;

/// Which bytes of each copy of a buffer are valid, once the commands issued so far have ended.
/// Bytes that were never written are valid nowhere, and are never moved.
///
/// A Residency owns it, and uses it under its lock.
class Coherence {
 public:
  struct Move {
    Location source;
    ByteRange range;
  };

  /// `locations` is in the order in which to prefer them as sources.
  explicit Coherence(std::span<const Location> locations);

  const RangeSet& valid_at(Location location) const { return copies_[index_of(location)].valid; }

  /// What must be brought to `location` before `range` can be read there.
  std::vector<Move> plan(Location location, ByteRange range) const;
  /// Where `range` can be read with no move: `preferred`, unless only another copy will do.
  Location source_for(ByteRange range, Location preferred) const;

  /// The range was copied to `location`, or such a copy failed.
  void arrived(Location location, ByteRange range);
  void lost(Location location, ByteRange range);
  /// The range was changed at `location`, so the other copies of it are stale.
  void written(Location location, ByteRange range);

 private:
  struct Copy {
    Location location;
    RangeSet valid;
  };

  std::size_t index_of(Location location) const;

  std::vector<Copy> copies_;
};

}  // namespace clutch
