#include "base/trace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/align.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/host.h"
#include "base/reserve.h"
#include "base/settings.h"

namespace clutch {
namespace {

using nlohmann::json;

/// Events are held back for at most this much, or until one comes this much later.
constexpr std::size_t largest_backlog = 64 * kibibyte;
constexpr std::uint64_t longest_hold = 100'000'000;
/// Slices end this much early, so that a viewer's rounding does not make neighbours overlap.
constexpr std::uint64_t rounding = 2;
/// Above any thread's id.
constexpr TraceTrack first_track = 1 << 30;

thread_local const TracedScope* innermost = nullptr;

/// The list is never closed, which the format allows. So processes can share a file, and one that
/// crashes leaves it readable.
class TraceFile {
 public:
  /// The file is begun afresh, unless another process is writing it.
  explicit TraceFile(const std::string& path)
      : file_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    if (!file_) fail_with_errno(path.c_str());
    if (flock(file_.number(), LOCK_EX | LOCK_NB) == 0 && ftruncate(file_.number(), 0) == 0) {
      file_.write("[\n");
    }
    flock(file_.number(), LOCK_SH);
  }

  void add(json event) {
    const pid_t process = getpid();
    event["pid"] = process;
    const std::string line = event.dump(-1, ' ', false, json::error_handler_t::replace) + ",\n";
    const std::lock_guard lock(mutex_);
    // A forked child has only a copy of its parent's backlog.
    if (process_.exchange(process) != process) backlog_.clear();
    backlog_ += line;
    if (exiting_ || backlog_.size() > largest_backlog || host_nanoseconds() > due_) flush();
  }

  void exit() {
    if (getpid() != process_) return;
    const std::lock_guard lock(mutex_);
    exiting_ = true;
    flush();
  }

 private:
  void flush() {
    due_ = host_nanoseconds() + longest_hold;
    file_.write(std::exchange(backlog_, {}));
  }

  const Descriptor file_;
  /// Whose backlog it is.
  std::atomic<pid_t> process_ = getpid();
  std::mutex mutex_;
  std::string backlog_;
  std::uint64_t due_ = 0;
  bool exiting_ = false;
};

TraceFile* file = nullptr;

template <class Work>
void logging_failure(Work work) noexcept {
  try {
    // A json tree is left broken if one of its allocations fails.
    const MustNotFail must_not_fail;
    work();
  } catch (...) {
    report_exception("writing the trace");
  }
}

double microseconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

}  // namespace

void start_trace() noexcept {
  logging_failure([] {
    if (settings().trace_file.empty()) return;
    file = std::make_unique<TraceFile>(settings().trace_file).release();
    std::atexit([] { logging_failure([] { file->exit(); }); });
    trace_is_on = true;
  });
}

TraceTrack make_trace_track(std::string_view name) noexcept {
  static std::atomic<TraceTrack> next = first_track;
  const TraceTrack track = next++;
  logging_failure([&] {
    file->add({{"ph", "M"}, {"name", "thread_name"}, {"tid", track}, {"args", {{"name", name}}}});
  });
  return track;
}

void trace(const TraceSlice& slice, TraceTrack track) noexcept {
  const TraceTrack thread = gettid();
  logging_failure([&] {
    json event{{"ph", "X"},
               {"cat", slice.category},
               {"name", slice.name},
               {"tid", track == this_threads_track ? thread : track},
               {"ts", microseconds(slice.begin)},
               {"dur", microseconds(std::max(slice.end, slice.begin + rounding) - rounding -
                                    slice.begin)}};
    if (slice.bytes > 0) event["args"]["bytes"] = slice.bytes;
    if (!slice.cause.empty()) event["args"]["cause"] = slice.cause;
    file->add(std::move(event));
  });
}

void trace_counter(std::string_view name, std::uint64_t bytes) noexcept {
  logging_failure([&] {
    file->add({{"ph", "C"},
               {"name", name},
               {"ts", microseconds(host_nanoseconds())},
               {"args", {{"bytes", bytes}}}});
  });
}

TracedScope::TracedScope(std::string_view category, std::string_view name)
    : slice_{category, name, host_nanoseconds()}, outer_(std::exchange(innermost, this)) {}

TracedScope::~TracedScope() {
  innermost = outer_;
  slice_.end = host_nanoseconds();
  if (tracing()) trace(slice_);
}

std::string_view TracedScope::current() { return innermost ? innermost->slice_.name : ""; }

}  // namespace clutch
