#pragma once

#include <cstddef>

#include "standin/core/streams.h"

namespace clutch::standin {

/// Bytes that an operation will touch.
struct Reached {
  std::byte* bytes;
  /// The device that holds them, or Place::host.
  int owner;
  bool pageable = false;
};

/// Checks that the bytes lie in one live allocation of the place's owner, or else are pageable host
/// memory throughout, and counts the stream's next operation as a use.
Reached reach(const LateStream& stream, const Place& place, std::size_t size);

/// The same for a kernel's pointer, which may also lead to pinned memory or to an enabled peer.
std::byte* reach_from_kernel(const LateStream& stream, Address address);

}  // namespace clutch::standin
