#include "queue/command_buffer.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "capture/recorder.h"
#include "queue/ops/recording.h"
#include "queue/ops/run_kernel.h"
#include "queue/ops/save_launch.h"

namespace clutch {

/// One command of a run. It either replays a recording, or makes a new operation for each run.
struct CommandBuffer::Part {
  /// Returns null if the part has nothing to do in this run.
  std::unique_ptr<Operation> make_operation(Device& device) const {
    if (recording) return recording->replay();
    const auto& [kernel, range] = command.launch;
    if (!kernel) return command.operation->again();
    if (is_capture) return capture_launch(*kernel, device, range);
    return std::make_unique<RunKernel>(*kernel, device, range, /*recorded=*/true);
  }

  /// The index in `commands_` of the first command that the part runs.
  std::size_t first;
  Ref<Recording> recording;
  Command command;
  /// The part saves the command's launch in a capture, and the next part runs the launch.
  bool is_capture = false;
};

CommandBuffer::CommandBuffer(Queue& queue, Properties properties)
    : Object(object_kind), queue_(queue), properties_(std::move(properties)) {}

CommandBuffer::~CommandBuffer() = default;

void CommandBuffer::require_recording() const {
  require(state_ == State::recording, CL_INVALID_OPERATION,
          "the command buffer has been finalized");
}

std::uint32_t CommandBuffer::record(std::unique_ptr<Operation> operation) {
  require(!operation || operation->repeatable() || operation->again(), CL_INVALID_OPERATION,
          "the command cannot be recorded");
  return append({.operation = std::move(operation)}, nullptr);
}

std::uint32_t CommandBuffer::record(Launch launch, const Ref<MutableCommand>& handle) {
  return append(make_command(std::move(launch)), handle);
}

CommandBuffer::Command CommandBuffer::make_command(Launch launch) const {
  Device& device = queue_->device();
  // A launch that lacks arguments waits for an update. But no update can mend a kernel that was not
  // built for the device, so RunKernel must refuse that one now.
  const bool must_wait = !launch.kernel->has_all_arguments() && launch.kernel->on(device);
  std::shared_ptr<Operation> operation;
  if (!must_wait) {
    operation =
        std::make_unique<RunKernel>(*launch.kernel, device, launch.range, /*recorded=*/true);
  }
  return {std::move(operation), std::move(launch)};
}

std::uint32_t CommandBuffer::append(Command command, const Ref<MutableCommand>& handle) {
  const std::lock_guard lock(editing_);
  require_recording();
  if (handle) {
    handle->index = commands_.size();
    handles_.push_back(handle);
  }
  if (command.operation || command.launch.kernel) commands_.push_back(std::move(command));
  return ++command_count_;
}

void CommandBuffer::finalize() {
  const std::lock_guard lock(editing_);
  require_recording();
  publish();
  if (!properties_.is_mutable) only_version_ = version().get();
}

NDRange CommandBuffer::range_of(const MutableCommand& command) {
  const std::lock_guard lock(editing_);
  return commands_[command.index].launch.range;
}

void CommandBuffer::update(std::span<const MutableCommand* const> commands,
                           const std::function<void(std::size_t, Launch&)>& edit) {
  // Declared before the lock, so that they are destroyed after it is released: destroying a buffer
  // runs the application's callbacks.
  std::map<std::size_t, Command> changed;
  std::shared_ptr<const Version> replaced;
  const std::lock_guard lock(editing_);
  for (std::size_t place = 0; place < commands.size(); ++place) {
    const Launch& old = commands_[commands[place]->index].launch;
    Launch& launch = changed[commands[place]->index].launch;
    if (!launch.kernel) launch = {make_ref<Kernel>(*old.kernel), old.range};
    edit(place, launch);
  }
  for (auto& [index, command] : changed) command = make_command(std::move(command.launch));

  const auto exchange = [&] {
    for (auto& [index, command] : changed) std::swap(commands_[index], command);
  };
  exchange();
  try {
    replaced = publish();
  } catch (...) {
    exchange();
    throw;
  }
}

std::shared_ptr<const CommandBuffer::Version> CommandBuffer::publish() {
  if (std::ranges::any_of(commands_, [](const Command& command) { return !command.operation; })) {
    state_ = State::incomplete;
    return nullptr;
  }
  const std::shared_ptr<const Version> former = version();
  auto next = std::make_shared<const Version>(former ? make_version(*former) : make_version({}));
  const Lock lock(mutex_);
  version_.swap(next);
  state_ = State::executable;
  return next;
}

CommandBuffer::Version CommandBuffer::make_version(const Version& former) const {
  Version parts;
  Recording::Operations run;
  const auto end_run = [&](std::size_t end) {
    const std::size_t first = end - run.size();
    // Take the last match, because a capture's part has the same `first` and comes before it.
    const auto alike = std::ranges::equal_range(former, first, {}, &Part::first);
    Ref<Recording> recording = alike.empty() ? nullptr : alike.back().recording;
    if (!recording || recording->operations().size() != run.size()) {
      recording = make_ref<Recording>(queue_->device(), std::move(run), issuing_);
    } else if (recording->operations() != run) {
      recording = make_ref<Recording>(*recording, std::move(run));
    }
    run.clear();
    parts.push_back({first, std::move(recording)});
  };
  for (std::size_t index = 0; index < commands_.size(); ++index) {
    const Command& command = commands_[index];
    const bool is_captured = command.launch.kernel && capture::is_on();
    const bool is_repeatable = command.operation->repeatable();
    if ((is_captured || !is_repeatable) && !run.empty()) end_run(index);
    if (is_captured) parts.push_back({.first = index, .command = command, .is_capture = true});
    if (is_repeatable) {
      run.push_back(command.operation);
    } else {
      parts.push_back({.first = index, .command = command});
    }
  }
  if (!run.empty() || parts.empty()) end_run(commands_.size());
  return parts;
}

std::shared_ptr<const CommandBuffer::Version> CommandBuffer::version() {
  const Lock lock(mutex_);
  return version_;
}

Ref<Event> CommandBuffer::enqueue(Queue& queue, std::span<Event* const> wait_list,
                                  bool wants_event) {
  const Version* current = only_version_;
  const std::shared_ptr<const Version> newest = current ? nullptr : version();
  if (!current) current = newest.get();
  require(current != nullptr, CL_INVALID_OPERATION, "{}",
          state_ == State::recording ? "the command buffer has not been finalized"
                                     : "a launch in the command buffer lacks an argument");
  // Make all the parts before submitting any, so that none runs if one cannot be made.
  boost::container::small_vector<Submission, 1> parts;
  for (const Part& part : *current) {
    std::unique_ptr<Operation> operation = part.make_operation(queue.device());
    if (!operation) continue;
    parts.push_back({CL_COMMAND_COMMAND_BUFFER_KHR, std::move(operation), wait_list, wants_event});
  }
  return queue.submit_as_one({parts.data(), parts.size()});
}

}  // namespace clutch
