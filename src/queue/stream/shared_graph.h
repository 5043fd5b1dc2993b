#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "program/module.h"

namespace clutch {

/// A graph that several versions of a recording share. Each run brings its own launches, and first
/// updates the nodes that hold different launches, so the versions may run in any order. The graph
/// keeps loaded every module that it has been given. The caller of accept() or launch() holds the
/// lock that all those versions are issued under.
class SharedGraph {
 public:
  struct Node {
    /// A number that no other launch in the process has.
    std::uint64_t identity;
    GridLaunch grid;
    Module* code;
  };

  /// Null if the driver makes no graph of these launches.
  static std::shared_ptr<SharedGraph> make(Driver& driver, std::span<const Node> nodes);
  SharedGraph(Driver& driver, std::unique_ptr<LaunchGraph> graph, std::span<const Node> nodes);

  /// Returns whether launch() may be given these nodes. There must be as many nodes as the graph
  /// was made with.
  bool accept(std::span<const Node> nodes);
  /// Returns false, having launched nothing, if the driver has ever refused an update.
  bool launch(StreamHandle stream, std::span<const Node> nodes);
  bool is_spoiled() const { return is_spoiled_; }

 private:
  void keep(Module& code);

  Driver& driver_;
  std::atomic<bool> is_spoiled_ = false;
  /// The identity of each node's launch.
  std::vector<std::uint64_t> held_;
  std::vector<Ref<Module>> code_;
  /// The graph is declared last, so that it is destroyed before the modules in `code_`.
  const std::unique_ptr<LaunchGraph> graph_;
};

}  // namespace clutch
