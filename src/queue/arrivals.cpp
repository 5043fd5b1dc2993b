#include "queue/arrivals.h"

#include <algorithm>

namespace clutch {

void Arrivals::add(const Access& destination, Event& move) {
  arrivals_.emplace(&destination.buffer->storage(),
                    Arrival{destination.location, destination.range, &move});
}

void Arrivals::remove(const Access& destination, const Event& move) {
  const auto [first, last] = arrivals_.equal_range(&destination.buffer->storage());
  const auto entry = std::find_if(first, last, [&](auto& it) { return it.second.move == &move; });
  if (entry != last) arrivals_.erase(entry);
}

std::vector<Event*> Arrivals::to(const Storage& storage, Location location, ByteRange range) const {
  std::vector<Event*> moves;
  for (auto [entry, last] = arrivals_.equal_range(&storage); entry != last; ++entry) {
    const Arrival& arrival = entry->second;
    if (arrival.location == location && arrival.range.overlaps(range))
      moves.push_back(arrival.move);
  }
  return moves;
}

}  // namespace clutch
