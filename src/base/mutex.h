#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

/// Clang's thread-safety analysis, which the lint stage runs, checks these annotations.
#ifdef __clang__
#define CLUTCH_LOCKING(annotation) __attribute__((annotation))
#else
#define CLUTCH_LOCKING(annotation)
#endif
#define CLUTCH_GUARDED_BY(mutex) CLUTCH_LOCKING(guarded_by(mutex))
#define CLUTCH_REQUIRES(mutex) CLUTCH_LOCKING(requires_capability(mutex))
#define CLUTCH_EXCLUDES(mutex) CLUTCH_LOCKING(locks_excluded(mutex))

namespace clutch {

/// A mutex for critical sections that take less time than a sleep. A thread spins briefly before it
/// blocks.
class CLUTCH_LOCKING(capability("mutex")) Mutex {
 public:
  void lock() CLUTCH_LOCKING(acquire_capability()) {
    if (!mutex_.try_lock()) contend();
    is_held_.store(true, std::memory_order_relaxed);
  }
  bool try_lock() CLUTCH_LOCKING(try_acquire_capability(true)) {
    if (!mutex_.try_lock()) return false;
    is_held_.store(true, std::memory_order_relaxed);
    return true;
  }
  void unlock() CLUTCH_LOCKING(release_capability()) {
    is_held_.store(false, std::memory_order_relaxed);
    mutex_.unlock();
  }

  /// Releases the mutex until the condition is notified, or the thread wakes for no reason.
  void wait(std::condition_variable& condition) CLUTCH_REQUIRES(this);
  void wait_for(std::condition_variable& condition, std::chrono::nanoseconds most)
      CLUTCH_REQUIRES(this);

 private:
  void contend();
  template <class Wait>
  void released_for(Wait wait);

  std::mutex mutex_;
  /// Spinning threads read this flag, which disturbs the owner less than trying the mutex would.
  std::atomic<bool> is_held_ = false;
};

/// Holds a Mutex for a scope.
class CLUTCH_LOCKING(scoped_lockable) Lock {
 public:
  explicit Lock(Mutex& mutex) CLUTCH_LOCKING(acquire_capability(mutex)) : mutex_(mutex) {
    mutex.lock();
  }
  ~Lock() CLUTCH_LOCKING(release_capability()) { mutex_.unlock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  Mutex& mutex_;
};

}  // namespace clutch
