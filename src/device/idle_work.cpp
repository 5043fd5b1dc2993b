#include "device/idle_work.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/reserve.h"
#include "device/housekeeping.h"

namespace clutch {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_deferral = 10s;
constexpr auto shortest_nap = 1ms;
constexpr auto longest_nap = 20ms;
/// A stream may still count as running for a moment after the end of its work was seen.
constexpr std::uint64_t pause_patience_nanoseconds = 10'000;

thread_local unsigned freeing_depth = 0;

}  // namespace

IdleWork::Freeing::Freeing() { ++freeing_depth; }
IdleWork::Freeing::~Freeing() { --freeing_depth; }
bool IdleWork::Freeing::is_in_progress() { return freeing_depth != 0; }

void IdleWork::free(Free work, Disturbs disturbs) noexcept try {
  const MustNotFail must_not_fail;
  const bool is_idle = streams_.is_idle();
  std::unique_lock lock(mutex_);
  if (is_idle) {
    ++running_frees_;
    lock.unlock();
    return run(std::move(work), true);
  }
  frees_.push_back({std::move(work), disturbs, Clock::now() + longest_deferral});
  start_thread();
} catch (...) {
  report_exception("putting off a free");
}

void IdleWork::finish_frees() noexcept {
  while (run_one_free(false, [](const WaitingFree&) { return true; })) {
  }
  std::unique_lock lock(mutex_);
  frees_ended_.wait(lock, [&] { return running_frees_ == 0; });
}

void IdleWork::prepare(std::function<bool()> step, Length length) noexcept try {
  const std::lock_guard lock(mutex_);
  // Delay the first step, so that the application's own next calls come first.
  preparations_.push_back({std::move(step), length, Clock::now() + shortest_nap});
  if (length == Length::brief) ++brief_preparations_;
  start_thread();
} catch (...) {
  report_exception("putting off a preparation");
}

/// The caller has counted `work` among the running frees.
void IdleWork::run(Free work, bool is_idle) noexcept {
  try {
    const MustNotFail must_not_fail;
    const Freeing freeing;
    std::exchange(work, nullptr)(is_idle);
  } catch (...) {
    report_exception("releasing a device's resource");
  }
  const std::lock_guard lock(mutex_);
  if (--running_frees_ == 0) frees_ended_.notify_all();
}

/// Runs the oldest of the chosen frees. Returns false if there is none.
template <class Choice>
bool IdleWork::run_one_free(bool is_idle, Choice is_chosen) {
  std::unique_lock lock(mutex_);
  const auto chosen = std::ranges::find_if(frees_, is_chosen);
  if (chosen == frees_.end()) return false;
  Free work = std::move(chosen->work);
  frees_.erase(chosen);
  ++running_frees_;
  lock.unlock();
  run(std::move(work), is_idle);
  return true;
}

/// Takes a step of the oldest of the chosen preparations. Returns false if there is none.
template <class Choice>
bool IdleWork::run_one_preparation(Choice is_chosen) {
  std::list<Preparation> taken;
  std::unique_lock lock(mutex_);
  const auto chosen = std::ranges::find_if(preparations_, is_chosen);
  if (chosen == preparations_.end()) return false;
  const unsigned brief = chosen->length == Length::brief ? 1 : 0;
  taken.splice(taken.end(), preparations_, chosen);
  brief_preparations_ -= brief;
  lock.unlock();
  if (!taken.front().step()) return true;
  lock.lock();
  preparations_.splice(preparations_.begin(), taken);
  brief_preparations_ += brief;
  start_thread();
  return true;
}

void IdleWork::take_brief_steps() noexcept try {
  if (Clock::now() < next_look_.load(std::memory_order_relaxed)) return;
  const auto is_brief = [](const Preparation& each) { return each.length == Length::brief; };
  for (const Clock::time_point end = Clock::now() + shortest_nap; Clock::now() < end;) {
    if (!streams_.is_idle(pause_patience_nanoseconds)) break;
    if (!run_one_preparation(is_brief)) return;
  }
  next_look_ = Clock::now() + shortest_nap;
} catch (...) {
  report_exception("using a device's pause");
}

bool IdleWork::is_overdue() {
  const std::lock_guard lock(mutex_);
  return !frees_.empty() && frees_.front().deadline < Clock::now();
}

/// The caller holds the lock.
void IdleWork::start_thread() {
  nap_ = shortest_nap;
  if (has_thread_) return;
  start_housekeeping([this] { serve(); });
  has_thread_ = true;
}

void IdleWork::serve() {
  const MustNotFail must_not_fail;
  std::unique_lock lock(mutex_);
  while (!frees_.empty() || !preparations_.empty()) {
    const Clock::duration nap =
        std::exchange(nap_, std::min<Clock::duration>(nap_ + nap_ / 8, longest_nap));
    lock.unlock();
    std::this_thread::sleep_for(nap);
    try {
      do_what_is_due();
    } catch (...) {
      report_exception("a device's background work");
    }
    if (!unless_exiting([] {})) return;
    lock.lock();
  }
  has_thread_ = false;
}

void IdleWork::do_what_is_due() {
  const auto is_any = [](const WaitingFree&) { return true; };
  const auto is_quiet = [](const WaitingFree& each) { return each.disturbs == Disturbs::nobody; };
  const auto is_due = [](const Preparation& each) { return each.earliest <= Clock::now(); };
  bool progresses = true;
  const auto take_step = [&] {
    // A long kernel may have started since the last step.
    if (streams_.is_idle()) {
      progresses = run_one_free(true, is_any) || run_one_preparation(is_due);
    } else if (is_overdue()) {
      streams_.wait_for_work_in_flight();
      finish_frees();
    } else {
      progresses = run_one_free(false, is_quiet);
    }
  };
  while (unless_exiting(take_step) && progresses) {
  }
}

}  // namespace clutch
