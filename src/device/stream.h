#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "device/driver.h"
#include "device/fence.h"

namespace clutch {

/// All the streams that Clutch has made on one device. Any thread may use it.
class StreamPool {
 public:
  struct GiveBack {
    /// Null for a stream of the application's.
    StreamPool* pool;
    int level = 0;
    void operator()(StreamHandle stream) const noexcept;
  };
  /// A borrowed stream. Give it back only when it is idle.
  using Stream = std::unique_ptr<OpaqueStream, GiveBack>;

  StreamPool(Driver& driver, FencePool& fences) : driver_(driver), fences_(fences) {}

  /// `level` is a Driver::priority_level().
  Stream take(int level = 0);
  /// Call this before the application's code gets the stream. That code may capture a graph on the
  /// stream, which any query would spoil. So is_idle() and wait_for_work_in_flight() skip the
  /// stream until it is given back.
  void note_shared(StreamHandle stream);

  /// Whether the streams in use finish all their work within `moment_nanoseconds`. This queries the
  /// driver, and knows nothing of the application's own streams. The CPU device always counts as
  /// idle, because its calls never wait for kernels.
  bool is_idle(std::uint64_t moment_nanoseconds = usual_moment) noexcept;
  /// Waits for what the streams in use have been given so far, without holding up other threads.
  void wait_for_work_in_flight() noexcept;

  /// Destroys every stream. None may be in use, unless the driver has been reset.
  void clear() noexcept;

 private:
  /// Work that ends within this many nanoseconds delays nobody. It also covers a stream whose last
  /// fence was just waited for.
  static constexpr std::uint64_t usual_moment = 200'000;

  /// The last owner destroys the stream, so a thread can query a stream while another gives it
  /// back.
  using Owner = std::shared_ptr<OpaqueStream>;

  Owner create(int level);
  std::vector<Owner> create_spares(int level);
  std::vector<Owner> streams_in_use();
  bool is_running(StreamHandle stream);

  Driver& driver_;
  FencePool& fences_;
  std::mutex mutex_;
  /// The idle streams, by priority level. A level is listed from its first use, which is when its
  /// spare streams are created.
  std::map<int, std::vector<Owner>> idle_;
  std::vector<Owner> in_use_;
  std::set<StreamHandle> shared_;
};

using Stream = StreamPool::Stream;

}  // namespace clutch
