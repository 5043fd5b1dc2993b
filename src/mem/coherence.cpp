#include "mem/coherence.h"

#include <algorithm>

namespace clutch {

Coherence::Coherence(std::span<const Location> locations) {
  copies_.reserve(locations.size());
  for (Location location : locations) copies_.push_back({location, {}});
}

std::size_t Coherence::index_of(Location location) const {
  return std::ranges::find(copies_, location, &Copy::location) - copies_.begin();
}

std::vector<Coherence::Move> Coherence::plan(Location location, ByteRange range) const {
  const RangeSet& valid = copies_[index_of(location)].valid;
  std::vector<Move> moves;
  if (valid.contains(range)) return moves;

  std::vector<ByteRange> missing = valid.gaps(range);
  for (const Copy& source : copies_) {
    std::vector<ByteRange> still_missing;
    for (const ByteRange gap : missing) {
      for (const ByteRange part : source.valid.within(gap))
        moves.push_back({source.location, part});
      std::ranges::copy(source.valid.gaps(gap), std::back_inserter(still_missing));
    }
    missing = std::move(still_missing);
  }
  return moves;
}

Location Coherence::source_for(ByteRange range, Location preferred) const {
  if (valid_at(preferred).contains(range)) return preferred;
  const auto whole =
      std::ranges::find_if(copies_, [&](const Copy& copy) { return copy.valid.contains(range); });
  return whole == copies_.end() ? preferred : whole->location;
}

void Coherence::arrived(Location location, ByteRange range) {
  copies_[index_of(location)].valid.add(range);
}

void Coherence::lost(Location location, ByteRange range) {
  copies_[index_of(location)].valid.remove(range);
}

void Coherence::written(Location location, ByteRange range) {
  arrived(location, range);
  for (Copy& copy : copies_) {
    if (copy.location != location) copy.valid.remove(range);
  }
}

}  // namespace clutch
