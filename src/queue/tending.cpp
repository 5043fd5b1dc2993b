#include "queue/tending.h"

#include <algorithm>

#include "base/host.h"
#include "queue/queue.h"
#include "queue/watcher.h"

namespace clutch {
namespace {

constexpr std::uint64_t microsecond = 1000;
constexpr std::uint64_t millisecond = 1000 * microsecond;
constexpr std::uint64_t never = UINT64_MAX;

/// A launch is held back for at most twice `longest_hold`, if the application neither flushes nor
/// launches more. Visits stay that frequent for `burst_patience`, in case another burst comes.
constexpr std::uint64_t longest_hold = 200 * microsecond;
constexpr std::uint64_t burst_patience = 5 * millisecond;

/// The watcher spins on a GPU's work for `spin_time`. After that, its naps grow with the wait, so
/// that an end is noticed only slightly late, and long work rarely wakes the watcher.
constexpr std::uint64_t spin_time = millisecond;
constexpr std::uint64_t spin_nap = 3 * microsecond;
constexpr std::uint64_t prompt_nap = 30 * microsecond;
constexpr std::uint64_t soon_nap = millisecond;
constexpr std::uint64_t longest_nap = 2 * millisecond;
constexpr std::uint64_t waits_per_nap = 32;

/// The interval for checking work that nothing waits for, so that its memory is given back.
constexpr std::uint64_t lazy_nap = 20 * millisecond;
/// Visits go on for this long after the last work, because waking the watcher again would cost an
/// enqueue call microseconds.
constexpr std::uint64_t idle_patience = 100 * millisecond;

}  // namespace

void Tending::note_issue(const Command& command) {
  Timeline& timeline = *command.timeline;
  if (timeline.batch().size() == 1) {
    ask_for_visit(timeline.batch().held_since() + 2 * longest_hold);
  } else if (command.operation->needs_finish && !command.is_blocking) {
    timeline.watch.soon_through = command.serial;
    ask_for_visit(host_nanoseconds() + soon_nap);
  } else if (next_visit_ == 0) {
    ask_for_visit(host_nanoseconds() + lazy_nap);
  }
}

void Tending::watch_promptly(Timeline& timeline, std::uint64_t serial) {
  Timeline::Watch& watch = timeline.watch;
  watch.promptly_through = std::max(watch.promptly_through, serial);
  watch.moved_at = host_nanoseconds();
  ask_for_visit(watch.moved_at);
}

void Tending::ask_for_visit(std::uint64_t time) {
  if (next_visit_ != 0 && next_visit_ <= time) return;
  watcher::visit_by(queue_, time);
  next_visit_ = time;
}

void Tending::poll(Timeline& timeline, std::uint64_t serial, Deferred& deferred) {
  if (serial > timeline.reached_serial()) timeline.mark_for(serial);
  if (timeline.idle()) return;
  deferred.add([queue = Ref(queue_), &timeline, marks = timeline.sample_marks()](Deferred& later) {
    queue->poll(timeline, marks, later);
  });
}

std::uint64_t Tending::visit(bool only_prompt, Deferred& deferred) {
  const std::uint64_t now = host_nanoseconds();
  std::uint64_t nap = never;
  for (Timeline& timeline : timelines_) {
    nap = std::min(nap, visit(timeline, now, only_prompt, deferred));
  }
  if (now - held_at_ < burst_patience) nap = std::min(nap, longest_hold);
  if (now - busy_at_ < idle_patience && !only_prompt) nap = std::min(nap, lazy_nap);
  return next_visit_ = nap == never ? 0 : now + nap;
}

/// Returns how long the timeline can be left alone.
std::uint64_t Tending::visit(Timeline& timeline, std::uint64_t now, bool only_prompt,
                             Deferred& deferred) {
  Timeline::Watch& watch = timeline.watch;
  if (timeline.batch().size() > 0) {
    held_at_ = now;
    if (now - timeline.batch().held_since() >= longest_hold) timeline.flush();
  }
  const bool was_idle = watch.seen_reached == watch.seen_newest;
  if (was_idle || watch.seen_reached != timeline.reached_serial()) watch.moved_at = now;
  if (!timeline.idle() || watch.seen_newest != timeline.newest_serial()) busy_at_ = now;
  watch.seen_reached = timeline.reached_serial();
  watch.seen_newest = timeline.newest_serial();

  const std::uint64_t waited = now - watch.moved_at;
  if (watch.promptly_through > timeline.reached_serial()) {
    poll(timeline, watch.promptly_through, deferred);
    const bool spins = waited < spin_time && queue_.device().properties().is_gpu();
    return spins ? spin_nap : std::clamp(waited / waits_per_nap, prompt_nap, longest_nap);
  }
  if (only_prompt) return never;
  if (watch.soon_through > timeline.reached_serial()) {
    poll(timeline, watch.soon_through, deferred);
    return std::clamp(waited / waits_per_nap, soon_nap, longest_nap);
  }
  if (waited >= lazy_nap) poll(timeline, timeline.newest_serial(), deferred);
  return timeline.idle() ? never : lazy_nap;
}

}  // namespace clutch
