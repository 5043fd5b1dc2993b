#include "gl/handover.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/log.h"
#include "gl/host_copy.h"
#include "gl/synchronization.h"

namespace clutch::gl {
namespace {

/// The state that an enqueue call shares with its command.
struct Call {
  /// Set while the command may use the application's context, which is current until the enqueue
  /// call returns.
  std::atomic<bool> lends_context = false;
  /// Set once the command has used the application's context. The driver then keeps that context
  /// and the stream in order.
  std::atomic<bool> is_ordered_by_driver = false;
};

/// The work of an acquire or a release. A copy is left out if it would change nothing, or would
/// destroy newer contents. Even a write-only object is copied in, because kernels may write only a
/// part of it.
///
/// A command that can start within its enqueue call uses the application's context and the queue's
/// stream, and no thread waits. Otherwise the command is host work, which starts when all the
/// commands before it have ended. In Clutch's own context, an unmap that waited behind a long
/// kernel would hold up every other queue's objects.
class Crossing final : public Operation {
 public:
  Crossing(OwnContext& own, Device& device, Handover kind, std::span<Bridge* const> objects,
           std::shared_ptr<Call> call)
      : own_(own), device_(device), acquires_(kind == Handover::acquire), call_(std::move(call)) {
    for (Bridge* object : objects) {
      if (std::ranges::count(objects_, object, &Object::bridge) != 0) continue;
      Buffer& memory = object->memory();
      // The device's copy is allocated now, so that the enqueue call reports any lack of memory.
      memory.address_on(device);
      objects_.push_back({object});
      accesses.push_back({memory, memory.window(), &device, false, false});
    }
    borrows_stream = call_->lends_context;
    if (acquires_ && borrows_stream) callers_commands_.emplace(own);
    for (const Object& object : objects_) object.bridge->begin_crossing();
  }

  /// A release that has failed still gives the objects back to OpenGL, so that the next acquire
  /// copies them.
  ~Crossing() override {
    if (!acquires_ && was_submitted_ && !is_done_) note_release();
    end_crossing();
  }

  void locate(const Situation& /*situation*/) override {
    was_submitted_ = true;
    for (std::size_t index = 0; index < objects_.size(); ++index) {
      auto& [bridge, copies] = objects_[index];
      copies = acquires_ ? bridge->needs_copy_in() || copies : bridge->may_be_newer();
      (acquires_ ? accesses[index].writes : accesses[index].reads) = copies;
    }
  }

  Route route(const Situation& /*situation*/) override {
    if (can_use_callers_context()) return Route::application;
    // Even a release that copies nothing must unmap its objects and mark them as released before
    // later commands start.
    const bool has_work =
        acquires_ ? std::ranges::any_of(objects_, &Object::copies) : !objects_.empty();
    return has_work ? Route::host : Route::none;
  }

  void run_application(StreamHandle stream) override {
    if (cross_in_callers_context(stream)) {
      call_->is_ordered_by_driver = true;
      return note_success();
    }
    device_.fences().record(stream)->wait();
    run_on_host();
  }

  void run_on_host() override {
    // The destructor must not release the objects again, because later commands may have started by
    // the time that a failed command on a stream is destroyed.
    is_done_ = true;
    try {
      if (callers_commands_) callers_commands_->wait();
      cross_in_own_context();
      for (const Object& object : objects_) {
        if (!object.copies || object.bridge->registration_on(device_)) continue;
        acquires_ ? object.bridge->copy_in_through_host(device_)
                  : object.bridge->copy_out_through_host(device_);
      }
    } catch (...) {
      acquires_ ? unmap() : note_release();
      throw;
    }
    note_success();
  }

  void note_failure() override {
    was_submitted_ = true;
    // After a failed acquire, the application may think that it has none of the objects.
    if (!acquires_ || objects_.size() == 1) return;
    for (const Object& object : objects_) object.bridge->note_failed_acquire();
  }

  Description describe() const override {
    std::uint64_t bytes = 0;
    for (const auto& [bridge, copies] : objects_) bytes += copies ? bridge->memory().size() : 0;
    if (bytes == 0) return {};
    return {"transfer", acquires_ ? "OpenGL to device" : "device to OpenGL", bytes};
  }

 private:
  struct Object {
    bool is_buffer() const { return bridge->contents().buffer != 0; }

    Bridge* bridge;
    bool copies = false;
  };

  static void require_all_unchanged(const Api& gl, std::span<const Object> objects) {
    for (const auto& [bridge, copies] : objects) {
      if (copies) require_unchanged(gl, bridge->source(), bridge->contents());
    }
  }

  bool can_use_callers_context() const {
    return call_->lends_context && own_.caller_has_shared_context();
  }

  /// Issues the maps, copies and unmaps to the stream. All the objects must be registered
  /// with the device.
  void cross(StreamHandle stream, std::span<const Object> objects) const {
    std::vector<Registration*> all;
    std::vector<Registration*> copied;
    for (const auto& [bridge, copies] : objects) {
      Registration* registration = bridge->registration_on(device_);
      require(registration != nullptr, CL_OUT_OF_RESOURCES, "the driver has refused an object");
      all.push_back(registration);
      if (copies) copied.push_back(registration);
    }
    Registration::map(stream, copied);
    for (const Registration* each : copied) {
      acquires_ ? each->copy_in(stream) : each->copy_out(stream);
    }
    if (!acquires_) Registration::unmap(stream, all);
  }

  /// Tries to do the work in the application's context. Returns false if the work is still
  /// to be done.
  bool cross_in_callers_context(StreamHandle stream) {
    // The command may be running on another thread, which is waiting for the queue.
    if (!can_use_callers_context()) return false;
    const bool all_exist = std::ranges::all_of(objects_, [&](const Object& each) {
      const Registration* registration = each.bridge->registration_on(device_);
      return registration && registration->exists(own_.functions());
    });
    if (!all_exist) return false;
    try {
      device_.driver().run_together([&] { cross(stream, objects_); });
      // CUDA goes on reporting the old size of a resized buffer. An image cannot be resized while
      // it is registered. This check overlaps the device's work.
      if (acquires_ && std::ranges::any_of(objects_, &Object::is_buffer)) {
        own_.run([&](const Api& gl) { require_all_unchanged(gl, objects_); });
      }
    } catch (const Error& error) {
      log(LogLevel::info, "a copy in the application's OpenGL context has failed: {}",
          error.what());
      return false;
    }
    callers_commands_.reset();
    return true;
  }

  /// Does the work for the registered objects in Clutch's own context. An object that the driver
  /// refuses is left to be copied through the host.
  void cross_in_own_context() const {
    std::vector<Object> registered;
    for (const Object& object : objects_) {
      const bool has_work = object.copies || (!acquires_ && object.bridge->is_mapped());
      if (has_work && object.bridge->registration_on(device_)) registered.push_back(object);
    }
    if (registered.empty()) return;
    const Stream stream = device_.streams().take();
    const auto succeeds = [&](std::span<const Object> objects) {
      try {
        cross(stream.get(), objects);
        return true;
      } catch (const Error& error) {
        log(LogLevel::info, "the device cannot copy an object of OpenGL's: {}", error.what());
        return false;
      }
    };
    const auto cross_all = [&](const Api& gl) {
      require_all_unchanged(gl, registered);
      if (!succeeds(registered)) {
        for (const Object& object : registered) {
          if (registered.size() == 1 || !succeeds({&object, 1})) {
            object.bridge->stop_using_registration();
          }
        }
      }
      // Other contexts are sure to see only the commands that this context has finished.
      acquires_ ? gl.Flush() : gl.Finish();
    };
    // Even after a failure, the stream may have some of the work.
    const auto wait = [&] { device_.fences().record(stream.get())->wait(); };
    try {
      own_.run(cross_all);
    } catch (...) {
      wait();
      throw;
    }
    wait();
  }

  void note_success() {
    is_done_ = true;
    if (!acquires_) note_release();
    for (const auto& [bridge, copies] : objects_) {
      if (acquires_ && copies) bridge->note_copy_in();
    }
    end_crossing();
  }

  void end_crossing() {
    if (std::exchange(has_ended_, true)) return;
    for (const Object& object : objects_) object.bridge->end_crossing();
  }

  void unmap() const {
    for (const Object& object : objects_) object.bridge->unmap();
  }

  void note_release() const {
    unmap();
    for (const Object& object : objects_) object.bridge->note_release();
  }

  OwnContext& own_;
  Device& device_;
  const bool acquires_;
  const std::shared_ptr<Call> call_;
  /// The objects are in the order of `accesses`, which keeps their buffers alive.
  std::vector<Object> objects_;
  /// The application's earlier OpenGL commands. An acquire waits for them if it cannot use the
  /// application's context after all.
  std::optional<CallersCommands> callers_commands_;
  bool was_submitted_ = false;
  bool is_done_ = false;
  /// Set once the bridges have stopped counting this command as pending.
  bool has_ended_ = false;
};

}  // namespace

Ref<Event> hand_over(Queue& queue, Handover kind, std::span<Bridge* const> objects,
                     std::span<Event* const> wait_list, bool wants_event) {
  OwnContext& own = queue.context().part<ShareGroup>().own_context();
  const bool acquires = kind == Handover::acquire;
  const bool keeps_order = !objects.empty() && own.caller_has_context();
  const auto is_registered = [&](const Bridge* each) {
    return each->registration_on(queue.device());
  };
  const auto call = std::make_shared<Call>();
  call->lends_context =
      keeps_order && own.caller_has_shared_context() && std::ranges::all_of(objects, is_registered);
  if (acquires && keeps_order && !call->lends_context) finish_callers_commands(own);

  const bool may_wait = keeps_order && !acquires;
  const std::unique_ptr<Call, void (*)(Call*)> ends_loan(
      call.get(), [](Call* ended) { ended->lends_context = false; });
  Ref<Event> event = queue.submit(
      {.type = acquires ? cl_command_type{CL_COMMAND_ACQUIRE_GL_OBJECTS}
                        : cl_command_type{CL_COMMAND_RELEASE_GL_OBJECTS},
       .operation = std::make_unique<Crossing>(own, queue.device(), kind, objects, call),
       .wait_list = wait_list,
       .wants_event = wants_event || may_wait});
  call->lends_context = false;
  // If this call has waited for the release and returns no event, it reports a failure as a
  // blocking call does.
  if (may_wait && !call->is_ordered_by_driver && wait_for_release(*event) && !wants_event) {
    const cl_int status = event->wait();
    require(status == CL_COMPLETE, status, "the release, or a command before it, has failed");
  }
  return event;
}

}  // namespace clutch::gl
