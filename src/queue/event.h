#pragma once

#include <CL/cl.h>

#include <atomic>
#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list_hook.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/object.h"
#include "base/trace.h"
#include "device/context.h"
#include "queue/operation.h"
#include "queue/profile.h"

namespace clutch {

class Queue;
class Scheduler;
class Timeline;

using ListHook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

/// A command on its way through the scheduler, or a user event. Any thread may call the public
/// methods; the rest is the scheduler's, under its lock.
class Event : public Object, public ListHook {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::event;
  using Callback = std::function<void(Event& event, cl_int status)>;

  Event(Queue& queue, cl_command_type type, std::unique_ptr<Operation> operation);
  /// A user event.
  explicit Event(Context& context);
  ~Event() override;

  Context& context() const;
  Scheduler& scheduler() const { return scheduler_; }
  /// Null for a user event.
  Queue* queue() const { return queue_.get(); }
  cl_command_type type() const { return type_; }

  /// As last seen. Scheduler::refresh() asks the device.
  cl_int status() const { return status_.load(std::memory_order_acquire); }
  bool has_ended() const { return status() <= CL_COMPLETE; }
  /// Whether anything is left that can notice its end. Only under the scheduler's lock.
  bool is_awaited() const {
    return application_references() > 0 || !subscriptions_.empty() || !waiters_.empty();
  }
  /// Null unless it is profiled. Read it only when the event is complete.
  const Profile* profile() const { return profile_.get(); }

 private:
  friend class Queue;
  friend class Scheduler;
  friend class Timeline;

  enum class Stage : std::uint8_t {
    /// Waiting on the host for other events.
    parked,
    /// On a timeline.
    issued,
    /// For the first host thread that takes it.
    ready_for_host,
    on_host_thread,
    ended,
  };

  /// What a parked command waits for.
  enum class Need : std::uint8_t {
    /// That a stream can wait for the event in its place.
    issue,
    end,
  };

  struct Link {
    Ref<Event> event;
    /// If not, it only sets an order.
    bool carries_failure;
  };

  struct Subscription {
    cl_int status;
    Callback callback;
  };

  void depend_on(Event& other, bool carries_failure);
  /// Times cost driver calls, which nobody needs once only its timeline holds the event.
  void drop_unread_profile() {
    if (unshared() && subscriptions_.empty() && !is_move_ && !tracing()) profile_.reset();
  }

  Scheduler& scheduler_;
  /// A command has a queue, and a user event only a context.
  const Ref<Context> context_;
  const Ref<Queue> queue_;
  const cl_command_type type_;
  std::atomic<cl_int> status_;
  std::unique_ptr<Operation> operation_;
  std::shared_ptr<Profile> profile_;

  Stage stage_ = Stage::parked;
  Need need_ = Need::issue;
  /// The status that it will end with, which is known before it ends.
  cl_int outcome_ = CL_COMPLETE;
  /// Whether anything but its own queue can notice when it ends.
  bool observed_ = false;
  /// The thread that enqueued it is waiting for it, and will do the host's part.
  bool blocking_ = false;
  /// It ends after all that its queue held before it.
  bool follows_all_ = false;
  /// The scheduler made it, to bring bytes to another command.
  bool is_move_ = false;
  bool writes_host_ = false;

  /// Dropped when it is issued, so that ended commands form no chain.
  boost::container::small_vector<Link, 2> dependencies_;
  std::uint32_t unmet_dependencies_ = 0;
  /// The parked commands that count this one as unmet.
  std::vector<Link> waiters_;
  std::vector<Subscription> subscriptions_;

  /// The timeline whose stream was lent to the application's code, and where it will be issued.
  Timeline* borrowed_ = nullptr;
  /// Its place, while it is issued.
  Timeline* timeline_ = nullptr;
  std::uint64_t serial_ = 0;
  /// Counts the commands issued in the context.
  std::uint64_t sequence_ = 0;
};

}  // namespace clutch
