#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "device/stream.h"

namespace clutch {

/// Keeps slow driver calls away from a busy device. Most of the drivers' frees, loads and unloads
/// wait for every running kernel, and hold up all other threads' launches meanwhile.
///
/// Each device has one IdleWork, and any thread may call it. One background thread does whatever
/// cannot be done at once.
class IdleWork {
 public:
  /// Marks a scope in which this thread is freeing memory. A driver call that runs out of memory
  /// there must not try to make room, because it would wait for itself.
  class Freeing {
   public:
    Freeing();
    ~Freeing();
    Freeing(const Freeing&) = delete;
    Freeing& operator=(const Freeing&) = delete;
    static bool is_in_progress();
  };

  /// Whether a free holds up other threads while the device is busy.
  enum class Disturbs : bool { nobody, others };
  /// The argument says whether the device was found idle.
  using Free = std::function<void(bool is_idle)>;

  explicit IdleWork(StreamPool& streams) : streams_(streams) {}

  /// Runs `work` now if the device is idle, and otherwise in the background. There, work that
  /// disturbs other threads waits until the device is idle, but for at most ten seconds.
  void free(Free work, Disturbs disturbs = Disturbs::others) noexcept;
  /// Runs all the frees that are waiting, and waits for those that other threads are running.
  void finish_frees() noexcept;

  /// Whether a step takes well under a millisecond on an idle device.
  enum class Length : bool { any, brief };
  /// Calls `step` in the background, whenever the device is idle, until it returns false.
  void prepare(std::function<bool()> step, Length length = Length::any) noexcept;
  /// If the device is idle, runs the brief preparation steps on this thread. The background thread
  /// would never catch a program that pauses only for microseconds.
  void use_pause() noexcept {
    if (brief_preparations_.load(std::memory_order_relaxed) != 0) take_brief_steps();
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct WaitingFree {
    Free work;
    Disturbs disturbs;
    Clock::time_point deadline;
  };
  struct Preparation {
    std::function<bool()> step;
    Length length;
    Clock::time_point earliest;
  };

  void run(Free work, bool is_idle) noexcept;
  template <class Choice>
  bool run_one_free(bool is_idle, Choice is_chosen);
  template <class Choice>
  bool run_one_preparation(Choice is_chosen);
  void take_brief_steps() noexcept;
  bool is_overdue();
  void start_thread();
  void serve();
  void do_what_is_due();

  StreamPool& streams_;
  std::mutex mutex_;
  std::condition_variable frees_ended_;
  std::list<WaitingFree> frees_;
  std::list<Preparation> preparations_;
  std::atomic<unsigned> brief_preparations_ = 0;
  /// use_pause() does not check the device again before this time, after it found the device busy
  /// or used up its millisecond.
  std::atomic<Clock::time_point> next_look_;
  unsigned running_frees_ = 0;
  bool has_thread_ = false;
  /// The thread's next sleep, which grows while the device stays busy.
  Clock::duration nap_{};
};

}  // namespace clutch
