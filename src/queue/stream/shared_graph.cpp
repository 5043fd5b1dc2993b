#include "queue/stream/shared_graph.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/error.h"

namespace clutch {

std::shared_ptr<SharedGraph> SharedGraph::make(Driver& driver, std::span<const Node> nodes) {
  std::vector<GridLaunch> grids;
  std::ranges::transform(nodes, std::back_inserter(grids), &Node::grid);
  std::unique_ptr<LaunchGraph> graph;
  try {
    graph = driver.make_graph(grids);
  } catch (const Error&) {
    report_exception("making a graph");
  }
  return graph ? std::make_shared<SharedGraph>(driver, std::move(graph), nodes) : nullptr;
}

SharedGraph::SharedGraph(Driver& driver, std::unique_ptr<LaunchGraph> graph,
                         std::span<const Node> nodes)
    : driver_(driver), graph_(std::move(graph)) {
  for (const Node& node : nodes) {
    held_.push_back(node.identity);
    keep(*node.code);
  }
}

void SharedGraph::keep(Module& code) {
  if (std::ranges::find(code_, &code, &Ref<Module>::get) == code_.end()) code_.emplace_back(code);
}

bool SharedGraph::accept(std::span<const Node> nodes) {
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    if (node.identity == held_[index]) continue;
    if (!driver_.properties().updates_graphs || !driver_.suits_graphs(node.grid.function)) {
      return false;
    }
    keep(*node.code);
  }
  return !is_spoiled_;
}

bool SharedGraph::launch(StreamHandle stream, std::span<const Node> nodes) {
  if (is_spoiled_) return false;
  try {
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      if (nodes[index].identity == held_[index]) continue;
      graph_->update(index, nodes[index].grid);
      held_[index] = nodes[index].identity;
    }
  } catch (const Error&) {
    report_exception("updating a graph");
    is_spoiled_ = true;
    return false;
  }
  graph_->launch(stream);
  return true;
}

}  // namespace clutch
