#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "queue/operation.h"
#include "queue/stream/shared_graph.h"

namespace clutch {

/// A recording's operations in the form in which they are issued, with one Choice for each launch.
/// Consecutive launches are issued as a graph. A plan never changes, and any thread may use it.
class ReplayPlan {
 public:
  /// One operation, and the way in which it runs. Plans share the steps that they have in common.
  class Step {
   public:
    Step(std::shared_ptr<Operation> operation, Choice choice);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;

    bool follows(const Choice& choice) const {
      return !choice.trial && choice.code == code_ && choice.shape == shape_;
    }
    /// Empty unless the step is one launch and nothing else.
    const std::optional<SharedGraph::Node>& node() const { return node_; }
    void issue(StreamHandle stream);

   private:
    const std::shared_ptr<Operation> operation_;
    const KernelCode* const code_;
    const Sizes shape_;
    /// Null if the operation runs as it was recorded.
    std::unique_ptr<Dispatch> dispatch_;
    std::optional<SharedGraph::Node> node_;
  };
  using Steps = std::vector<std::shared_ptr<Step>>;

  /// A plan that is not `lasting` is for one run, and makes no graph.
  ReplayPlan(Driver& driver, Steps steps, bool lasting);
  /// Makes a plan with new steps. It creates no graph, but shares each graph of `former` that can
  /// hold the new launches. No other thread may be issuing a plan that has those graphs.
  ReplayPlan(const ReplayPlan& former, Steps steps);

  const Steps& steps() const { return steps_; }
  /// Whether some launches are issued one by one, although a new plan would put them in a graph.
  bool has_lost_graphs() const;
  /// No other thread may be issuing any of the same operations.
  void issue(StreamHandle stream) const;

 private:
  /// A run of consecutive plain launches, which begins at the step `first`. If `launches` is empty,
  /// the stretch is one step of another kind.
  struct Stretch {
    std::size_t first;
    std::vector<SharedGraph::Node> launches;
    std::shared_ptr<SharedGraph> graph;
  };

  void find_stretches();
  bool deserves_graph(const Stretch& stretch) const;

  Driver& driver_;
  const Steps steps_;
  std::vector<Stretch> stretches_;
  bool lost_graph_ = false;
};

}  // namespace clutch
