#pragma once

#include <cstdint>

#include "device/device.h"
#include "mem/box.h"
#include "mem/coherence.h"

namespace clutch {

/// One end of a transfer. Its layout starts at an address.
struct Place {
  Location location;
  Layout layout;
  /// The kind of the memory, if it is on a device.
  MemoryKind kind = MemoryKind::device;
};

/// Whether a copy on the host leaves its bytes in the cache, or writes them straight to memory.
enum class Stores { cached, past_cache };

/// A copy of a box of bytes between two places that do not overlap.
struct Transfer {
  static Transfer linear(Place destination, Place source, std::uint64_t size) {
    return {destination, source, {size}};
  }

  /// Returns a transfer of the same bytes in the fewest dimensions.
  Transfer simplified() const;
  /// The device that does the work: the destination, unless that is the host.
  Device* device() const { return destination.location ? destination.location : source.location; }
  /// The host memory that the transfer touches. Exactly one end must be on the host.
  ByteRange host_span() const {
    return (destination.location ? source : destination).layout.span(extent);
  }
  /// Whether device()'s streams can reach host_span(). Clutch never pins the application's memory
  /// to make that so: a registration would break CUDA's own calls on the memory, and undoing one
  /// waits for the whole device.
  bool streams_reach_host() const;

  /// Gives the work to a stream of device(), which must be able to reach both ends.
  void issue(StreamHandle stream) const;
  /// Adds the transfer to its devices' memory accounts. An end on the host counts as `host`'s
  /// pinned memory.
  void count(Device& host) const;
  /// Both ends must be on the host.
  void copy_on_host(Stores stores = Stores::cached) const;

  Place destination;
  Place source;
  Extent extent;
};

/// Returns a place on the host for a box with no gaps between its rows.
inline Place packed_on_host(std::uint64_t address, Extent extent) {
  return {on_host, {address, extent.width, extent.width * extent.rows}};
}

}  // namespace clutch
