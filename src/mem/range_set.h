#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "mem/byte_range.h"

namespace clutch {

/// A set of bytes, kept as the fewest ranges.
class RangeSet {
 public:
  void add(ByteRange range);
  void remove(ByteRange range);
  void clear() { ends_.clear(); }

  bool contains(ByteRange range) const;
  bool overlaps(ByteRange range) const;
  /// The parts of `range` that are in the set, in order.
  std::vector<ByteRange> within(ByteRange range) const;
  /// The parts of `range` that are not in the set, in order.
  std::vector<ByteRange> gaps(ByteRange range) const;

 private:
  /// Maps each range's end to its beginning, so that upper_bound finds the first range that reaches
  /// past a byte.
  std::map<std::uint64_t, std::uint64_t> ends_;
};

}  // namespace clutch
