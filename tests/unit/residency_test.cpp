#include "mem/residency.h"

#include "mem/host_hazards.h"
#include "support/catch.h"

namespace clutch::test {
namespace {

struct Mover : Object {
  Mover() : Object(ObjectKind::event) {}
};

/// Makes a mover for each move, and notes what it is told.
struct Notes final : Residency::Planner {
  void follow(Object& earlier) override { followed.push_back(&earlier); }
  Object& add_move(Coherence::Move move, std::span<Object* const> /*suppliers*/,
                   std::span<Object* const> earlier) override {
    moved.push_back(move.range);
    overwritten.assign(earlier.begin(), earlier.end());
    return *movers.emplace_back(make_ref<Mover>());
  }

  std::vector<Object*> followed;
  std::vector<ByteRange> moved;
  std::vector<Object*> overwritten;
  std::vector<Ref<Mover>> movers;
};

TEST_CASE("Bytes on their way are followed, not moved again, and are missing if their move fails") {
  // Residency only compares locations.
  const auto device = reinterpret_cast<Location>(std::uintptr_t{64});
  Residency residency(std::array{on_host, device});
  const auto plan = [&](ByteRange range) {
    Notes notes;
    residency.plan(device, range, true, notes);
    return notes;
  };
  residency.written(on_host, {0, 100});
  const Notes whole = plan({0, 100});
  REQUIRE(whole.moved == std::vector<ByteRange>{{0, 100}});
  Object* const first = whole.movers[0].get();

  residency.written(on_host, {40, 60});
  const Notes middle = plan({30, 70});
  REQUIRE(middle.moved == std::vector<ByteRange>{{40, 60}});
  CHECK(middle.overwritten == std::vector{first});
  Object* const second = middle.movers[0].get();
  CHECK(plan({0, 100}).followed == std::vector{first, second, first});
  CHECK(plan({45, 50}).followed == std::vector{second});

  residency.end_move(*first, device, {0, 100}, true);
  CHECK(plan({0, 100}).followed == std::vector{second});
  residency.end_move(*second, device, {40, 60}, false);
  const Notes again = plan({0, 100});
  CHECK(again.followed.empty());
  CHECK(again.moved == std::vector<ByteRange>{{40, 60}});
}

TEST_CASE("Host memory is a hazard for just as long as a write to it is pending") {
  using Writer = HostHazards::Writer;
  HostHazards hazards;
  const HostHazards::Write streamed(hazards, Writer::stream, {1000, 9000});
  {
    const HostHazards::Write delivered(hazards, Writer::host, {100, 200});
    CHECK(!hazards.stream_may_use({199, 300}));
    CHECK(!hazards.host_may_read({0, 101}));
    CHECK(hazards.host_may_read({200, 1000}));
  }
  CHECK(hazards.host_may_read({100, 200}));
  CHECK(hazards.stream_may_use({8000, 8001}));
  CHECK(!hazards.host_may_read({8000, 8001}));
}

}  // namespace
}  // namespace clutch::test
