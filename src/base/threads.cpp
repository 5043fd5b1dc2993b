#include "base/threads.h"

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/fork_barrier.h"

namespace clutch {
namespace {

constexpr std::chrono::seconds idle_life{5};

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
    mark_own_thread();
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

}  // namespace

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

}  // namespace clutch
