#include "base/threads.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <exception>
#include <fstream>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/align.h"
#include "base/error.h"

namespace clutch {
namespace {

constexpr std::chrono::seconds idle_life{5};
/// Waking a thread takes up to half as long as this, which is as long as a megabyte's copy.
constexpr std::uint64_t linger_nanoseconds = 150'000;

/// Whether `condition` comes true before it would be better to sleep.
template <class Condition>
bool comes_soon(Condition condition) {
  const std::uint64_t deadline = host_nanoseconds() + linger_nanoseconds;
  while (!condition()) {
    if (host_nanoseconds() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

/// Runs the first job and destroys it, both with the lock released.
void run_first(std::deque<Job>& jobs, std::unique_lock<std::mutex>& lock) {
  Job job = std::exchange(jobs.front(), nullptr);
  jobs.pop_front();
  lock.unlock();
  try {
    job();
  } catch (...) {
    report_exception("background work");
  }
  job = nullptr;
  lock.lock();
}

/// Blocks the application's signals while it lives; threads started meanwhile inherit the mask.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

class ThreadPool {
 public:
  void start(Job job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    posted_.notify_one();
    try {
      for (; idle_ < jobs_.size(); ++idle_) {
        const BlockedSignals blocked;
        std::thread([this] { serve(); }).detach();
      }
    } catch (const std::system_error&) {
      report_exception("starting a thread");
    }
  }

 private:
  void serve() {
    pthread_setname_np(pthread_self(), "clutch");
    std::unique_lock lock(mutex_);
    while (posted_.wait_for(lock, idle_life, [&] { return !jobs_.empty(); })) {
      --idle_;
      run_first(jobs_, lock);
      ++idle_;
    }
    --idle_;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Job> jobs_;
  std::size_t idle_ = 0;
};

/// The shares of one run_side_by_side(). Whoever comes first takes the next, so a thread that
/// starts late, or never, delays nobody.
struct Shares {
  Shares(unsigned total, const std::function<void(unsigned)>& work) : count(total), share(work) {}

  /// Returns whether there was any left.
  bool run() {
    bool took = false;
    for (unsigned index = next++; index < count; index = next++) {
      took = true;
      try {
        share(index);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
      if (++ended == count) ended.notify_one();
    }
    return took;
  }

  const unsigned count;
  const std::function<void(unsigned)>& share;
  std::atomic<unsigned> next = 0;
  std::atomic<unsigned> ended = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
};

/// The threads that take shares. Each lingers after its last, in case more come.
class Crew {
 public:
  void call(const std::shared_ptr<Shares>& shares) {
    const unsigned awake = lingering_;
    {
      const std::lock_guard lock(mutex_);
      newest_ = shares;
    }
    ++calls_;
    for (unsigned thread = 1 + awake; thread < shares->count; ++thread) {
      run_in_background([this, shares] { serve(shares); });
    }
  }

 private:
  void serve(std::shared_ptr<Shares> shares) {
    // One that is not needed goes back to sleep.
    for (std::uint64_t seen = calls_; shares->run(); seen = calls_, shares = newest()) {
      ++lingering_;
      const bool called = comes_soon([&] { return calls_ != seen; });
      --lingering_;
      if (!called) return;
    }
  }

  std::shared_ptr<Shares> newest() {
    // The lingering threads all come at once, and a sleep here would undo their gain.
    while (!mutex_.try_lock()) std::this_thread::yield();
    const std::lock_guard lock(mutex_, std::adopt_lock);
    return newest_;
  }

  std::mutex mutex_;
  std::shared_ptr<Shares> newest_;
  std::atomic<std::uint64_t> calls_ = 0;
  std::atomic<unsigned> lingering_ = 0;
};

}  // namespace

unsigned usable_cores() {
  cpu_set_t mask;
  const unsigned cores = sched_getaffinity(0, sizeof mask, &mask) == 0
                             ? CPU_COUNT(&mask)
                             : std::thread::hardware_concurrency();
  std::uint64_t allowed = cores;
  // With no limit, the quota is "max" or -1.
  const auto obey = [&](const std::string& quota_file, const std::string& period_file) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    std::ifstream file("/sys/fs/cgroup" + quota_file);
    file >> quota;
    if (!period_file.empty()) file = std::ifstream("/sys/fs/cgroup" + period_file);
    if (file >> period && quota > 0) allowed = std::min(allowed, divide_up(quota, period));
  };
  obey("/cpu/cpu.cfs_quota_us", "/cpu/cpu.cfs_period_us");
  std::ifstream groups("/proc/self/cgroup");
  for (std::string group; std::getline(groups, group);) {
    if (!group.starts_with("0::/")) continue;
    for (group += '/'; group != "0::"; obey(group.substr(3) + "/cpu.max", "")) {
      group.erase(group.rfind('/'));
    }
  }
  return std::max<std::uint64_t>(1, allowed);
}

std::uint64_t host_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void run_in_background(Job job) {
  static ThreadPool& pool = *new ThreadPool;
  pool.start(std::move(job));
}

struct JobQueue::State {
  std::mutex mutex;
  std::deque<Job> jobs;
  unsigned spare_threads = 0;
};

JobQueue::JobQueue(unsigned concurrency) : state_(std::make_shared<State>()) {
  state_->spare_threads = concurrency;
}

void JobQueue::post(Job job) {
  const std::shared_ptr<State> state = state_;
  const std::lock_guard lock(state->mutex);
  if (state->spare_threads > 0) {
    run_in_background([state] {
      std::unique_lock serving(state->mutex);
      while (!state->jobs.empty()) run_first(state->jobs, serving);
      ++state->spare_threads;
    });
    --state->spare_threads;
  }
  state->jobs.push_back(std::move(job));
}

void run_side_by_side(unsigned count, const std::function<void(unsigned)>& share) {
  if (count == 1) return share(0);
  static Crew& crew = *new Crew;
  const auto shares = std::make_shared<Shares>(count, share);
  try {
    crew.call(shares);
  } catch (...) {
    report_exception("starting a thread");
  }
  shares->run();
  comes_soon([&] { return shares->ended == count; });
  for (unsigned ended = shares->ended; ended != count; ended = shares->ended) {
    shares->ended.wait(ended);
  }
  if (shares->failure) std::rethrow_exception(shares->failure);
}

}  // namespace clutch
