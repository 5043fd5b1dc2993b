#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "base/object.h"
#include "mem/coherence.h"
#include "mem/failure.h"

namespace clutch {

/// The state of one storage that all queues must agree on: which bytes are valid where, which are
/// still being moved, and whether a failure has spoiled them. The storage owns its Residency, and
/// any thread may use it. Its lock comes after a queue's. With only one copy there is nothing to
/// plan, and planning takes no lock.
class Residency {
 public:
  /// The event of a move: the command that brings bytes from one copy to another.
  using Mover = Object;

  /// Creates the moves that plan() finds necessary. It is called under the Residency's lock.
  class Planner {
   public:
    /// Orders the command that is being planned after an earlier move.
    virtual void follow(Mover& earlier) = 0;
    /// Creates a move. It must follow `suppliers`, the moves that bring its source bytes, and
    /// `earlier`, the moves whose bytes it overwrites.
    virtual Mover& add_move(Coherence::Move move, std::span<Mover* const> suppliers,
                            std::span<Mover* const> earlier) = 0;

   protected:
    ~Planner() = default;
  };

  explicit Residency(std::span<const Location> locations)
      : has_one_copy_(locations.size() == 1), coherence_(locations) {}

  bool has_one_copy() const { return has_one_copy_; }

  /// Plans the moves that a command needs to use `range` at `location`. Bytes count as valid as
  /// soon as their move is planned, so any command that uses them must follow that move, even on
  /// another queue.
  void plan(Location location, ByteRange range, bool reads, Planner& planner);
  /// Records the end of a move that plan() made. `arrived` is false if the move failed.
  void end_move(const Mover& mover, Location location, ByteRange range, bool arrived);
  /// Records that the range was changed at `location`, which makes its other copies stale.
  void written(Location location, ByteRange range);
  /// Counts the calls of written(), though calls that race may count as one. Most kernels' writes
  /// are not counted.
  std::uint64_t write_count() const { return write_count_.load(std::memory_order_relaxed); }

  /// Returns where to read `range`: at `preferred`, unless only another copy has all of it.
  Location source_for(ByteRange range, Location preferred) const;
  /// Whether the host has all of the range in place, and the device has none of it.
  bool is_only_on_host(ByteRange range, Device& device) const;

  /// Call these before and after a command that changes a 3D image, whose texture holds a copy. The
  /// stream is null for work on the host.
  void begin_volume_write(StreamHandle stream);
  void end_volume_write(StreamHandle stream);
  struct Version {
    /// Counts the commands that have changed a 3D image, or are about to.
    std::uint64_t writes;
    /// Whether work that is put on the stream now will run after all those commands.
    bool is_ordered;
  };
  Version version_on(StreamHandle stream) const;

  /// Records that a command that should have written the storage has failed, or has read stale
  /// bytes.
  void spoil(const Causes& causes);
  Causes spoiled_by() const;

 private:
  struct Arrival {
    std::uint64_t begin;
    Ref<Mover> mover;
  };
  /// For one location, the newest unfinished move of each byte range, by the range's end.
  using Arrivals = std::map<std::uint64_t, Arrival>;

  std::vector<Mover*> movers_to(Location location, ByteRange range) const CLUTCH_REQUIRES(mutex_);
  void add_arrival(Location location, ByteRange range, Mover& mover) CLUTCH_REQUIRES(mutex_);

  const bool has_one_copy_;
  std::atomic<std::uint64_t> write_count_ = 0;
  mutable Mutex mutex_;
  Coherence coherence_ CLUTCH_GUARDED_BY(mutex_);
  std::map<Location, Arrivals> arrivals_ CLUTCH_GUARDED_BY(mutex_);
  std::uint64_t volume_writes_ CLUTCH_GUARDED_BY(mutex_) = 0;
  std::multiset<StreamHandle> volume_writers_ CLUTCH_GUARDED_BY(mutex_);
  Causes spoiled_by_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
