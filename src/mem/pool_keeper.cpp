#include "mem/pool_keeper.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/threads.h"
#include "mem/pool.h"

namespace clutch::pool_keeper {
namespace {

constexpr std::chrono::milliseconds round_time(50);
constexpr std::uint64_t rounds_until_stale = std::chrono::seconds(4) / round_time;
/// Looking for stale blocks takes as long as there are blocks.
constexpr std::uint64_t rounds_per_search = std::chrono::seconds(1) / round_time;
/// The application's own calls wait behind each free, which takes tens of microseconds.
constexpr std::size_t blocks_per_search = 256;

struct Keeper {
  std::mutex pools_mutex;
  std::set<Pool*> pools;
  /// Held from the moment that blocks leave their pools until the driver has them, so that a
  /// thread that is short of memory can wait for those too.
  std::timed_mutex freeing;
  std::atomic<std::uint64_t> round = 0;
  std::atomic<bool> watching = false;
  std::atomic<bool> exiting = false;
};

Keeper& keeper() {
  static Keeper& instance = *new Keeper;
  return instance;
}

/// Frees what `take` takes from each pool. The caller holds `freeing`.
template <class Take>
void sweep(Take take) noexcept {
  const MustNotFail must_not_fail;
  std::vector<Surplus> taken;
  try {
    const std::lock_guard lock(keeper().pools_mutex);
    taken.reserve(keeper().pools.size());
    for (Pool* pool : keeper().pools) take(*pool, taken);
  } catch (...) {
    report_exception("trimming the pools");
  }
  for (const Surplus& surplus : taken) surplus.free();
}

std::set<Device*> watched_devices() {
  std::set<Device*> devices;
  const std::lock_guard lock(keeper().pools_mutex);
  for (Pool* pool : keeper().pools) {
    if (pool->needs_watching()) devices.insert(&pool->device());
  }
  return devices;
}

void look_round() {
  const std::lock_guard lock(keeper().freeing);
  if (keeper().exiting) return;
  std::set<Device*> running_short = watched_devices();
  std::erase_if(running_short, [](Device* device) {
    return device->driver().available_memory() >
           device->account(MemoryKind::device).pooled_bytes +
               device->account(MemoryKind::managed).pooled_bytes;
  });
  const std::uint64_t now = ++keeper().round;
  const bool searches = now % rounds_per_search == 0 && now > rounds_until_stale;
  sweep([&](Pool& pool, std::vector<Surplus>& taken) {
    if (pool.kind() != MemoryKind::pinned && running_short.contains(&pool.device())) {
      taken.push_back(pool.take_down_to(0));
    } else if (searches && pool.needs_watching()) {
      taken.push_back(
          pool.take_down_to(negligible_bytes, now - rounds_until_stale, blocks_per_search));
    } else {
      taken.push_back(pool.take_excess());
    }
  });
}

/// The vendors' libraries shut down in exit handlers of their own, which run after this one.
void stop_at_exit() {
  keeper().exiting = true;
  // TSan does not know the call that waits by the steady clock.
  const std::unique_lock lock(keeper().freeing,
                              std::chrono::system_clock::now() + std::chrono::seconds(1));
}

void watch() {
  [[maybe_unused]] static const int registered = std::atexit(stop_at_exit);
  try {
    do {
      std::this_thread::sleep_for(round_time);
      look_round();
      if (keeper().exiting) return;
    } while (!watched_devices().empty());
  } catch (...) {
    keeper().watching = false;
    throw;
  }
  keeper().watching = false;
  if (!watched_devices().empty()) start_watching();
}

}  // namespace

void enrol(Pool& pool) {
  const std::lock_guard lock(keeper().pools_mutex);
  keeper().pools.insert(&pool);
}

void strike_off(Pool& pool) {
  const std::lock_guard lock(keeper().pools_mutex);
  keeper().pools.erase(&pool);
}

std::uint64_t round() { return keeper().round.load(std::memory_order_relaxed); }

void enforce_limits() noexcept {
  const std::lock_guard lock(keeper().freeing);
  sweep([](Pool& pool, std::vector<Surplus>& taken) { taken.push_back(pool.take_excess()); });
}

void empty_pools(const Device& device) noexcept {
  const std::lock_guard lock(keeper().freeing);
  sweep([&](Pool& pool, std::vector<Surplus>& taken) {
    if (&pool.device() == &device) taken.push_back(pool.take_down_to(0));
  });
}

void start_watching() noexcept {
  if (keeper().watching.load(std::memory_order_relaxed) || keeper().watching.exchange(true)) return;
  try {
    run_in_background(watch);
  } catch (...) {
    keeper().watching = false;
    report_exception("watching the pools");
  }
}

}  // namespace clutch::pool_keeper
