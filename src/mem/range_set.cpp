#include "mem/range_set.h"

#include <algorithm>

namespace clutch {

void RangeSet::add(ByteRange range) {
  if (range.size() == 0 || contains(range)) return;
  const auto first = ends_.lower_bound(range.begin);
  auto last = first;
  for (; last != ends_.end() && last->second <= range.end; ++last) {
    range = {std::min(range.begin, last->second), std::max(range.end, last->first)};
  }
  if (first == last) {
    ends_.emplace_hint(last, range.end, range.begin);
    return;
  }
  // Reusing a node means that nothing can fail once the set has changed.
  ends_.erase(std::next(first), last);
  auto node = ends_.extract(first);
  node.key() = range.end;
  node.mapped() = range.begin;
  ends_.insert(std::move(node));
}

void RangeSet::remove(ByteRange range) {
  if (range.size() == 0) return;
  auto part = ends_.upper_bound(range.begin);
  while (part != ends_.end() && part->second < range.end) {
    if (part->second < range.begin) ends_.emplace_hint(part, range.begin, part->second);
    if (part->first > range.end) {
      part->second = range.end;
      return;
    }
    part = ends_.erase(part);
  }
}

bool RangeSet::contains(ByteRange range) const {
  const auto part = ends_.upper_bound(range.begin);
  return part != ends_.end() && ByteRange{part->second, part->first}.contains(range);
}

bool RangeSet::overlaps(ByteRange range) const {
  const auto part = ends_.upper_bound(range.begin);
  return part != ends_.end() && part->second < range.end;
}

std::vector<ByteRange> RangeSet::within(ByteRange range) const {
  std::vector<ByteRange> parts;
  for (auto part = ends_.upper_bound(range.begin); part != ends_.end() && part->second < range.end;
       ++part) {
    parts.push_back({std::max(part->second, range.begin), std::min(part->first, range.end)});
  }
  return parts;
}

std::vector<ByteRange> RangeSet::gaps(ByteRange range) const {
  std::vector<ByteRange> missing;
  for (const ByteRange part : within(range)) {
    if (part.begin > range.begin) missing.push_back({range.begin, part.begin});
    range.begin = part.end;
  }
  if (range.size() > 0) missing.push_back(range);
  return missing;
}

}  // namespace clutch
