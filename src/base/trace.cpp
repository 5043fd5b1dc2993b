#include "base/trace.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "base/log.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "base/thread_exit.h"
#include "base/trace_file.h"

namespace clutch {
namespace {

using nlohmann::json;

/// Slices end this many nanoseconds early, so that a viewer's rounding does not make neighbours
/// overlap.
constexpr std::uint64_t rounding = 2;
/// Track numbers start above any thread's id.
constexpr TraceTrack first_track = 1 << 30;

thread_local const TracedScope* innermost = nullptr;

TraceFile* file = nullptr;

void add(json event) {
  event["pid"] = getpid();
  file->add(event.dump(-1, ' ', false, json::error_handler_t::replace));
}

template <class Work>
void logging_failure(Work work) noexcept {
  try {
    // A json tree is left broken if one of its allocations fails.
    const MustNotFail must_not_fail;
    const NoCancellation no_cancellation;
    work();
  } catch (...) {
    report_exception("writing the trace");
  }
}

double microseconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

}  // namespace

void start_trace() noexcept {
  logging_failure([] {
    const std::string& path = settings().trace_file;
    if (path.empty()) return;
    try {
      file = std::make_unique<TraceFile>(path).release();
    } catch (const std::system_error& error) {
      return warn("CLUTCH_TRACE={:?} cannot be written: {}", path, error.code().message());
    }
    std::atexit([] { logging_failure([] { file->exit(); }); });
    trace_is_on = true;
  });
}

TraceTrack make_trace_track(std::string_view name) noexcept {
  static std::atomic<TraceTrack> next = first_track;
  const TraceTrack track = next++;
  logging_failure([&] {
    add({{"ph", "M"}, {"name", "thread_name"}, {"tid", track}, {"args", {{"name", name}}}});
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
    if (const TracedLaunch* launch = slice.launch) {
      event["args"] = {{"global", launch->global_size},
                       {"local", launch->local_size},
                       {"registers", launch->registers},
                       {"spilled", launch->stack_bytes},
                       {"variant", launch->variant}};
    }
    add(std::move(event));
  });
}

void trace_counter(std::string_view name, std::uint64_t bytes) noexcept {
  logging_failure([&] {
    add({{"ph", "C"},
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
