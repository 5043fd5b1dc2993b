#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <utility>

#include "base/ref.h"
#include "base/threads.h"

namespace clutch::cpu {

class Mark;

/// The remains of a job's exception, whose cause is logged at once. Threads do not share the
/// exception object, because ThreadSanitizer cannot see how libstdc++ counts its references.
struct Fault {
  cl_int code = CL_SUCCESS;
  /// A number that no other fault has, or 0 if there is no fault.
  std::uint64_t serial = 0;

  explicit operator bool() const { return serial != 0; }
};

/// Runs jobs in order on the pool of threads. Any thread may post.
///
/// A job that throws faults the stream. Every later mark carries the fault, until one of those
/// marks has reported the fault to a caller. Marks that are made after that are free of it.
class Stream : public RefCounted {
 public:
  /// The job is dropped if its turn comes while the stream is faulted.
  void post(Job job) { append(std::move(job), false); }
  /// Marks the end of what has been posted so far.
  Ref<Mark> mark();
  /// Holds later jobs until `mark` is reached, and takes on its fault.
  void wait_for(Ref<Mark> mark);

 private:
  friend class Mark;

  void post_always(Job job) { append(std::move(job), true); }
  void append(Job job, bool despite_fault);

  JobQueue jobs_{1};
  /// Only the stream's jobs use this field, so it needs no lock.
  Fault fault_;
};

/// A place in a stream. Any thread may wait for it.
class Mark : public RefCounted {
 public:
  /// reached() and wait() throw if earlier work on the stream has faulted.
  bool reached() const;
  void wait() const;

  /// The time at which the mark was reached, on the host's clock.
  std::uint64_t time() const { return time_; }

 private:
  friend class Stream;

  void reach(Stream& stream);

  std::atomic<bool> reached_ = false;
  std::uint64_t time_ = 0;
  Fault fault_;
  Ref<Stream> faulted_stream_;
};

}  // namespace clutch::cpu
