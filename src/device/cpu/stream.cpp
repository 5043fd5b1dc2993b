#include "device/cpu/stream.h"

#include <utility>

#include "base/error.h"
#include "base/host.h"

namespace clutch::cpu {

void Stream::append(Job job, bool despite_fault) {
  // Every other thread of the pool may be waiting for this job. So if no thread can be started, the
  // job fails rather than waiting for a free one.
  jobs_.post(
      [self = Ref(*this), work = std::move(job), despite_fault] {
        try {
          if (despite_fault || !self->fault_) work();
        } catch (...) {
          static std::atomic<std::uint64_t> faults = 0;
          self->fault_ = {report_exception("working on the CPU device"), ++faults};
        }
      },
      WithNoThread::fail);
}

Ref<Mark> Stream::mark() {
  auto mark = make_ref<Mark>();
  post_always([this, mark] { mark->reach(*this); });
  return mark;
}

void Stream::wait_for(Ref<Mark> mark) {
  post_always([this, awaited = std::move(mark)] {
    awaited->reached_.wait(false);
    if (awaited->fault_) fault_ = awaited->fault_;
  });
}

void Mark::reach(Stream& stream) {
  time_ = host_nanoseconds();
  fault_ = stream.fault_;
  if (fault_) faulted_stream_ = stream;
  reached_ = true;
  reached_.notify_all();
}

bool Mark::reached() const {
  if (!reached_) return false;
  if (!fault_) return true;
  faulted_stream_->post_always([&stream = *faulted_stream_, reported = fault_.serial] {
    if (stream.fault_.serial == reported) stream.fault_ = {};
  });
  fail(fault_.code, "earlier work on the CPU device has failed");
}

void Mark::wait() const {
  while (!reached()) reached_.wait(false);
}

}  // namespace clutch::cpu
