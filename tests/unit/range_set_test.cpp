#include "mem/range_set.h"

#include <algorithm>
#include <random>

#include "support/catch.h"

namespace clutch {
namespace {

/// The runs of `value` within a range of flags.
std::vector<ByteRange> runs(const std::vector<bool>& flags, ByteRange range, bool value) {
  std::vector<ByteRange> found;
  for (std::uint64_t at = range.begin; at < range.end; ++at) {
    if (flags[at] != value) continue;
    if (found.empty() || found.back().end != at) found.push_back({at, at});
    ++found.back().end;
  }
  return found;
}

TEST_CASE("A range set agrees with an array of flags") {
  constexpr std::uint64_t size = 48;
  std::mt19937 random(1);
  const auto any_range = [&] {
    const std::uint64_t begin = random() % size;
    return ByteRange{begin, std::min(size, begin + 1 + random() % 12)};
  };
  RangeSet set;
  std::vector<bool> flags(size);
  for (int step = 0; step < 2000; ++step) {
    const ByteRange changed = any_range();
    const bool add = random() % 2 == 0;
    add ? set.add(changed) : set.remove(changed);
    for (std::uint64_t at = changed.begin; at < changed.end; ++at) flags[at] = add;

    const ByteRange asked = any_range();
    REQUIRE((set.within(asked) == runs(flags, asked, true)));
    REQUIRE((set.gaps(asked) == runs(flags, asked, false)));
    REQUIRE(set.contains(asked) == runs(flags, asked, false).empty());
    REQUIRE(set.overlaps(asked) == !runs(flags, asked, true).empty());
  }
}

}  // namespace
}  // namespace clutch
