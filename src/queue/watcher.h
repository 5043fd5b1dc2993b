#pragma once

#include <cstdint>

/// The one background thread that follows every queue's streams, while there is work on any. It
/// never waits for a fence and does nothing slow, so no queue can keep it from another. Any thread
/// may call these, and their lock is a leaf.
namespace clutch {

class Queue;

namespace watcher {

/// Has Queue::tend() called at that time on the host's clock, or earlier if that was asked for.
void visit_by(Queue& queue, std::uint64_t time);
/// For the queue's destructor.
void forget(Queue& queue);

}  // namespace watcher
}  // namespace clutch
