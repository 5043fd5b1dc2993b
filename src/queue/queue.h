#pragma once

#include <CL/cl.h>

#include <boost/intrusive/list.hpp>
#include <list>
#include <vector>

#include "base/object.h"
#include "device/context.h"
#include "queue/event.h"
#include "queue/queue_trace.h"
#include "queue/stream/timeline.h"

namespace clutch {

/// A command queue: the order among its commands, and the streams that run them. Any thread may
/// call the public methods; the rest is the scheduler's, under its lock.
class Queue : public Object, public ListHook {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::queue;

  /// `properties` is kept as the application gave it.
  Queue(Context& context, Device& device, cl_command_queue_properties flags,
        std::vector<cl_queue_properties> properties);
  /// An in-order queue over a stream that stays the application's.
  Queue(Context& context, Device& device, cl_command_queue_properties flags, StreamHandle stream);

  Context& context() const { return *context_; }
  Device& device() const { return device_; }
  Scheduler& scheduler() const { return scheduler_; }
  cl_command_queue_properties flags() const { return flags_; }
  const std::vector<cl_queue_properties>& properties() const { return properties_; }
  bool in_order() const { return (flags_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool profiles() const { return (flags_ & CL_QUEUE_PROFILING_ENABLE) != 0; }

 private:
  friend class Scheduler;

  /// Adds a command, and the dependencies that the queue's order gives it.
  void append(Event& command);
  void remove(Event& command);
  /// The commands whose end implies the end of all that are in the queue.
  std::vector<Ref<Event>> frontier();

  /// Of an in-order queue.
  Timeline& only_timeline();
  /// A timeline for a command whose dependencies have all been issued.
  Timeline& timeline_for(const Event& command);

  const Ref<Context> context_;
  Device& device_;
  Scheduler& scheduler_;
  const cl_command_queue_properties flags_;
  const std::vector<cl_queue_properties> properties_;

  /// The application has its stream, and may put work of its own there.
  bool shares_stream_ = false;

  /// In the order in which they were enqueued.
  boost::intrusive::list<Event, boost::intrusive::constant_time_size<false>> unfinished_;
  QueueTrace trace_;
  Event* barrier_ = nullptr;
  /// Commands that must wait for others get streams apart, so that they hold back no others.
  std::list<Timeline> free_running_;
  std::list<Timeline> waiting_;
  /// A command failed by itself, and no call has returned that yet.
  bool unreported_failure_ = false;
  /// Nor has any event shown it, so the next whose end the application can see must fail too.
  bool unseen_failure_ = false;
};

}  // namespace clutch
