#include "device/cuda/cuda_stack.h"

#include <utility>

namespace clutch::cuda {
namespace {

constexpr std::uint64_t default_limit = 1024;
/// The extra stack that each thread gets for recursion. On an H100 it adds up to 1 GiB.
constexpr std::uint64_t recursion_room = 4096;

}  // namespace

void StackWatch::add(const Function& function) {
  if (function.limits.private_memory_size <= default_limit) return;
  const std::lock_guard lock(mutex_);
  unlaunched_.insert(function.handle);
  has_unlaunched_ = true;
}

void StackWatch::allow_recursion(const Function& function) {
  const std::size_t before = limit();
  const std::size_t wanted = function.limits.private_memory_size + recursion_room;
  if (before >= wanted) return;
  calls_.attempt_once(calls_.api.ctx_set_limit, CU_LIMIT_STACK_SIZE, wanted);
  launched(function.handle, before);
}

bool StackWatch::is_first_launch_of_large(FunctionHandle function) {
  if (!has_unlaunched_.load(std::memory_order_relaxed)) return false;
  const std::lock_guard lock(mutex_);
  return unlaunched_.contains(function);
}

std::size_t StackWatch::limit() const {
  std::size_t size = 0;
  calls_.attempt_once(calls_.api.ctx_get_limit, &size, CU_LIMIT_STACK_SIZE);
  return size;
}

void StackWatch::launched(FunctionHandle function, std::size_t limit_before) {
  const std::size_t limit_after = limit();
  const std::lock_guard lock(mutex_);
  unlaunched_.erase(function);
  has_unlaunched_ = !unlaunched_.empty();
  if (limit_before == 0 || limit_after <= limit_before) return;
  if (limit_before != ours_) theirs_ = limit_before;
  ours_ = limit_after;
}

void StackWatch::restore() noexcept try {
  std::unique_lock lock(mutex_);
  const std::size_t ours = std::exchange(ours_, 0);
  const std::size_t theirs = theirs_;
  unlaunched_.clear();
  has_unlaunched_ = false;
  lock.unlock();
  if (ours == 0 || calls_.driver.is_reset() || limit() != ours) return;
  calls_.call_once(calls_.api.ctx_set_limit, CU_LIMIT_STACK_SIZE, theirs);
} catch (...) {
  report_exception("shrinking the stack");
}

}  // namespace clutch::cuda
