#pragma once

#include <span>
#include <vector>

#include "device/device.h"
#include "mem/range_set.h"

namespace clutch {

/// Where a copy of a buffer's bytes is: on a device or, if null, on the host.
using Location = Device*;
constexpr Location on_host = nullptr;

/// Tracks which bytes of each copy of a buffer will be valid once the commands issued so far have
/// ended. Bytes that were never written are valid nowhere, and are never moved.
///
/// A Residency owns the Coherence, and uses it under the Residency's lock.
class Coherence {
 public:
  struct Move {
    Location source;
    ByteRange range;
  };

  /// `locations` lists the copies, with the preferred sources of moves first.
  explicit Coherence(std::span<const Location> locations);

  const RangeSet& valid_at(Location location) const { return copies_[index_of(location)].valid; }

  /// Returns the moves that are needed before `range` can be read at `location`.
  std::vector<Move> plan(Location location, ByteRange range) const;
  /// Returns where to read `range`: at `preferred`, unless only another copy has all of it.
  Location source_for(ByteRange range, Location preferred) const;

  /// These record that the range was copied to `location`, or that such a copy failed.
  void arrived(Location location, ByteRange range);
  void lost(Location location, ByteRange range);
  /// Records that the range was changed at `location`, which makes its other copies stale.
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
