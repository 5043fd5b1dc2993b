#include "queue/ops/recording.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"

namespace clutch {
namespace {

class Replay final : public Operation {
 public:
  explicit Replay(Recording& recording) : recording_(recording) {}

  Route route(const Situation& /*situation*/) override { return Route::stream; }
  void issue(StreamHandle stream) override { recording_->issue(stream); }
  void visit_buffers(const BufferVisitor& visit) const override {
    for (const auto& operation : recording_->operations()) operation->visit_buffers(visit);
  }
  bool reaches_any_allocation() const override {
    return std::ranges::any_of(recording_->operations(), &Operation::reaches_any_allocation);
  }

 private:
  Ref<Recording> recording_;
};

bool is_launch(const std::shared_ptr<Operation>& operation) {
  return operation->plain_launch().has_value();
}

}  // namespace

Recording::Recording(Device& device, std::vector<std::shared_ptr<Operation>> operations)
    : operations_(std::move(operations)) {
  // All that any of them reads is brought to the device before the first.
  std::set<std::tuple<const Storage*, std::uint64_t, std::uint64_t, bool, bool>> seen;
  for (const std::shared_ptr<Operation>& operation : operations_) {
    for (const Access& access : operation->accesses) {
      if (!Access::matters(*access.buffer, access.writes)) continue;
      const auto [begin, end] = access.range;
      if (seen.emplace(&access.buffer->storage(), begin, end, access.reads, access.writes).second) {
        accesses_.push_back(access);
      }
    }
  }

  for (auto next = operations_.begin(); next != operations_.end();) {
    const auto other = std::find_if_not(next, operations_.end(), is_launch);
    add_launches(device.driver(), {next, other});
    next = other;
    if (next != operations_.end()) steps_.push_back({.operation = next++->get()});
  }
}

void Recording::add_launches(Driver& driver, std::span<const std::shared_ptr<Operation>> launches) {
  std::vector<GridLaunch> grids;
  for (const std::shared_ptr<Operation>& operation : launches) {
    if (const auto launch = operation->plain_launch()) grids.push_back(launch->grid);
  }
  std::unique_ptr<LaunchGraph> graph;
  try {
    // Each graph takes device memory, so a launch among other commands gets none to itself.
    const bool is_all = operations_.size() == 1 && driver.properties().graphs_launch_sooner;
    if (grids.size() >= (is_all ? 1 : 2)) graph = driver.make_graph(grids);
  } catch (const Error&) {
    report_exception("making a graph");
  }
  if (graph) return steps_.push_back({.graph = std::move(graph)});
  for (const std::shared_ptr<Operation>& launch : launches) steps_.push_back({launch.get()});
}

std::unique_ptr<Operation> Recording::replay() {
  auto operation = std::make_unique<Replay>(*this);
  operation->accesses.assign(accesses_.begin(), accesses_.end());
  return operation;
}

void Recording::issue(StreamHandle stream) {
  const Lock lock(mutex_);
  for (const Step& step : steps_) {
    if (step.graph) {
      step.graph->launch(stream);
    } else {
      step.operation->issue(stream);
    }
  }
}

}  // namespace clutch
