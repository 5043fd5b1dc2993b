#pragma once

#include <memory>
#include <vector>

#include "queue/operation.h"

namespace clutch {

/// Repeatable operations that a stream takes as one command. Launches that follow each other go
/// as a graph, where the back end has them. Once made, it is used only under the scheduler's lock.
class Recording : public RefCounted {
 public:
  Recording(Device& device, std::vector<std::shared_ptr<Operation>> operations);

  /// An operation that does all of them once. Any thread may call it.
  std::unique_ptr<Operation> replay();

  void issue(StreamHandle stream);
  bool uses(const Allocation& allocation) const;

 private:
  /// One or the other.
  struct Step {
    Operation* operation = nullptr;
    std::unique_ptr<LaunchGraph> graph;
  };

  void add_launches(Driver& driver, std::span<const std::shared_ptr<Operation>> launches);

  const std::vector<std::shared_ptr<Operation>> operations_;
  std::vector<Step> steps_;
  std::vector<Access> accesses_;
};

}  // namespace clutch
