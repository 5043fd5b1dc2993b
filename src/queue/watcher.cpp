#include "queue/watcher.h"

#include <map>
#include <set>
#include <thread>
#include <utility>

#include "base/host.h"
#include "base/mutex.h"
#include "device/housekeeping.h"
#include "queue/queue.h"

namespace clutch::watcher {
namespace {

/// A sleep cannot be shorter than this many nanoseconds, so the watcher yields for shorter waits.
constexpr std::uint64_t shortest_sleep = 20'000;

class Watcher {
 public:
  void visit_by(Queue& queue, std::uint64_t time) {
    bool starts = false;
    {
      const Lock lock(mutex_);
      if (!schedule(queue, time)) return;
      starts = !std::exchange(is_running_, true);
    }
    starts ? start_housekeeping([this] { run(); }) : changed_.notify_one();
  }

  void forget(Queue& queue) {
    const Lock lock(mutex_);
    if (const auto known = times_.extract(&queue)) visits_.erase({known.mapped(), &queue});
  }

 private:
  /// Schedules a visit, and returns whether it is now the earliest one.
  bool schedule(Queue& queue, std::uint64_t time) CLUTCH_REQUIRES(mutex_) {
    const auto [known, is_new] = times_.try_emplace(&queue, time);
    if (!is_new) {
      if (known->second <= time) return false;
      visits_.erase({std::exchange(known->second, time), &queue});
    }
    const auto visit = visits_.emplace(time, &queue).first;
    return visit == visits_.begin();
  }

  void run() {
    const MustNotFail must_not_fail;
    const NoCallbacksHere no_callbacks;
    while (const Ref<Queue> queue = next_due()) {
      std::uint64_t next = 0;
      // The vendors' libraries shut down at exit. From then on, the watcher tends only the commands
      // that a callback or a parked command is waiting for.
      if (!unless_exiting([&] { next = queue->tend(false); })) next = queue->tend(true);
      if (next == 0) continue;
      const Lock lock(mutex_);
      schedule(*queue, next);
    }
  }

  /// Waits until a visit is due, and returns its queue. Returns null if no queue wants a visit.
  Ref<Queue> next_due() {
    for (;; std::this_thread::yield()) {
      const Lock lock(mutex_);
      if (visits_.empty()) {
        is_running_ = false;
        return nullptr;
      }
      const auto [time, queue] = *visits_.begin();
      const std::uint64_t now = host_nanoseconds();
      if (time <= now) {
        visits_.erase(visits_.begin());
        times_.erase(queue);
        if (Ref<Queue> alive = Ref<Queue>::if_alive(*queue)) return alive;
      } else if (time - now >= shortest_sleep) {
        mutex_.wait_for(changed_, std::chrono::nanoseconds(time - now));
      }
    }
  }

  Mutex mutex_;
  std::condition_variable changed_;
  std::set<std::pair<std::uint64_t, Queue*>> visits_ CLUTCH_GUARDED_BY(mutex_);
  std::map<Queue*, std::uint64_t> times_ CLUTCH_GUARDED_BY(mutex_);
  bool is_running_ CLUTCH_GUARDED_BY(mutex_) = false;
};

Watcher& instance() {
  const MustNotFail must_not_fail;
  static Watcher& watcher = *new Watcher;
  return watcher;
}

}  // namespace

void visit_by(Queue& queue, std::uint64_t time) { instance().visit_by(queue, time); }

void forget(Queue& queue) { instance().forget(queue); }

}  // namespace clutch::watcher
