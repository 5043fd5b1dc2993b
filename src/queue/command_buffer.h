#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "base/object.h"
#include "queue/mutable_command.h"
#include "queue/queue.h"

namespace clutch {

/// Commands that are recorded once and enqueued many times (cl_khr_command_buffer). They run in the
/// order of recording, which satisfies any sync points. Any thread may use a command buffer.
///
/// An update makes a new version of the commands. Runs that are already enqueued keep their
/// version.
class CommandBuffer : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::command_buffer;

  enum class State : std::uint8_t {
    recording,
    /// The command buffer is finalized, but one of its launches still lacks an argument.
    incomplete,
    executable,
  };

  struct Properties {
    /// The properties as the application gave them.
    std::vector<cl_properties> list;
    bool is_mutable = false;
    /// The application has promised that no update adds work-groups.
    bool asserts_group_counts = false;
  };

  struct Launch {
    /// A clone of the kernel that holds the launch's arguments. The clone never changes once the
    /// command buffer has it.
    Ref<Kernel> kernel;
    NDRange range;
  };

  CommandBuffer(Queue& queue, Properties properties);
  ~CommandBuffer() override;

  Queue& queue() const { return *queue_; }
  const Properties& properties() const { return properties_; }
  State state() const { return state_; }
  /// Throws CL_INVALID_OPERATION if the command buffer has been finalized.
  void require_recording() const;
  std::uint32_t command_count() const { return command_count_; }

  /// Records a command, and returns its number, counted from 1. The operation must be repeatable,
  /// or implement again(). A null operation does nothing.
  std::uint32_t record(std::unique_ptr<Operation> operation);
  /// Records a launch. If it lacks arguments, it is checked once an update has set them. `handle`
  /// may be null.
  std::uint32_t record(Launch launch, const Ref<MutableCommand>& handle);
  void finalize();

  NDRange range_of(const MutableCommand& command);
  /// Calls `edit` for each of `commands`, with its index in that list and a copy of its launch to
  /// change. If `edit` throws, or a changed launch is invalid, the command buffer stays as it was.
  void update(std::span<const MutableCommand* const> commands,
              const std::function<void(std::size_t place, Launch& launch)>& edit);

  /// Enqueues one run, on a queue of the same context and device. Returns the event of the run's
  /// last part, whose profiling times cover all the parts.
  Ref<Event> enqueue(Queue& queue, std::span<Event* const> wait_list, bool wants_event);

 private:
  struct Command {
    /// Null for a launch that lacks arguments. An operation that is not repeatable is only a
    /// template, from which each run makes a new operation.
    std::shared_ptr<Operation> operation;
    /// `launch.kernel` is null unless the command is a launch.
    Launch launch;
  };
  struct Part;
  /// The parts that one run gives to the scheduler, in order.
  using Version = std::vector<Part>;

  Command make_command(Launch launch) const;
  std::uint32_t append(Command command, const Ref<MutableCommand>& handle);
  /// Makes the version that later runs will use, and returns the version that it replaces.
  std::shared_ptr<const Version> publish();
  Version make_version(const Version& former) const;
  std::shared_ptr<const Version> version();

  const Ref<Queue> queue_;
  const Properties properties_;
  const std::shared_ptr<Mutex> issuing_ = std::make_shared<Mutex>();
  std::atomic<State> state_ = State::recording;
  std::atomic<std::uint32_t> command_count_ = 0;

  /// Guards `commands_` and `handles_`, and is held for the whole of an update, which may compile.
  /// It comes before every other lock. Enqueueing a run does not take it.
  std::mutex editing_;
  std::vector<Command> commands_;
  std::vector<Ref<MutableCommand>> handles_;

  /// A leaf lock.
  Mutex mutex_;
  /// Null until the command buffer is executable.
  std::shared_ptr<const Version> version_ CLUTCH_GUARDED_BY(mutex_);
  /// The same version, if no update can replace it. A run then needs neither the lock nor a share.
  std::atomic<const Version*> only_version_ = nullptr;
};

}  // namespace clutch
