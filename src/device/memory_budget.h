#pragma once

#include <atomic>
#include <cstdint>

namespace clutch {

/// Counts the device memory that Clutch holds against what it may hold. Any thread may use it.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::uint64_t limit) : limit_(limit) {}

  std::uint64_t limit() const { return limit_; }
  std::uint64_t used() const { return used_.load(); }

  /// Returns false, and takes nothing, if `size` more bytes would pass the limit.
  bool take(std::uint64_t size) {
    std::uint64_t before = used();
    do {
      if (size > limit_ - before) return false;
    } while (!used_.compare_exchange_weak(before, before + size));
    return true;
  }

  void give_back(std::uint64_t size) { used_ -= size; }

 private:
  const std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
};

}  // namespace clutch
