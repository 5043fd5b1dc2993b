#pragma once

#include <memory>

#include "queue/event.h"
#include "queue/operation.h"

namespace clutch {

/// Counts a launch in the capture, which must be on. Returns the command that saves the launch, or
/// null if the launch is not to be saved. That command must go just before the launch, with the
/// same wait list. A failure to capture never fails the launch.
std::unique_ptr<Operation> capture_launch(const Kernel& kernel, Device& device,
                                          const NDRange& range) noexcept;

/// Waits until the event's command, which is or follows a save, has ended or is on its stream.
/// Without this wait, later commands would be parked, and a write among them would read its host
/// memory later than programs expect. Gives up if the save cannot begin soon, because the save may
/// be waiting for the caller.
void wait_for_saves(Event& event);

}  // namespace clutch
