#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <utility>

#include "base/mutex.h"
#include "mem/byte_range.h"

namespace clutch {

/// Tracks the host memory that a context's issued commands have yet to write. A command may be
/// issued while earlier ones are still running, so it must not touch that memory out of the
/// stream's order. Any thread may use this, and its lock is a leaf.
class HostHazards {
  /// The end of each range, by its beginning.
  using Ranges = std::multimap<std::uint64_t, std::uint64_t>;

 public:
  enum class Writer : std::uint8_t {
    stream,
    /// The host writes the memory when it finishes the command, after the stream's work.
    host,
  };

  /// Registers a write as pending for this object's lifetime.
  class Write {
   public:
    Write(HostHazards& hazards, Writer writer, ByteRange range);
    Write(Write&& other) noexcept
        : hazards_(std::exchange(other.hazards_, nullptr)),
          writer_(other.writer_),
          entry_(other.entry_) {}
    ~Write();

   private:
    HostHazards* hazards_;
    const Writer writer_;
    Ranges::iterator entry_;
  };

  bool stream_may_use(ByteRange range) const { return !is_pending(Writer::host, range); }
  bool host_may_read(ByteRange range) const {
    return stream_may_use(range) && !is_pending(Writer::stream, range);
  }

 private:
  struct Pending {
    Ranges ranges;
    /// No range is longer than this, which bounds the search for ranges that begin earlier.
    std::uint64_t longest = 0;
  };

  bool is_pending(Writer writer, ByteRange range) const;
  Pending& pending(Writer writer) const CLUTCH_REQUIRES(mutex_) {
    return pending_[static_cast<std::size_t>(writer)];
  }

  mutable Mutex mutex_;
  mutable std::array<Pending, 2> pending_ CLUTCH_GUARDED_BY(mutex_);
  /// The number of pending writes. While it is zero, a query takes no lock.
  std::atomic<std::uint64_t> count_ = 0;
};

}  // namespace clutch
