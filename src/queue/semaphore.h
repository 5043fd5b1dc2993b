#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "base/object.h"
#include "device/vulkan/exporter.h"
#include "queue/ops/external.h"
#include "queue/queue.h"

namespace clutch {

/// A binary semaphore (see "Semaphores" in the specification). The semaphore pairs signals with
/// waits in the order in which they are enqueued, and makes each wait depend on its signal's event.
/// Any thread may use a semaphore, and its lock is a leaf.
///
/// A wait that is enqueued before its signal is parked behind a gate, which is an internal user
/// event. No stream therefore ever waits for a signal that may not come.
///
/// An external semaphore is backed by a semaphore of the device, because Clutch cannot see Vulkan's
/// signals and waits. If OpenCL has enqueued no signal for a wait, the wait is parked behind a gate
/// that opens when the wait's queue is flushed.
class Semaphore : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::semaphore;
  using List = std::span<const Ref<Semaphore>>;

  /// All members are null unless the semaphore is external.
  struct External {
    StreamHandle doorbell = nullptr;
    std::shared_ptr<ImportedSemaphore> imported;
    /// Null unless the semaphore can be exported.
    std::unique_ptr<vulkan::ExportableSemaphore> exportable;
  };
  /// For these two functions, the device must have the property `imports_descriptors`.
  static External import(Context& context, Device& device, Descriptor file);
  static External make_exportable(Context& context, Device& device);

  /// `properties` is kept as the application gave it.
  Semaphore(Context& context, Device& device, std::vector<cl_properties> properties,
            External external);
  /// Fails the waits that have no signal, since none can come now.
  ~Semaphore() override;

  Context& context() const { return *context_; }
  Device& device() const { return device_; }
  const std::vector<cl_properties>& properties() const { return properties_; }
  const vulkan::ExportableSemaphore* exportable() const { return external_.exportable.get(); }
  /// Whether a signal has completed that no wait has been enqueued for.
  bool is_signalled();

  /// signal() and wait() return the command's event, which may be null unless `wants_event` is
  /// true. If they throw, the semaphores are left unchanged.
  static Ref<Event> signal(Queue& queue, List semaphores, std::span<Event* const> wait_list,
                           bool wants_event);
  static Ref<Event> wait(Queue& queue, List semaphores, std::span<Event* const> wait_list,
                         bool wants_event);

 private:
  struct ParkedWait {
    /// Makes the wait depend on a signal, and opens the gate. `signal` is null if the
    /// signal has completed.
    void follow(Event* signal) const;

    Ref<Event> event;
    Ref<UserEvent> gate;
  };

  /// What a wait has claimed from one semaphore. If no member is set, the wait has claimed a signal
  /// that has completed.
  struct Claim {
    Ref<Event> signal;
    Ref<UserEvent> gate;
    /// Set if the signal must come from another API.
    bool is_foreign = false;
  };

  /// Returns the device's work for the external semaphores in the list, or null if there are none.
  static std::unique_ptr<Operation> use_external(List semaphores, UseSemaphores::Use use);

  Claim claim();
  void give_back(const Claim& claim);
  void add_signal(Event& signal);
  void add_wait(ParkedWait wait);
  /// Pairs the parked waits with the available signals, and replaces the events of completed
  /// signals with a count.
  void pair();
  /// Takes the oldest signal, and requires has_signal(). Returns null if that signal is only
  /// counted, because it has completed.
  Ref<Event> take_signal() CLUTCH_REQUIRES(mutex_);
  bool has_signal() const CLUTCH_REQUIRES(mutex_) { return completed_ > 0 || !signals_.empty(); }

  const Ref<Context> context_;
  Device& device_;
  const std::vector<cl_properties> properties_;
  const External external_;
  Mutex mutex_;
  /// The signals that have no wait, oldest first. Completed signals are only counted. An external
  /// semaphore keeps only its newest signal, since Vulkan has waited for the others.
  std::uint64_t completed_ CLUTCH_GUARDED_BY(mutex_) = 0;
  std::deque<Ref<Event>> signals_ CLUTCH_GUARDED_BY(mutex_);
  /// The waits that have no signal, oldest first.
  std::deque<ParkedWait> waits_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
