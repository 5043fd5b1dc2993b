#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// CLUTCH_TRACE: a timeline in the Trace Event Format, one event to a line. Any thread may add to
/// it. Times are host_nanoseconds(). Nothing here throws.
namespace clutch {

/// Only start_trace() sets this.
inline std::atomic<bool> trace_is_on = false;
inline bool tracing() { return trace_is_on.load(std::memory_order_acquire); }

/// Opens the file, if the setting names one. The platform's constructor calls it.
void start_trace() noexcept;

/// A row of the timeline that belongs to no thread. The slices on one row must not overlap.
using TraceTrack = std::uint32_t;
constexpr TraceTrack this_threads_track = 0;
TraceTrack make_trace_track(std::string_view name) noexcept;

/// How a kernel was run.
struct TracedLaunch {
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint64_t> local_size;
  /// The registers for each work-item, or zero if the device does not say.
  std::uint32_t registers;
  /// The private memory that did not fit in registers.
  std::uint64_t stack_bytes;
  std::string variant;
};

struct TraceSlice {
  std::string_view category;
  std::string_view name;
  std::uint64_t begin;
  std::uint64_t end;
  /// The trace omits each of these three fields if it is empty.
  std::uint64_t bytes = 0;
  std::string_view cause = {};
  const TracedLaunch* launch = nullptr;
};

void trace(const TraceSlice& slice, TraceTrack track = this_threads_track) noexcept;
void trace_counter(std::string_view name, std::uint64_t bytes) noexcept;

/// Traces a slice on this thread's track, for the length of a scope. The strings must last that
/// long.
class TracedScope {
 public:
  TracedScope(std::string_view category, std::string_view name);
  ~TracedScope();
  TracedScope(const TracedScope&) = delete;
  TracedScope& operator=(const TracedScope&) = delete;

  /// The name of this thread's innermost TracedScope, or an empty string if there is none.
  static std::string_view current();

 private:
  TraceSlice slice_;
  const TracedScope* outer_;
};

}  // namespace clutch
