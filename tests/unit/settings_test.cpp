#include "base/settings.h"

#include "support/catch.h"

namespace clutch {
namespace {

TEST_CASE("Sizes are read as people type them") {
  CHECK(parse_size("4G").value_or(0) == 4ULL << 30);
  CHECK(parse_size("1.5GiB").value_or(0) == 3ULL << 29);
  CHECK(parse_size(" 512 mb\r").value_or(0) == 512ULL << 20);
  CHECK(parse_size("4096").value_or(0) == 4096);
  for (const char* nonsense : {"", "G", "-1G", "0", "4X", "4GG", "1,5G", "nan", "1e30"}) {
    CAPTURE(nonsense);
    CHECK_FALSE(parse_size(nonsense).has_value());
  }
}

}  // namespace
}  // namespace clutch
