#include "mem/residency.h"

#include <iterator>

namespace clutch {

void Residency::plan(Location location, ByteRange range, bool reads, Planner& planner) {
  if (has_one_copy_) return;
  const Lock lock(mutex_);
  for (Mover* earlier : movers_to(location, range)) planner.follow(*earlier);
  if (!reads) return;
  for (const Coherence::Move& move : coherence_.plan(location, range)) {
    Mover& mover =
        planner.add_move(move, movers_to(move.source, move.range), movers_to(location, move.range));
    add_arrival(location, move.range, mover);
    coherence_.arrived(location, move.range);
  }
}

std::vector<Residency::Mover*> Residency::movers_to(Location location, ByteRange range) const {
  std::vector<Mover*> movers;
  const auto found = arrivals_.find(location);
  if (found == arrivals_.end()) return movers;
  const Arrivals& arrivals = found->second;
  for (auto next = arrivals.upper_bound(range.begin);
       next != arrivals.end() && next->second.begin < range.end; ++next) {
    movers.push_back(next->second.mover.get());
  }
  return movers;
}

/// Records a new move. It follows the earlier moves that it overlaps, so it replaces them in the
/// overlap.
void Residency::add_arrival(Location location, ByteRange range, Mover& mover) {
  Arrivals& arrivals = arrivals_[location];
  auto next = arrivals.upper_bound(range.begin);
  while (next != arrivals.end() && next->second.begin < range.end) {
    if (next->second.begin < range.begin) arrivals.emplace_hint(next, range.begin, next->second);
    if (next->first > range.end) {
      next->second.begin = range.end;
      break;
    }
    next = arrivals.erase(next);
  }
  arrivals.emplace_hint(next, range.end, Arrival{range.begin, mover});
}

void Residency::end_move(const Mover& mover, Location location, ByteRange range, bool arrived) {
  const Lock lock(mutex_);
  Arrivals& arrivals = arrivals_[location];
  for (auto next = arrivals.upper_bound(range.begin);
       next != arrivals.end() && next->second.begin < range.end;) {
    next = next->second.mover.get() == &mover ? arrivals.erase(next) : std::next(next);
  }
  if (!arrived) coherence_.lost(location, range);
}

void Residency::written(Location location, ByteRange range) {
  write_count_.store(write_count() + 1, std::memory_order_relaxed);
  if (has_one_copy_) return;
  const Lock lock(mutex_);
  coherence_.written(location, range);
}

Location Residency::source_for(ByteRange range, Location preferred) const {
  if (has_one_copy_) return preferred;
  const Lock lock(mutex_);
  return coherence_.source_for(range, preferred);
}

bool Residency::is_only_on_host(ByteRange range, Device& device) const {
  const Lock lock(mutex_);
  return coherence_.valid_at(on_host).contains(range) &&
         !coherence_.valid_at(&device).overlaps(range) && movers_to(on_host, range).empty();
}

void Residency::begin_volume_write(StreamHandle stream) {
  const Lock lock(mutex_);
  volume_writers_.insert(stream);
  ++volume_writes_;
}

void Residency::end_volume_write(StreamHandle stream) {
  const Lock lock(mutex_);
  volume_writers_.extract(stream);
}

Residency::Version Residency::version_on(StreamHandle stream) const {
  const Lock lock(mutex_);
  return {volume_writes_, volume_writers_.count(stream) == volume_writers_.size()};
}

void Residency::spoil(const Causes& causes) {
  const Lock lock(mutex_);
  spoiled_by_.add(causes);
}

Causes Residency::spoiled_by() const {
  const Lock lock(mutex_);
  return spoiled_by_;
}

}  // namespace clutch
