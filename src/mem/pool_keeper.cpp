#include "mem/pool_keeper.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.h"
#include "device/housekeeping.h"
#include "mem/pool.h"

namespace clutch::pool_keeper {
namespace {

constexpr std::chrono::milliseconds round_time(50);
constexpr std::uint64_t rounds_until_stale = std::chrono::seconds(4) / round_time;
/// The search for stale blocks visits every block, so it runs only once a second.
constexpr std::uint64_t rounds_per_search = std::chrono::seconds(1) / round_time;
/// The most blocks that one search frees. The application's own calls wait behind each free, which
/// takes tens of microseconds.
constexpr std::size_t blocks_per_search = 256;

struct Keeper {
  std::mutex pools_mutex;
  std::set<Pool*> pools;
  /// Held from the moment that blocks leave their pools until they are freed or listed with the
  /// device's IdleWork, so that a thread that is short of memory can wait for those too.
  std::mutex freeing;
  std::atomic<std::uint64_t> round = 0;
  std::atomic<bool> watching = false;
};

Keeper& keeper() {
  static Keeper& instance = *new Keeper;
  return instance;
}

/// Frees what `take` takes from each pool. The caller holds `freeing`.
template <class Take>
void sweep(Take take) noexcept {
  const MustNotFail must_not_fail;
  const IdleWork::Freeing freeing;
  std::vector<Surplus> taken;
  try {
    const std::lock_guard lock(keeper().pools_mutex);
    taken.reserve(2 * keeper().pools.size());
    for (Pool* pool : keeper().pools) take(*pool, taken);
  } catch (...) {
    report_exception("trimming the pools");
  }
  for (Surplus& surplus : taken) std::move(surplus).free();
}

void empty_pools(const Device& device) noexcept {
  const std::lock_guard lock(keeper().freeing);
  sweep([&](Pool& pool, std::vector<Surplus>& taken) {
    if (&pool.device() != &device) return;
    taken.push_back(pool.take_down_to(0));
    taken.push_back(pool.take_idle_slabs());
  });
}

bool any_needs_watching() {
  const std::lock_guard lock(keeper().pools_mutex);
  return std::ranges::any_of(keeper().pools, &Pool::needs_watching);
}

/// The devices that have less memory free than is pooled.
std::set<const Device*> devices_running_short() {
  std::map<const Device*, DeviceLease> watched;
  {
    const std::lock_guard lock(keeper().pools_mutex);
    for (Pool* pool : keeper().pools) {
      if (pool->kind() == MemoryKind::pinned || !pool->needs_watching()) continue;
      watched.try_emplace(&pool->device(), pool->lease());
    }
  }
  std::set<const Device*> running_short;
  for (const auto& [key, lease] : watched) {
    Device& device = lease.device();
    const std::uint64_t pooled = device.account(MemoryKind::device).pooled_bytes +
                                 device.account(MemoryKind::managed).pooled_bytes;
    if (lease.was_reset() || device.driver().available_memory() <= pooled)
      running_short.insert(key);
  }
  return running_short;
}

void look_round() {
  const std::set<const Device*> running_short = devices_running_short();
  const std::lock_guard lock(keeper().freeing);
  const std::uint64_t now = ++keeper().round;
  const bool searches = now % rounds_per_search == 0 && now > rounds_until_stale;
  sweep([&](Pool& pool, std::vector<Surplus>& taken) {
    if (pool.kind() != MemoryKind::pinned && running_short.contains(&pool.device())) {
      taken.push_back(pool.take_down_to(0));
    } else if (searches && pool.needs_watching()) {
      taken.push_back(
          pool.take_down_to(negligible_bytes, now - rounds_until_stale, blocks_per_search));
      taken.push_back(pool.take_idle_slabs(now - rounds_until_stale));
    } else {
      taken.push_back(pool.take_excess());
    }
  });
}

void watch() {
  try {
    do {
      std::this_thread::sleep_for(round_time);
      if (!unless_exiting(look_round)) return;
    } while (any_needs_watching());
  } catch (...) {
    keeper().watching = false;
    throw;
  }
  keeper().watching = false;
  if (any_needs_watching()) start_watching();
}

}  // namespace

void enrol(Pool& pool) {
  const std::lock_guard lock(keeper().pools_mutex);
  keeper().pools.insert(&pool);
  pool.device().set_pool_emptier(empty_pools);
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

void start_watching() noexcept {
  if (keeper().watching.load(std::memory_order_relaxed) || keeper().watching.exchange(true)) return;
  try {
    start_housekeeping(watch);
  } catch (...) {
    keeper().watching = false;
    report_exception("watching the pools");
  }
}

}  // namespace clutch::pool_keeper
