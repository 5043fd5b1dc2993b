#include "base/threads.h"

#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <future>
#include <latch>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/side_by_side.h"
#include "support/catch.h"

namespace clutch {
namespace {

/// Whether a job that is posted now runs soon.
bool drains(JobQueue& queue) {
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> future = done->get_future();
  queue.post([done] { done->set_value(); });
  return future.wait_for(std::chrono::seconds(20)) == std::future_status::ready;
}

TEST_CASE("A queue's jobs run in order, even after one throws or ends its thread") {
  JobQueue queue(1);
  std::vector<int> order;
  for (int index = 0; index < 5000; ++index) {
    queue.post([&order, index] {
      order.push_back(index);
      if (index % 1000 == 1) throw std::runtime_error("a job fails");
      if (index % 1000 < 4) pthread_exit(nullptr);
    });
  }
  REQUIRE(drains(queue));
  std::vector<int> expected(5000);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(order == expected);
}

TEST_CASE("A thread that a job has ended is given no other") {
  thread_local bool has_exited = false;
  JobQueue queue(1);
  int reuses = 0;
  for (int round = 0; round < 20; ++round) {
    queue.post([&] {
      reuses += std::exchange(has_exited, true) ? 1 : 0;
      pthread_exit(nullptr);
    });
    REQUIRE(drains(queue));
  }
  CHECK(reuses == 0);
}

TEST_CASE("A job's destructor may post to its own queue") {
  JobQueue queue(1);
  std::atomic<int> runs = 0;
  std::shared_ptr<void> last_words(nullptr, [&](void*) { queue.post([&] { ++runs; }); });
  queue.post([held = std::move(last_words)] {});
  REQUIRE(drains(queue));
  REQUIRE(drains(queue));
  CHECK(runs == 1);
}

TEST_CASE("A queue runs as many jobs at once as it may, and no more") {
  struct Shared {
    std::latch together{3};
    std::latch ended{60};
    std::atomic<int> running = 0;
    std::atomic<bool> exceeded = false;
  };
  const auto shared = std::make_shared<Shared>();
  JobQueue queue(3);
  for (int index = 0; index < 60; ++index) {
    queue.post([shared, index] {
      if (++shared->running > 3) shared->exceeded = true;
      if (index < 3) shared->together.arrive_and_wait();
      --shared->running;
      shared->ended.count_down();
    });
  }
  shared->ended.wait();
  CHECK_FALSE(shared->exceeded);
}

TEST_CASE("A job does not inherit the rounding mode that another left") {
  for (int round = 0; round < 50; ++round) {
    const auto mode = std::make_shared<std::promise<int>>();
    std::future<int> seen = mode->get_future();
    run_in_background([mode] {
      const int found = std::fegetround();
      std::fesetround(FE_UPWARD);
      mode->set_value(found);
    });
    REQUIRE(seen.get() == FE_TONEAREST);
  }
}

TEST_CASE("Each share runs once, and a failure reaches the caller") {
  for (int round = 0; round < 50; ++round) {
    std::vector<int> runs(4);
    run_side_by_side(4, [&](unsigned share) { ++runs[share]; });
    REQUIRE(runs == std::vector(4, 1));
  }
  const auto fail_once = [](unsigned share) {
    if (share == 2) throw std::range_error("a share fails");
  };
  CHECK_THROWS_AS(run_side_by_side(4, fail_once), std::range_error);
}

}  // namespace
}  // namespace clutch
