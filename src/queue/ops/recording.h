#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "queue/operation.h"

namespace clutch {

/// Repeatable operations that a stream takes as one command. Launches that follow each other go
/// as a graph, where the back end has them. Any thread may use it.
class Recording : public RefCounted {
 public:
  Recording(Device& device, std::vector<std::shared_ptr<Operation>> operations);

  /// An operation that does all of them once.
  std::unique_ptr<Operation> replay();

  void issue(StreamHandle stream);
  std::span<const std::shared_ptr<Operation>> operations() const { return operations_; }

 private:
  /// One or the other.
  struct Step {
    Operation* operation = nullptr;
    std::unique_ptr<LaunchGraph> graph;
  };

  void add_launches(Driver& driver, std::span<const std::shared_ptr<Operation>> launches);

  const std::vector<std::shared_ptr<Operation>> operations_;
  /// Several queues may replay it at once. This lock comes after a queue's.
  Mutex mutex_;
  std::vector<Step> steps_;
  std::vector<Access> accesses_;
};

}  // namespace clutch
