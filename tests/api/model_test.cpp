#include "support/model.h"

namespace clutch::test {
namespace {

void run_model(const Fixture& fixture, std::uint64_t seed, int operations) {
  Model model(fixture, seed);
  for (int operation = 0; operation < operations; ++operation) {
    CAPTURE(seed, operation);
    REQUIRE_NOTHROW(model.step());
  }
  REQUIRE_NOTHROW(model.check_all());
  CHECK(model.bytes_compared() > static_cast<std::size_t>(operations));
}

TEST_CASE_METHOD(Fixture, "Random commands leave the bytes that plain arrays predict") {
  run_model(*this, 1, 3000);
}

TEST_CASE_METHOD(Fixture, "So do 100,000 random commands", "[.][model]") {
  run_model(*this, 2, 100'000);
}

}  // namespace
}  // namespace clutch::test
