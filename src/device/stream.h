#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "device/driver.h"

namespace clutch {

/// A device's idle streams. Any thread may use it.
class StreamPool {
 public:
  struct GiveBack {
    /// Null for a stream of the application's.
    StreamPool* pool;
    void operator()(StreamHandle stream) const noexcept;
  };
  /// Its holder lets it go only when it is idle.
  using Stream = std::unique_ptr<OpaqueStream, GiveBack>;

  explicit StreamPool(Driver& driver) : driver_(driver) {}

  Stream take();

 private:
  Driver& driver_;
  std::mutex mutex_;
  std::vector<StreamHandle> idle_;
};

using Stream = StreamPool::Stream;

}  // namespace clutch
