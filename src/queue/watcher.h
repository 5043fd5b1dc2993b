#pragma once

#include <cstdint>

/// The watcher is the one background thread that follows the streams of every queue, for as long as
/// any has work. It never waits for a fence and does nothing slow, so no queue can keep it from
/// another. Any thread may call these functions, and their lock is a leaf.
namespace clutch {

class Queue;

namespace watcher {

/// Has the watcher call Queue::tend() at `time` on the host's clock. An earlier request stands.
void visit_by(Queue& queue, std::uint64_t time);
/// Cancels the queue's visit. The queue's destructor calls this.
void forget(Queue& queue);

}  // namespace watcher
}  // namespace clutch
