#include "queue/event.h"

#include <algorithm>
#include <utility>

#include "queue/context_queues.h"
#include "queue/queue.h"
#include "queue/waiting.h"

namespace clutch {
namespace {

class CommandEvent final : public Event, public Recycled<CommandEvent> {
 public:
  CommandEvent(Command& command, Queue& queue) : Event(command, queue) {}
};

}  // namespace

Ref<Event> Event::of(Command& command, Queue& queue) {
  return make_ref<CommandEvent>(command, queue);
}

Event::Event(Command& command, Queue& queue)
    : Object(object_kind),
      queue_(queue),
      type_(command.type),
      command_(&command),
      status_(CL_QUEUED) {}

Event::Event(Context& context, cl_command_type type)
    : Object(object_kind), context_(context), type_(type), status_(CL_SUBMITTED) {}

Event::~Event() = default;

Context& Event::context() const { return queue_ ? queue_->context() : *context_; }

Outcome Event::outcome() const {
  if (!will_fail_) return {};
  const Lock lock(mutex_);
  return outcome_;
}

cl_int Event::report_status() {
  const cl_int now = status();
  if (now < CL_COMPLETE) {
    if (const Ref<Failure> cause = outcome().cause) cause->mark_seen();
  }
  return now;
}

cl_int Event::query() {
  if (queue_ && !has_ended()) {
    Deferred deferred;
    queue_->refresh(*this, deferred);
  }
  return report_status();
}

cl_int Event::wait() {
  if (queue_) queue_->send_held_waits();
  wait_until_ended(*this);
  return report_status();
}

void Event::subscribe(cl_int wanted, Callback callback) { add({wanted, std::move(callback)}); }

void Event::when_issued(Callback job) { add({CL_SUBMITTED, std::move(job), /*is_internal=*/true}); }

void Event::add(Subscription subscription) {
  {
    const Lock lock(mutex_);
    // Either a thread that is changing the status sees this flag, or the new status is seen here.
    has_listeners_ = true;
    if (status_ <= subscription.status) {
      post_reached();
      return post(std::move(subscription));
    }
    subscriptions_.push_back(std::move(subscription));
    if (std::exchange(needs_.prompt_end, true) || !queue_) return;
  }
  Deferred deferred;
  queue_->expedite(*this, deferred);
}

void Event::post(Subscription subscription) {
  ContextQueues& queues = queue_ ? queue_->siblings() : context_->part<ContextQueues>();
  if (subscription.is_internal) {
    return queues.internal_callbacks().post(
        [self = Ref(*this), job = std::move(subscription.callback)] {
          job(*self, self->status());
        });
  }
  const cl_int told = status() < CL_COMPLETE ? status() : subscription.status;
  queues.callbacks().post([self = Ref(*this), callback = std::move(subscription.callback), told] {
    if (told < CL_COMPLETE) self->report_status();
    callback(*self, told);
  });
}

/// Posts the callbacks of every status that the event has reached, in order. Statuses count down to
/// CL_COMPLETE, and failures lie below it.
void Event::post_reached() {
  const cl_int now = status();
  if (std::exchange(posted_status_, now) == now) return;
  for (cl_int passed = CL_SUBMITTED; passed >= std::max(now, CL_COMPLETE); --passed) {
    for (Subscription& subscription : subscriptions_) {
      if (subscription.status == passed) post(std::move(subscription));
    }
  }
  std::erase_if(subscriptions_, [&](const Subscription& each) { return each.status >= now; });
}

bool Event::add_waiter(const Waiter& waiter) {
  const Lock lock(mutex_);
  has_listeners_ = true;
  if (status_ <= CL_COMPLETE) return false;
  if (waiter.takes_position && position_.fence && !outcome_.failed()) return false;
  waiters_.push_back(waiter);
  needs_.position |= waiter.takes_position;
  needs_.prompt_end |= !waiter.takes_position && !waiter.is_blocking;
  return true;
}

Event::Position Event::position() const {
  const Lock lock(mutex_);
  return has_ended() ? Position() : position_;
}

Event::Needs Event::needs() const {
  if (!has_listeners_) return {};
  const Lock lock(mutex_);
  return needs_;
}

void Event::advance(cl_int status) {
  status_ = status;
  if (!has_listeners_) return;
  const Lock lock(mutex_);
  post_reached();
}

void Event::publish(const Position& position, Deferred& deferred) {
  const Lock lock(mutex_);
  has_listeners_ = true;
  position_ = position;
  needs_.position = false;
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (waiter.takes_position) wake(waiter, deferred);
    return waiter.takes_position;
  });
}

void Event::will_fail(const Outcome& outcome) {
  const Lock lock(mutex_);
  outcome_ = outcome;
  will_fail_ = true;
}

void Event::complete(Deferred& deferred) {
  status_ = outcome().code;
  if (!has_listeners_) return;
  const Lock lock(mutex_);
  post_reached();
  position_ = {};
  for (const Waiter& waiter : std::exchange(waiters_, {})) wake(waiter, deferred);
}

void Event::wake(const Waiter& waiter, Deferred& deferred) {
  deferred.add([queue = Ref(waiter.queue), waiter](Deferred& later) {
    queue->wake(*waiter.command, waiter.index, later);
  });
}

bool UserEvent::set(cl_int status) {
  if (is_claimed_.exchange(true)) return false;
  const MustNotFail must_not_fail;
  Deferred deferred;
  if (status != CL_COMPLETE) will_fail({status});
  complete(deferred);
  const Lock lock(sleep_mutex_);
  ended_.notify_all();
  return true;
}

void UserEvent::set_opener(Event& signal) {
  const Lock lock(sleep_mutex_);
  opener_ = signal;
}

Ref<Event> UserEvent::opener() {
  const Lock lock(sleep_mutex_);
  return opener_;
}

void UserEvent::sleep_until_set() {
  const Lock lock(sleep_mutex_);
  while (!has_ended()) sleep_mutex_.wait(ended_);
}

}  // namespace clutch
