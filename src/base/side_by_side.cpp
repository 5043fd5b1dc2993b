#include "base/side_by_side.h"

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "base/spin.h"
#include "base/threads.h"

namespace clutch {
namespace {

/// How long a thread spins before it sleeps. Waking a thread takes up to half this time, which is
/// comparable to copying a megabyte.
constexpr std::uint64_t linger_nanoseconds = 150'000;

/// Spins for up to `linger_nanoseconds`, and returns whether `condition` came true.
template <class Condition>
bool comes_soon(Condition condition) {
  const std::uint64_t deadline = host_nanoseconds() + linger_nanoseconds;
  while (!condition()) {
    if (host_nanoseconds() > deadline) return false;
    pause_in_spin();
  }
  return true;
}

/// The shares of one run_side_by_side(). Each thread takes the next share that is free, so a thread
/// that starts late, or never, delays no other.
struct Shares {
  Shares(unsigned total, const std::function<void(unsigned)>& work) : count(total), share(work) {}

  /// Runs shares until none is left. Returns whether this thread got any.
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

/// The background threads that run shares. Each thread spins for a moment after its last share, in
/// case more come. One store then calls them all, which costs the caller less than a job for each.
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
    // A thread that finds no share left goes back to sleep.
    for (std::uint64_t seen = calls_; shares->run(); seen = calls_, shares = newest()) {
      ++lingering_;
      const bool called = comes_soon([&] { return calls_ != seen; });
      --lingering_;
      if (!called) return;
    }
  }

  std::shared_ptr<Shares> newest() {
    // Do not block: the spinning threads all arrive at once, and a sleep would waste their head
    // start.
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
  // Move the exception out, so that it is destroyed on this thread. Others may hold `shares`
  // longer.
  if (shares->failure) std::rethrow_exception(std::exchange(shares->failure, nullptr));
}

}  // namespace clutch
