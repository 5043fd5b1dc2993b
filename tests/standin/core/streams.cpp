#include "standin/core/streams.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "base/error.h"

namespace clutch::standin {
namespace {

constexpr unsigned non_blocking = 1;
constexpr unsigned blocking_sync = 1;
constexpr unsigned disable_timing = 2;

/// What an event holds once it has been recorded.
struct Recording {
  Ref<cpu::Mark> mark;
  Progress follows;
  std::uint64_t clock_offset = 0;
};

struct Event {
  static constexpr const char* kind = "event";

  int device;
  unsigned flags;
  Recording latest;
};

Handles<LateStream>& streams() { return the<Handles<LateStream>>(); }
Handles<Event>& events() { return the<Handles<Event>>(); }
/// By device.
std::map<int, void*>& default_streams() { return the<std::map<int, void*>>(); }
/// All that the caller has been told is finished. Streams tell it too, so it has its own lock.
struct Seen {
  void include(const Progress& news) {
    const std::lock_guard lock(mutex);
    progress.include(news);
  }

  std::mutex mutex;
  Progress progress;
};
Seen& seen() { return the<Seen>(); }

const Recording& recording_of(const Event& event) {
  demand(bool(event.latest.mark), "the event was never recorded");
  return event.latest;
}

/// Tells the caller that a place in a stream has been reached, or throws what the call returns.
void observe(const Recording& recording) {
  try {
    if (!recording.mark->reached()) throw Refusal{not_ready};
  } catch (const Error&) {
    gpu(context()).lost = true;
    throw Refusal{launch_failed};
  }
  seen().include(recording.follows);
}

/// Give it a copy of an event's recording, as the event may be recorded again meanwhile.
void await(const Recording& awaited) {
  unlocked([&] {
    try {
      awaited.mark->wait();
    } catch (...) {
      report_exception("a stand-in's stream");
    }
  });
  observe(awaited);
}

}  // namespace

void Progress::include(const void* stream, std::uint64_t count) {
  counts_[stream] = std::max(counts_[stream], count);
}

void Progress::include(const Progress& other) {
  for (const auto& [stream, count] : other.counts_) include(stream, count);
}

bool Progress::known_finished() const {
  const std::lock_guard lock(seen().mutex);
  return std::ranges::all_of(
      counts_, [](auto& use) { return seen().progress.counts_[use.first] >= use.second; });
}

LateStream& LateStream::from(void* handle) {
  if (handle) return streams().own(handle);
  void*& usual = default_streams()[context()];
  if (!usual) {
    usual = streams().add({});
    streams().any(usual).handle_ = usual;
  }
  return streams().own(usual);
}

void LateStream::enqueue(Job work) {
  const std::chrono::microseconds delay(100 +
                                        150 * (reinterpret_cast<std::uintptr_t>(handle_) % 3));
  runner_->post(
      [due = std::chrono::steady_clock::now() + delay, late = std::move(work), ended = ended_] {
        std::this_thread::sleep_until(due);
        // Work that faults has ended too, and so has what the runner then skips.
        try {
          late();
        } catch (...) {
          *ended = UINT64_MAX / 2;
          throw;
        }
        ++*ended;
      });
  follows_.include(handle_, ++count_);
}

void LateStream::poll() {
  // A GPU answers at once for an idle stream, whereas a new mark would take a thread's turn.
  if (*ended_ < count_) throw Refusal{not_ready};
}

void LateStream::drain() { await({runner_->mark(), follows_}); }

Result query_priorities(int* least, int* greatest) {
  return operate("query_priorities", [&] {
    context();
    *least = model.least_priority;
    *greatest = model.greatest_priority;
  });
}

Result create_stream(void** stream, unsigned flags, int priority) {
  return operate("create_stream", [&] {
    demand(flags == non_blocking, "this stream would wait for the application's default stream");
    demand(model.greatest_priority <= priority && priority <= model.least_priority,
           "the priority {} is out of range, and would silently become another", priority);
    need_some_memory();
    *stream = streams().add({});
    streams().any(*stream).handle_ = *stream;
    streams().any(*stream).priority = priority;
  });
}

Result destroy_stream(void* stream) {
  return operate("destroy_stream", [&] {
    demand(streams().own(stream).follows_.known_finished(), "the stream may still be running");
    streams().remove(stream);
  });
}

Result query_stream(int* device, void* stream) {
  return operate("query_stream", [&] { *device = streams().any(stream).device; });
}

Result poll_stream(void* stream) {
  const Result result = operate_surely([&] { LateStream::from(stream).poll(); });
  if (result == not_ready) std::this_thread::yield();
  return result;
}

Result synchronize_stream(void* stream) {
  return operate("synchronize_stream", [&] { LateStream::from(stream).drain(); });
}

void destroy_streams_of(int device) {
  for (const auto& [handle, stream] : streams().all()) {
    // The streams' work takes no lock, and may be using memory that is about to go.
    try {
      if (stream.device == device) stream.runner_->mark()->wait();
    } catch (...) {
      report_exception("a stand-in's stream");
    }
  }
  streams().remove_all_of(device);
  events().remove_all_of(device);
  default_streams().erase(device);
}

Result create_event(void** event, unsigned flags) {
  return operate("create_event", [&] {
    demand((flags & ~(blocking_sync | disable_timing)) == 0, "unknown flags {:#x}", flags);
    *event = events().add({context(), flags});
  });
}

Result destroy_event(void* event) {
  return operate("destroy_event", [&] {
    events().own(event);
    events().remove(event);
  });
}

Result record(void* event, void* stream) {
  return operate("record", [&] {
    const LateStream& on = streams().own(stream);
    events().own(event).latest = {on.runner_->mark(), on.follows_, clock_offset()};
  });
}

Result wait(void* stream, void* event) {
  return operate("wait", [&] {
    LateStream& waiter = streams().own(stream);
    const Recording& awaited = recording_of(events().any(event));
    waiter.runner_->wait_for(awaited.mark);
    waiter.follows_.include(awaited.follows);
  });
}

Result signal(void* stream, Address word, std::uint32_t value) {
  return operate("signal", [&] {
    LateStream& on = streams().own(stream);
    demand(model.registers_in_place, "the device does not find the word at the host's address");
    Progress through = on.follows_;
    on.use(through);
    on.enqueue([=] {
      seen().include(through);
      std::atomic_ref(*reinterpret_cast<std::uint32_t*>(word)).store(value);
    });
  });
}

Result query_event(void* event) {
  const Result result = operate("query_event", [&] { observe(recording_of(events().own(event))); });
  // A GPU would not have to share a core with a caller that spins.
  if (result == not_ready) std::this_thread::yield();
  return result;
}

Result synchronize(void* event) {
  return operate("synchronize", [&] {
    demand(events().own(event).flags & blocking_sync, "waiting for this event would spin");
    await(Recording(recording_of(events().own(event))));
  });
}

Result synchronize_device() {
  return operate_surely([] {
    const int device = context();
    std::vector<Recording> ends;
    for (const auto& [handle, stream] : streams().all()) {
      if (stream.device == device) ends.push_back({stream.runner_->mark(), stream.follows_});
    }
    for (const Recording& end : ends) await(end);
  });
}

Result elapsed(float* milliseconds, void* from, void* to, bool polls) {
  return operate(polls ? "polling_elapsed" : "elapsed", [&] {
    const auto time_of = [](const Event& event) {
      demand(!(event.flags & disable_timing), "the event was made without timing");
      observe(recording_of(event));
      return static_cast<std::int64_t>(event.latest.mark->time() + event.latest.clock_offset);
    };
    const std::int64_t nanoseconds = time_of(events().own(to)) - time_of(events().own(from));
    const auto fixed = static_cast<std::int64_t>(setting("STANDIN_ELAPSED_NS", 0));
    *milliseconds = static_cast<float>(static_cast<double>(fixed != 0 ? fixed : nanoseconds) / 1e6);
  });
}

}  // namespace clutch::standin
