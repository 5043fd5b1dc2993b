#pragma once

#include <cstddef>

#include "mem/range_set.h"

namespace clutch {

/// The host memory that issued commands have yet to write. A command may be issued while those
/// before it still run, so it must not touch that memory out of the stream's order. The sets may
/// hold too much, which only sends a command the slower way.
class HostWrites {
 public:
  /// `deferred` says that the host writes it, when the command concludes, rather than a stream.
  void begin(ByteRange range, bool deferred) {
    Pending& pending = deferred ? deferred_ : streamed_;
    pending.bytes.add(range);
    ++pending.commands;
  }

  void end(bool deferred) {
    Pending& pending = deferred ? deferred_ : streamed_;
    if (--pending.commands == 0) pending.bytes.clear();
  }

  bool stream_may_use(ByteRange range) const { return !deferred_.bytes.overlaps(range); }
  bool host_may_read(ByteRange range) const {
    return stream_may_use(range) && !streamed_.bytes.overlaps(range);
  }

 private:
  struct Pending {
    RangeSet bytes;
    std::size_t commands = 0;
  };

  Pending streamed_;
  Pending deferred_;
};

}  // namespace clutch
