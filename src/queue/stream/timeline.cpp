#include "queue/stream/timeline.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "base/invariant.h"

namespace clutch {
namespace {

constexpr std::uint64_t commands_per_poll = 128;
/// CUDA blocks the caller once a stream holds about a thousand pieces of work.
constexpr std::uint64_t most_submissions = 800;
constexpr std::uint64_t fresh_nanoseconds = 3000;
/// Making a graph of one kernel takes as much time as about 20 replays save, and takes 0.1 MB of
/// the device's memory.
constexpr unsigned launches_for_graph = 32;
constexpr std::size_t remembered_kernels = 64;
/// Up to this many small uploads in a row share one fence. Together they take well under the half
/// millisecond by which an event may be late.
constexpr unsigned longest_upload_run = 16;

bool is_observed(const Command& command) { return command.event && command.event->is_observed(); }

/// Whether other threads have made several launches in the moment since this thread's last
/// launch. Under such contention, plain launches give more throughput than graphs, although a
/// graph starts sooner.
bool is_among_many_launchers() {
  constexpr std::uint64_t many = 4;
  constexpr std::uint64_t moment_nanoseconds = 100'000;
  static std::atomic<std::uint64_t> launches = 0;
  thread_local std::uint64_t last_launch = 0;
  thread_local std::uint64_t last_crowded_at = 0;
  const std::uint64_t launch = launches.fetch_add(1, std::memory_order_relaxed);
  if (launch - std::exchange(last_launch, launch) <= many) return false;
  const std::uint64_t now = host_nanoseconds();
  return now - std::exchange(last_crowded_at, now) < moment_nanoseconds;
}

}  // namespace

Timeline::Timeline(Device& device, FailureLog& failures, Stream stream)
    : device_(device),
      failures_(failures),
      stream_(std::move(stream)),
      batch_(device),
      backlog_(device.fences()) {}

StreamHandle Timeline::open_stream() {
  flush();
  pay_owed_fence();
  upload_run_ = 0;
  return stream_.get();
}

StreamHandle Timeline::share_stream() {
  open_stream();
  if (!is_caught_up()) mark_for(newest_);
  device_.streams().note_shared(stream_.get());
  return stream_.get();
}

void Timeline::wait_for(const Fence& fence) {
  if (fence.signalled()) return;
  device_.driver().wait(open_stream(), fence.handle());
  ++submissions_;
  timed_serial_ = 0;
}

void Timeline::push(Command& command) {
  in_flight_.push_back(&command);
  command.timeline = this;
  command.serial = ++newest_;
  bus_bytes_ += command.operation->bus_bytes;
  if (command.operation->needs_finish) unfinished_.push_back(newest_);
}

void Timeline::issue(Command& command, bool alone) {
  const auto launch = alone ? std::nullopt : command.operation->plain_launch();
  if (!launch) {
    give(command);
    if (!alone) return;
    mark_for(given_, command.is_blocking ? FenceUse::wait : FenceUse::order);
    // The driver's event cannot be postponed, because the application may add work of its own to
    // the stream.
    anchor_last_mark();
  } else if (!batch_.hold(*launch)) {
    launch_alone(command.serial, KeptLaunch(*launch));
    batch_.launched();
  } else if (batch_.full()) {
    flush();
  }
}

void Timeline::abandon_newest() {
  flush();
  given_ = newest_;
}

void Timeline::note_early_end() { early_ = newest_; }

bool Timeline::seems_idle() const {
  return idle() || (early_ == newest_ && newest_ - retired_ < longest_upload_run);
}

void Timeline::give(Command& command) {
  Operation& operation = *command.operation;
  flush();
  if (command.route == Route::none && !command.profile()) {
    // The command has no work, so a fence that comes just before it shows its end too.
    const bool is_covered = !marks_.empty() && marks_.back().serial == given_ &&
                            marks_.back().submissions == submissions_;
    if (is_covered) {
      marks_.back().serial = given_ = command.serial;
      return;
    }
    return end_work(command);
  }
  if (!operation.is_small_upload || upload_run_ == 0 || upload_run_ == longest_upload_run) {
    open_stream();
  }
  anchor_last_mark();
  if (operation.is_small_upload) ++upload_run_;
  // The application's work is on the stream already, and its start was timed before it.
  if (command.route != Route::application) begin_timing(command);
  ++submissions_;
  operation.issue(stream_.get());
  end_work(command);
}

void Timeline::launch_alone(std::uint64_t serial, const KeptLaunch& launch) {
  Driver& driver = device_.driver();
  given_ = serial - 1;
  pay_owed_fence();
  upload_run_ = 0;
  Command& command = at(serial);
  GridLaunch grid = launch.grid();
  // A kernel that is timed must not start before its first timestamp.
  grid.may_start_early = grid.may_start_early && !command.profile() && prefers_early_start();
  KernelSequence* kernel = nullptr;
  if (!grid.may_start_early && device_.properties().graphs_launch_sooner &&
      !is_among_many_launchers()) {
    kernel = &recognise(lone_kernels_, {&launch, 1}, remembered_kernels);
    kernel->prepare(driver, {&launch, 1}, launches_for_graph);
  }
  begin_timing(command);
  ++submissions_;
  if (!kernel || !kernel->replay(stream_.get())) driver.launch(stream_.get(), grid);
  end_work(command);
}

/// A graph of one launch saves the host about 1.5 µs, and an early start saves the device about as
/// much. So the choice follows which of the two is waiting for the other.
bool Timeline::prefers_early_start() {
  if (reached_ == given_) return false;
  if (backlog_.sample(stream_.get())) ++submissions_;
  return backlog_.is_usual();
}

void Timeline::flush() {
  if (batch_.size() == 0) return;
  const std::uint64_t first = given_ + 1;
  const std::uint64_t last = given_ + batch_.size();
  try {
    device_.driver().run_together([this] { launch_held(); });
  } catch (...) {
    batch_.clear();
    fail_commands(first, last, report_exception("launching kernels"));
  }
  given_ = last;
}

void Timeline::launch_held() {
  pay_owed_fence();
  upload_run_ = 0;
  const std::uint64_t first = given_ + 1;
  const std::size_t count = batch_.size();
  std::size_t untimed = count;
  std::size_t first_observed = count;
  for (std::size_t index = 0; index < count; ++index) {
    const Command& command = at(first + index);
    if (!command.event) continue;
    command.event->drop_unread_profile();
    if (command.profile()) untimed = std::min(untimed, index);
    if (command.event->is_observed()) first_observed = std::min(first_observed, index);
  }
  const bool awaited = first_observed + 1 < count && first_observed < untimed;
  ++submissions_;
  batch_.flush(stream_.get(), untimed, awaited, [&](std::size_t index, const KeptLaunch& launch) {
    launch_alone(first + index, launch);
  });
  // Launches that went into a graph have bypassed end_work(), so their fence is owed from here.
  if (given_ + 1 < first + count && first_observed < count) owed_from_ = first + first_observed;
}

void Timeline::begin_timing(Command& command) {
  Profile* profile = command.profile();
  if (!profile) return;
  // If the previous command's end was recorded a moment ago, that fence also serves as this
  // command's start.
  const bool fresh = timed_serial_ != 0 && timed_serial_ + 1 == command.serial && !marks_.empty() &&
                     host_nanoseconds() - timed_at_ < fresh_nanoseconds;
  if (!fresh) ++submissions_;
  profile->begin_on(stream_.get(), fresh ? marks_.back().fence : nullptr);
}

void Timeline::end_work(Command& command) {
  given_ = command.serial;
  if (Profile* profile = command.profile()) {
    add_mark(profile->end_on(stream_.get()));
    timed_serial_ = given_;
    timed_at_ = host_nanoseconds();
  } else if (command.event && owed_from_ == 0) {
    owed_from_ = given_;
  }
}

void Timeline::anchor_last_mark() {
  if (!marks_.empty()) marks_.back().fence->anchor();
}

void Timeline::pay_owed_fence() {
  anchor_last_mark();
  if (owed_from_ == 0) return;
  // The application may have released its events meanwhile.
  std::uint64_t serial = std::max(std::exchange(owed_from_, 0), reached_ + 1);
  while (serial <= given_ && serial != early_ && !is_observed(at(serial))) ++serial;
  if (serial <= given_) add_mark(device_.fences().record(stream_.get()));
}

const Timeline::Mark& Timeline::add_mark(Ref<Fence> fence) {
  anchor_last_mark();
  owed_from_ = 0;
  return marks_.emplace_back(CountedMark{{given_, std::move(fence)}, ++submissions_});
}

const Timeline::Mark* Timeline::mark_for(std::uint64_t serial, FenceUse use) {
  CLUTCH_INVARIANT(reached_ < serial && serial <= newest_);
  if (serial > given_) flush();
  const auto mark = std::ranges::lower_bound(marks_, serial, {}, &Mark::serial);
  if (mark != marks_.end()) return &*mark;
  try {
    return &add_mark(device_.fences().record(stream_.get(), use));
  } catch (...) {
    // The driver has waited for the device's work before it threw.
    note_reached(given_, report_exception("recording a fence"));
    return nullptr;
  }
}

Timeline::Marks Timeline::sample_marks() const {
  Marks sample;
  if (marks_.empty()) return sample;
  const std::size_t count = std::min(marks_.size(), sample.capacity());
  for (std::size_t index = 0; index + 1 < count; ++index) {
    sample.push_back(marks_[index * marks_.size() / count]);
  }
  sample.push_back(marks_.back());
  return sample;
}

void Timeline::note_reached(std::uint64_t serial, cl_int code) {
  if (serial <= reached_) return;
  CLUTCH_INVARIANT(serial <= given_);
  if (code != CL_COMPLETE) fail_commands(reached_ + 1, serial, code);
  reached_ = serial;
  for (; !marks_.empty() && marks_.front().serial <= serial; marks_.pop_front()) {
    reached_submissions_ = marks_.front().submissions;
  }
}

void Timeline::fail_commands(std::uint64_t first, std::uint64_t last, cl_int code) {
  for (std::uint64_t serial = first; serial <= last; ++serial) {
    if (!at(serial).outcome.failed()) at(serial).fail(failures_.add(code));
  }
}

bool Timeline::is_full() const {
  return !is_caught_up() && submissions_ - reached_submissions_ >= most_submissions;
}

bool Timeline::take_poll_turn() {
  if (newest_ - polled_at_ < commands_per_poll || batch_.size() > 0) return false;
  polled_at_ = newest_;
  return true;
}

void Timeline::pop() {
  CLUTCH_INVARIANT(next_to_retire() != nullptr);
  bus_bytes_ -= in_flight_.front()->operation->bus_bytes;
  in_flight_.pop_front();
}

void Timeline::note_retired() {
  retired_ = popped_serial();
  while (needs_finish_through(retired_)) unfinished_.pop_front();
}

}  // namespace clutch
