#include "queue/semaphore.h"

#include <CL/cl_ext.h>

#include <boost/container/small_vector.hpp>
#include <utility>

#include "base/log.h"
#include "device/doorbells.h"
#include "device/put_off.h"
#include "queue/context_queues.h"

namespace clutch {

Semaphore::External Semaphore::import(Context& context, Device& device, Descriptor file) {
  context.part<ContextMemory>().require_not_reset();
  return {
      .doorbell = context.part<Doorbells>().of(device),
      .imported = destroyed_when_idle(
          context.lease_of(device), device.driver().importer()->import_semaphore(std::move(file)))};
}

Semaphore::External Semaphore::make_exportable(Context& context, Device& device) {
  auto made = context.part<vulkan::Exporter>().make_semaphore(device);
  External external = import(context, device, made->descriptor());
  external.exportable = std::move(made);
  return external;
}

Semaphore::Semaphore(Context& context, Device& device, std::vector<cl_properties> properties,
                     External external)
    : Object(object_kind),
      context_(context),
      device_(device),
      properties_(std::move(properties)),
      external_(std::move(external)) {}

Semaphore::~Semaphore() {
  for (const ParkedWait& wait : waits_) {
    log(LogLevel::error, "a wait fails, as its semaphore was released with no signal for it");
    wait.gate->set(CL_INVALID_SEMAPHORE_KHR);
  }
}

bool Semaphore::is_signalled() {
  Ref<Event> oldest;
  {
    const Lock lock(mutex_);
    if (completed_ > 0 || signals_.empty()) return completed_ > 0;
    oldest = signals_.front();
  }
  {
    Deferred deferred;
    oldest->queue()->refresh(*oldest, deferred);
  }
  return oldest->status() == CL_COMPLETE;
}

std::unique_ptr<Operation> Semaphore::use_external(List semaphores, UseSemaphores::Use use) {
  UseSemaphores::List external;
  for (const Ref<Semaphore>& each : semaphores) {
    if (each->external_.imported) external.push_back(each->external_.imported);
  }
  return external.empty() ? nullptr : std::make_unique<UseSemaphores>(std::move(external), use);
}

Ref<Event> Semaphore::signal(Queue& queue, List semaphores, std::span<Event* const> wait_list,
                             bool wants_event) {
  std::unique_ptr<Operation> work = use_external(semaphores, &ImportedSemaphore::signal);
  const bool is_external = work != nullptr;
  if (is_external) queue.send_held_waits();
  Ref<Event> event =
      queue.submit({.type = CL_COMMAND_SEMAPHORE_SIGNAL_KHR,
                    .operation = work ? std::move(work) : std::make_unique<Operation>(),
                    .wait_list = wait_list,
                    .wants_event = true});
  const MustNotFail must_not_fail;
  for (const Ref<Semaphore>& semaphore : semaphores) semaphore->add_signal(*event);
  // The application may make Vulkan wait as soon as this call returns, and Vulkan's wait needs the
  // signal to be submitted by then.
  if (is_external) wait_until_issued(*event);
  return wants_event ? event : nullptr;
}

Ref<Event> Semaphore::wait(Queue& queue, List semaphores, std::span<Event* const> wait_list,
                           bool wants_event) {
  boost::container::small_vector<Event*, 4> awaited(wait_list.begin(), wait_list.end());
  boost::container::small_vector<Claim, 2> claims;
  claims.reserve(semaphores.size());
  bool is_external = false;
  Ref<UserEvent> until_flush;
  Ref<Event> event;
  try {
    for (const Ref<Semaphore>& semaphore : semaphores) {
      const auto& [signal, gate, is_foreign] = claims.emplace_back(semaphore->claim());
      if (signal || gate) awaited.push_back(signal ? signal.get() : gate.get());
      wants_event |= bool(gate);
      if (!is_foreign || until_flush) continue;
      semaphore->external_.imported->expect_wait(semaphore->external_.doorbell);
      until_flush = make_ref<UserEvent>(queue.context(), CL_COMMAND_SEMAPHORE_WAIT_KHR);
      awaited.push_back(until_flush.get());
    }
    std::unique_ptr<Operation> work = use_external(semaphores, &ImportedSemaphore::wait);
    is_external = work != nullptr;
    event = queue.submit({.type = CL_COMMAND_SEMAPHORE_WAIT_KHR,
                          .operation = work ? std::move(work) : std::make_unique<Operation>(),
                          .wait_list = {awaited.data(), awaited.size()},
                          .wants_event = wants_event});
  } catch (...) {
    const MustNotFail must_not_fail;
    for (std::size_t index = claims.size(); index-- > 0;)
      semaphores[index]->give_back(claims[index]);
    if (until_flush) until_flush->set(CL_OUT_OF_RESOURCES);
    throw;
  }
  const MustNotFail must_not_fail;
  if (until_flush) queue.hold_wait(*until_flush);
  if (is_external) queue.siblings().note_external_wait();
  for (std::size_t index = 0; index < claims.size(); ++index) {
    if (claims[index].gate) semaphores[index]->add_wait({event, claims[index].gate});
  }
  return event;
}

Semaphore::Claim Semaphore::claim() {
  {
    const Lock lock(mutex_);
    if (has_signal() && waits_.empty()) return {.signal = take_signal()};
  }
  if (external_.imported) return {.is_foreign = true};
  return {.gate = make_ref<UserEvent>(*context_)};
}

void Semaphore::give_back(const Claim& claim) {
  if (claim.gate) {
    // A command that failed once it was in the queue still waits for its gate.
    claim.gate->set(CL_OUT_OF_RESOURCES);
    return;
  }
  {
    const Lock lock(mutex_);
    if (claim.signal) {
      signals_.push_front(claim.signal);
    } else if (!claim.is_foreign) {
      ++completed_;
    }
  }
  pair();
}

void Semaphore::add_signal(Event& signal) {
  // Failed signals are dropped, because an application that has seen a signal fail need not
  // wait for it. If such a signal were kept, each later wait would be paired with the signal
  // before its own.
  std::vector<Ref<Event>> dropped;
  {
    const Lock lock(mutex_);
    if (external_.imported) completed_ = 0;
    while (!signals_.empty() && (external_.imported || signals_.back()->status() < CL_COMPLETE)) {
      dropped.push_back(std::move(signals_.back()));
      signals_.pop_back();
    }
    signals_.emplace_back(signal);
  }
  pair();
}

void Semaphore::add_wait(ParkedWait wait) {
  {
    const Lock lock(mutex_);
    waits_.push_back(std::move(wait));
  }
  pair();
}

Ref<Event> Semaphore::take_signal() {
  if (completed_ > 0) {
    --completed_;
    return nullptr;
  }
  Ref<Event> signal = std::move(signals_.front());
  signals_.pop_front();
  return signal;
}

void Semaphore::pair() {
  while (true) {
    // An event may be the last owner of its queue, so these references must outlive the lock.
    Ref<Event> signal;
    ParkedWait wait;
    {
      const Lock lock(mutex_);
      if (!waits_.empty() && has_signal()) {
        signal = take_signal();
        wait = std::move(waits_.front());
        waits_.pop_front();
      } else if (!signals_.empty() && signals_.front()->status() == CL_COMPLETE) {
        signal = std::move(signals_.front());
        signals_.pop_front();
        ++completed_;
      } else {
        return;
      }
    }
    if (!wait.gate) continue;
    if (!signal || signal->status() <= CL_SUBMITTED) {
      wait.follow(signal.get());
    } else {
      // A parked signal may depend on this very wait, and events must never form a cycle. So the
      // wait stays behind its gate until the signal is issued.
      wait.gate->set_opener(*signal);
      signal->when_issued([wait](Event& issued, cl_int /*status*/) { wait.follow(&issued); });
    }
  }
}

void Semaphore::ParkedWait::follow(Event* signal) const {
  const MustNotFail must_not_fail;
  if (signal) event->queue()->add_dependency(*event, *signal);
  gate->set(CL_COMPLETE);
}

}  // namespace clutch
