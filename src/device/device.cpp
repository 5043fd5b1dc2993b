#include "device/device.h"

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

#include "base/align.h"
#include "base/error.h"
#include "base/settings.h"
#include "device/housekeeping.h"

namespace clutch {
namespace {

constexpr std::chrono::seconds time_before_closing(1);
/// Beside the largest buffer, a program needs memory for its code, streams and small buffers.
constexpr std::uint64_t room_for_code = 128 * mebibyte;

}  // namespace

Device::Device(std::unique_ptr<Driver> driver)
    : Object(object_kind),
      driver_(std::move(driver)),
      properties_(driver_->properties()),
      budget_(settings().memory_limit.value_or(MemoryLimit{}).applied_to(properties_.memory_size)),
      fences_(*driver_),
      streams_(*driver_, fences_),
      clock_(*driver_, fences_, streams_),
      // A sixteenth is left for the driver's context, the kernels' code and their stacks.
      max_allocation_(align_down(memory_size() - memory_size() / 16, device_alignment)) {
  driver_->on_shortage([this] { return make_room(); });
}

std::uint64_t Device::report_max_allocation() {
  std::call_once(max_allocation_fixed_, [this] {
    if (memory_size() != properties_.memory_size || !properties_.is_gpu()) return;
    std::optional<std::uint64_t> available;
    try {
      const DeviceLease lease = lease_anew();
      available = driver_->expected_memory();
    } catch (const Error&) {
      report_exception("asking for a device's free memory");
    }
    if (!available) return;
    const std::uint64_t usable = *available + account(MemoryKind::device).reserved_bytes;
    // The least that the specification allows for CL_DEVICE_MAX_MEM_ALLOC_SIZE.
    const std::uint64_t specified = std::max(std::min(memory_size() / 4, gibibyte), 32 * mebibyte);
    const std::uint64_t largest = std::max(usable - std::min(usable, room_for_code), specified);
    max_allocation_ = std::min(max_allocation(), align_up(largest, device_alignment));
  });
  return max_allocation();
}

DeviceLease Device::lease_anew() {
  // Wait for housekeeping that began before the reset, which would otherwise give dead handles to
  // the next context.
  if (driver_->is_reset()) await_housekeeping_steps();
  std::unique_lock lock(leases_mutex_);
  closed_.wait(lock, [&] { return !is_closing_; });
  if (driver_->is_reset()) close(lock);
  lock.unlock();
  return DeviceLease(*this);
}

bool Device::is_available() {
  if (!properties_.is_exclusive) return true;
  try {
    const DeviceLease lease = lease_anew();
    driver_->open();
    return true;
  } catch (const Error& error) {
    return error.code() != CL_DEVICE_NOT_AVAILABLE;
  }
}

bool Device::make_room() noexcept {
  if (IdleWork::Freeing::is_in_progress()) return false;
  if (const auto emptier = pool_emptier_.load()) emptier(*this);
  idle_work_.finish_frees();
  return true;
}

void Device::add_lease() noexcept {
  std::unique_lock lock(leases_mutex_);
  closed_.wait(lock, [&] { return !is_closing_; });
  ++leases_;
}

void Device::drop_lease() noexcept try {
  const MustNotFail must_not_fail;
  const std::lock_guard lock(leases_mutex_);
  if (--leases_ != 0 || !properties_.is_gpu()) return;
  unused_since_ = std::chrono::steady_clock::now();
  if (has_closing_thread_ || !driver_->is_open()) return;
  start_housekeeping([this] { close_when_unused(); });
  has_closing_thread_ = true;
} catch (...) {
  report_exception("planning to release a device");
}

void Device::close_when_unused() {
  const MustNotFail must_not_fail;
  std::unique_lock lock(leases_mutex_);
  while (leases_ == 0) {
    const auto due = unused_since_ + time_before_closing;
    if (is_closing_ || std::chrono::steady_clock::now() >= due) {
      if (!is_closing_) unless_exiting([&] { close(lock); });
      break;
    }
    lock.unlock();
    std::this_thread::sleep_until(due);
    lock.lock();
  }
  has_closing_thread_ = false;
}

/// Gives back all that the device holds. New leases wait until this ends, although it releases the
/// lock meanwhile.
void Device::close(std::unique_lock<std::mutex>& lock) noexcept {
  is_closing_ = true;
  lock.unlock();
  {
    const IdleWork::Freeing freeing;
    modules_.clear();
    clock_.clear();
    streams_.clear();
    fences_.clear();
    driver_->close();
  }
  lock.lock();
  generation_ = driver_->resets();
  is_closing_ = false;
  closed_.notify_all();
}

}  // namespace clutch
