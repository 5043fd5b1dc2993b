#include "base/bulk_copy.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/catch.h"

namespace clutch {
namespace {

TEST_CASE("A copy past the cache moves its bytes and no others, at any alignment") {
  const std::size_t size = GENERATE(0, 63, 4095, 4096, 4159, 100'001);
  std::vector<std::uint8_t> source(size + 3);
  for (std::size_t index = 0; index < source.size(); ++index) source[index] = 1 + index % 251;
  for (std::size_t offset = 0; offset <= 64; ++offset) {
    std::vector<std::uint8_t> copy(size + 200);
    std::vector<std::uint8_t> expected = copy;
    std::copy_n(source.data() + 3, size, expected.data() + offset);
    copy_past_cache(copy.data() + offset, source.data() + 3, size);
    CAPTURE(size, offset);
    REQUIRE((copy == expected));
  }
}

}  // namespace
}  // namespace clutch
