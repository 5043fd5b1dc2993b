#pragma once

#include <cstdint>
#include <span>

#include "gl/bridge.h"
#include "queue/queue.h"

namespace clutch::gl {

enum class Handover : std::uint8_t { acquire, release };

/// Enqueues an acquire or a release of the objects as one command. If an OpenGL context is current
/// on this thread, the command stays in order with that context's commands. The specification calls
/// this implicit synchronization (see "Synchronization With OpenGL", and
/// clEnqueueReleaseGLObjects). Returns as Queue::submit() does.
Ref<Event> hand_over(Queue& queue, Handover kind, std::span<Bridge* const> objects,
                     std::span<Event* const> wait_list, bool wants_event);

}  // namespace clutch::gl
