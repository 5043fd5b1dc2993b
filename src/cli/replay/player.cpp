#include "cli/replay/player.h"

#include <algorithm>
#include <atomic>

#include "base/host.h"
#include "base/side_by_side.h"

namespace clutch::cli {
namespace {

constexpr std::uint64_t millisecond = 1'000'000;
/// Warming waits for the device about this often, as an application would.
constexpr std::uint64_t longest_burst = millisecond;
constexpr std::uint64_t most_in_a_burst = 32;
/// One turn at timing takes about this long.
constexpr std::uint64_t timing_turn = 3 * millisecond;
constexpr std::uint64_t most_timed_runs = 20;
/// More than a driver takes to enqueue one run, with the copies that restore its memory.
constexpr std::uint64_t longest_enqueue = 75'000;

}  // namespace

Message Player::take(Step step, const std::vector<std::uint64_t>& numbers) {
  switch (step) {
    case Step::build:
      build(numbers);
      break;
    case Step::check:
      staged(numbers[0]).enqueue();
      return {staged(numbers[0]).hash_results()};
    case Step::warm:
      return {{warm(numbers[0], numbers[1])}};
    case Step::time:
      enqueue_companions(numbers[0]);
      [[fallthrough]];
    case Step::sample:
      return {time(numbers[0])};
    case Step::binary:
      return {.text = programs_.binary_of(selection_.launches[numbers[0]].record.program)};
    case Step::clear:
      staged_.clear();
      break;
  }
  return {};
}

void Player::build(const std::vector<std::uint64_t>& launches) {
  std::vector<std::string> names(launches.size());
  std::ranges::transform(launches, names.begin(), [&](std::size_t launch) {
    return selection_.launches[launch].record.program;
  });
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::atomic<std::size_t> next = 0;
  run_side_by_side(usable_cores(), [&](unsigned /*share*/) {
    for (std::size_t index = next++; index < names.size(); index = next++) {
      try {
        programs_.get(names[index]);
      } catch (const std::exception&) {
        // Each of its launches will report this.
        continue;
      }
    }
  });
}

std::uint64_t Player::warm(std::size_t launch, std::uint64_t duration) {
  const std::uint64_t end = host_nanoseconds() + duration;
  std::uint64_t runs = 0;
  std::uint64_t burst = 1;
  do {
    const std::uint64_t start = host_nanoseconds();
    for (std::uint64_t run = 0; run < burst; ++run, ++runs) {
      enqueue_companions(launch);
      staged(launch).enqueue();
    }
    finish();
    burst = std::clamp<std::uint64_t>(burst * longest_burst / (host_nanoseconds() - start + 1), 1,
                                      most_in_a_burst);
  } while (host_nanoseconds() < end);
  return runs;
}

/// A short launch's first run does not count: another process has had the device and its caches.
std::vector<std::uint64_t> Player::time(std::size_t launch) {
  const std::uint64_t first = time_runs(launch, 1).front();
  if (first > timing_turn) return {first};
  const std::uint64_t count =
      std::clamp<std::uint64_t>(timing_turn / (first + 1), 1, most_timed_runs);
  if (!head_start_) head_start_.emplace(platform_);
  head_start_->give(count * longest_enqueue);
  return time_runs(launch, count);
}

std::vector<std::uint64_t> Player::time_runs(std::size_t launch, std::uint64_t count) {
  std::vector<Owned<cl_event>> events;
  for (std::uint64_t run = 0; run < count; ++run) {
    cl_event event = nullptr;
    staged(launch).enqueue(&event);
    events.emplace_back(event, platform_.cl.clReleaseEvent);
  }
  finish();
  std::vector<std::uint64_t> times(count);
  std::ranges::transform(events, times.begin(), [&](const Owned<cl_event>& event) {
    return platform_.duration_of(event.get());
  });
  return times;
}

StagedLaunch& Player::staged(std::size_t launch) {
  std::unique_ptr<StagedLaunch>& found = staged_[launch];
  if (found) return *found;
  const capture::LaunchRecord& record = selection_.launches[launch].record;
  Owned<cl_kernel>& kernel = kernels_[record.program + record.kernel];
  if (!kernel) {
    kernel = own("making the kernel", platform_.cl.clCreateKernel, platform_.cl.clReleaseKernel,
                 programs_.get(record.program), record.kernel.c_str());
  }
  found = std::make_unique<StagedLaunch>(folder_, platform_, record, kernel);
  return *found;
}

void Player::enqueue_companions(std::size_t launch) {
  if (!platform_.adapts) return;
  for (const std::size_t companion : selection_.launches[launch].companions) {
    staged(companion).enqueue();
  }
}

void Player::finish() const { check(platform_.cl.clFinish(platform_.queue.get()), "running"); }

}  // namespace clutch::cli
