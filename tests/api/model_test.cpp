#include "support/model.h"

#include <algorithm>
#include <future>
#include <iostream>

#include "support/process.h"

namespace clutch::test {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

void run_model(const Fixture& fixture, std::uint64_t seed, int operations) {
  Model model(fixture, seed);
  for (int operation = 0; operation < operations; ++operation) {
    CAPTURE(seed, operation);
    REQUIRE_NOTHROW(model.step());
  }
  REQUIRE_NOTHROW(model.check_all());
  CHECK(model.bytes_compared() > static_cast<std::size_t>(operations));
}

/// Eight models in one context, each on a thread of its own.
class Crowd {
 public:
  explicit Crowd(const Fixture& fixture) {
    for (std::uint64_t seed = 10; seed < 18; ++seed) models_.emplace_back(fixture, seed);
  }

  void run(int operations) {
    std::vector<std::future<void>> threads;
    threads.reserve(models_.size());
    for (Model& model : models_) {
      threads.push_back(std::async(std::launch::async, [&model, operations] {
        for (int operation = 0; operation < operations; ++operation) model.step();
        model.check_all();
      }));
    }
    for (std::future<void>& thread : threads) REQUIRE_NOTHROW(thread.get());
    for (const Model& model : models_) REQUIRE(model.bytes_compared() > std::size_t(operations));
  }

 private:
  std::deque<Model> models_;
};

TEST_CASE_METHOD(Fixture, "Random commands leave the bytes that plain arrays predict") {
  run_model(*this, 1, 3000);
}

TEST_CASE_METHOD(Fixture, "So do 100,000 random commands", "[.][model]") {
  run_model(*this, 2, 100'000);
}

TEST_CASE_METHOD(Fixture, "So do random commands from eight threads") { Crowd(*this).run(250); }

TEST_CASE_METHOD(Fixture, "Five minutes of them level off in memory", "[.][long-model]") {
  using Clock = std::chrono::steady_clock;
  Crowd crowd(*this);
  // The most that each minute saw.
  std::array<std::size_t, 5> on_host{};
  std::array<std::size_t, 5> on_device{};
  const Clock::time_point start = Clock::now();
  for (std::size_t minute = 0; minute < on_host.size(); ++minute) {
    std::size_t rounds = 0;
    for (; Clock::now() < start + std::chrono::minutes(minute + 1); ++rounds) {
      crowd.run(500);
      std::size_t held = 0;
      for (const cl_device_info kind :
           {CL_DEVICE_DEVICE_MEMORY_ACCOUNT_CLUTCH, CL_DEVICE_MANAGED_MEMORY_ACCOUNT_CLUTCH}) {
        const cl_memory_account_clutch account = account_of(device, kind);
        held += account.bytes + account.pooled_bytes;
      }
      on_host[minute] = std::max(on_host[minute], resident_bytes());
      on_device[minute] = std::max(on_device[minute], held);
    }
    std::cout << rounds << " rounds, " << on_host[minute] / mebibyte << " MiB on the host, "
              << on_device[minute] / mebibyte << " MiB on the device\n"
              << std::flush;
  }
  // Pools grow to the most that was ever needed at once, which creeps up as chance allows.
  for (const auto& peaks : {on_host, on_device}) {
    const std::size_t early = std::max(peaks[1], peaks[2]);
    CHECK(peaks[4] <= early + early / 10 + 8 * mebibyte);
  }
}

}  // namespace
}  // namespace clutch::test
