#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "base/ref.h"

namespace clutch {

/// Represents commands of one queue that failed by themselves, and so left stale bytes behind.
/// Until the application has been given an error for this failure, every command that could expose
/// those bytes fails too. Queues, events and storages share a Failure, and any thread may use it.
class Failure : public RefCounted {
 public:
  Failure() { ++unseen_count_; }
  ~Failure() override { mark_seen(); }

  /// Whether any failure in the process is still unreported. If none is, commands need not look for
  /// failures.
  static bool any_unseen() { return unseen_count_.load(std::memory_order_acquire) > 0; }

  bool is_seen() const { return seen_; }
  /// Call this when the application is given an error that came from this failure.
  void mark_seen() {
    if (!seen_.exchange(true)) --unseen_count_;
  }

  /// Counts the failed commands whose own enqueue call has not returned the error.
  std::atomic<std::int64_t> unreturned = 0;

 private:
  static inline std::atomic<std::int64_t> unseen_count_ = 0;
  std::atomic<bool> seen_ = false;
};

/// The set of failures that have affected a command, a queue or a storage. Its owner must guard it.
class Causes {
 public:
  /// Adds a failure. The set keeps only failures that the application has not seen.
  void add(const Ref<Failure>& cause) {
    std::erase_if(causes_,
                  [&](const Ref<Failure>& each) { return each == cause || each->is_seen(); });
    if (cause && !cause->is_seen()) causes_.push_back(cause);
  }
  void add(const Causes& others) {
    for (const Ref<Failure>& cause : others.causes_) add(cause);
  }

  /// Returns null if the application has seen all the failures.
  Ref<Failure> first_unseen() const {
    const auto found = std::ranges::find(causes_, false, &Failure::is_seen);
    return found == causes_.end() ? nullptr : *found;
  }
  void mark_seen() const {
    for (const Ref<Failure>& cause : causes_) cause->mark_seen();
  }

 private:
  std::vector<Ref<Failure>> causes_;
};

}  // namespace clutch
