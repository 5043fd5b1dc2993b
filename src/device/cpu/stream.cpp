#include "device/cpu/stream.h"

#include <utility>

#include "base/host.h"
#include "device/cpu/kernel_thread.h"

namespace clutch::cpu {

void Stream::append(Step step) {
  {
    const std::lock_guard lock(mutex_);
    if (!serving_) {
      start_kernel_thread("clutch-stream", [self = Ref(*this)] { self->serve(); });
      serving_ = true;
    }
    jobs_.push_back(std::move(step));
  }
  posted_.notify_one();
}

Ref<Mark> Stream::mark() {
  auto mark = make_ref<Mark>();
  post_always([this, mark] { mark->reach(*this); });
  return mark;
}

void Stream::wait_for(Ref<Mark> mark) {
  post_always([awaited = std::move(mark)] {
    awaited->reached_.wait(false);
    if (awaited->fault_) std::rethrow_exception(awaited->fault_);
  });
}

void Stream::serve() {
  std::unique_lock lock(mutex_);
  while (posted_.wait_for(lock, idle_life, [&] { return !jobs_.empty(); })) {
    const Step step = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    run(step);
    lock.lock();
  }
  serving_ = false;
}

void Stream::run(const Step& step) noexcept {
  try {
    if (step.despite_fault || !fault_) step.job();
  } catch (...) {
    fault_ = std::current_exception();
  }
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
  faulted_stream_->post_always([&stream = *faulted_stream_, reported = fault_] {
    if (stream.fault_ == reported) stream.fault_ = nullptr;
  });
  std::rethrow_exception(fault_);
}

void Mark::wait() const {
  while (!reached()) reached_.wait(false);
}

}  // namespace clutch::cpu
