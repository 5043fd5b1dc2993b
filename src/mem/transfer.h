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
  /// Of memory on a device.
  MemoryKind kind = MemoryKind::device;
};

/// Where a copy on the host leaves its bytes.
enum class Stores { cached, past_cache };

/// A copy of a box of bytes between two places that do not overlap.
struct Transfer {
  static Transfer linear(Place destination, Place source, std::uint64_t size) {
    return {destination, source, {size}};
  }

  /// The same bytes in the fewest dimensions.
  Transfer simplified() const;
  /// The device that does the work: the destination, unless that is the host.
  Device* device() const { return destination.location ? destination.location : source.location; }
  /// The host memory that it touches, where exactly one end is on the host.
  ByteRange host_span() const {
    return (destination.location ? source : destination).layout.span(extent);
  }
  /// Whether device()'s streams can reach that memory. Clutch never pins the application's memory:
  /// a registration would break CUDA's own calls on it, and undoing one waits for the whole device.
  bool streams_reach_host() const;

  /// Gives the work to a stream of device(), which must be able to reach both ends.
  void issue(StreamHandle stream) const;
  /// Enters it in the accounts of its devices. The host's end goes to `host`.
  void count(Device& host) const;
  /// Both ends must be on the host.
  void copy_on_host(Stores stores = Stores::cached) const;

  Place destination;
  Place source;
  Extent extent;
};

/// A box with no gaps.
inline Place packed_on_host(std::uint64_t address, Extent extent) {
  return {on_host, {address, extent.width, extent.width * extent.rows}};
}

}  // namespace clutch
