#include "queue/ops/replay_plan.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace clutch {

ReplayPlan::Step::Step(std::shared_ptr<Operation> operation, Choice choice)
    : operation_(std::move(operation)), code_(choice.code), shape_(choice.shape) {
  if (!choice.is_base()) {
    dispatch_ = std::make_unique<Dispatch>(operation_->recorded_launch()->base);
    dispatch_->follow(std::move(choice));
  }
  static std::atomic<std::uint64_t> launches = 0;
  if (const auto launch = dispatch_ ? dispatch_->plain() : operation_->plain_launch()) {
    node_ = {launches.fetch_add(1, std::memory_order_relaxed), launch->grid, &launch->code};
  }
}

void ReplayPlan::Step::issue(StreamHandle stream) {
  dispatch_ ? dispatch_->issue(stream) : operation_->issue(stream);
}

ReplayPlan::ReplayPlan(Driver& driver, Steps steps, bool lasting)
    : driver_(driver), steps_(std::move(steps)) {
  find_stretches();
  for (Stretch& stretch : stretches_) {
    if (lasting && deserves_graph(stretch)) {
      stretch.graph = SharedGraph::make(driver, stretch.launches);
    }
  }
}

ReplayPlan::ReplayPlan(const ReplayPlan& former, Steps steps)
    : driver_(former.driver_), steps_(std::move(steps)), lost_graph_(former.lost_graph_) {
  find_stretches();
  for (Stretch& stretch : stretches_) {
    if (!deserves_graph(stretch)) continue;
    const auto old =
        std::ranges::lower_bound(former.stretches_, stretch.first, {}, &Stretch::first);
    const bool is_alike = old != former.stretches_.end() && old->first == stretch.first &&
                          old->launches.size() == stretch.launches.size();
    if (is_alike && (!old->graph || old->graph->accept(stretch.launches))) {
      stretch.graph = old->graph;
    } else {
      lost_graph_ = true;
    }
  }
}

void ReplayPlan::find_stretches() {
  const auto is_plain = [](const std::shared_ptr<Step>& step) { return step->node().has_value(); };
  for (auto step = steps_.begin(); step != steps_.end();) {
    Stretch& stretch =
        stretches_.emplace_back(Stretch{.first = std::size_t(step - steps_.begin())});
    stretch.launches.reserve(std::find_if_not(step, steps_.end(), is_plain) - step);
    for (; step != steps_.end(); ++step) {
      const std::optional<SharedGraph::Node>& node = (*step)->node();
      if (!node) break;
      stretch.launches.push_back(*node);
    }
    if (stretch.launches.empty()) ++step;
  }
}

bool ReplayPlan::deserves_graph(const Stretch& stretch) const {
  // Each graph takes device memory, so a single launch gets one only if it is the whole plan.
  const bool is_all = steps_.size() == 1 && driver_.properties().graphs_launch_sooner;
  return stretch.launches.size() >= (is_all ? 1 : 2);
}

bool ReplayPlan::has_lost_graphs() const {
  return lost_graph_ || std::ranges::any_of(stretches_, [](const Stretch& stretch) {
           return stretch.graph && stretch.graph->is_spoiled();
         });
}

void ReplayPlan::issue(StreamHandle stream) const {
  for (const Stretch& stretch : stretches_) {
    if (stretch.launches.empty()) {
      steps_[stretch.first]->issue(stream);
    } else if (!stretch.graph || !stretch.graph->launch(stream, stretch.launches)) {
      for (const SharedGraph::Node& launch : stretch.launches) {
        GridLaunch grid = launch.grid;
        // The run may be timed, so its first kernel must not start before its first timestamp.
        grid.may_start_early &= &launch != stretches_.front().launches.data();
        driver_.launch(stream, grid);
      }
    }
  }
}

}  // namespace clutch
