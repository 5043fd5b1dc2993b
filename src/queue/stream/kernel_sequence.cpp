#include "queue/stream/kernel_sequence.h"

#include <cstring>
#include <iterator>

#include "base/error.h"
#include "base/threads.h"

namespace clutch {

KeptLaunch::KeptLaunch(const PlainLaunch& launch)
    : code_(&launch.code),
      shape_(launch.grid),
      parameters_(shape_.parameters.data(), shape_.parameters.data() + shape_.parameters.size()) {}

GridLaunch KeptLaunch::grid() const {
  GridLaunch whole = shape_;
  whole.parameters = {parameters_.data(), parameters_.size()};
  return whole;
}

bool KeptLaunch::same_as(const KeptLaunch& other) const {
  // The arrays' own comparison would call memcmp.
  for (std::size_t d = 0; d < 3; ++d) {
    if (shape_.groups[d] != other.shape_.groups[d] ||
        shape_.local_size[d] != other.shape_.local_size[d])
      return false;
  }
  return shape_.dynamic_local_size == other.shape_.dynamic_local_size &&
         std::memcmp(parameters_.data(), other.parameters_.data(), parameters_.size()) == 0;
}

KernelSequence::KernelSequence(std::span<const KeptLaunch> launches) {
  std::ranges::transform(launches, std::back_inserter(kernels_), &KeptLaunch::identity);
}

void KernelSequence::prepare(Driver& driver, std::span<const KeptLaunch> launches,
                             unsigned sightings) try {
  LaunchGraph* graph = live_graph();
  // The graph was dropped with a released program, and a new kernel has the same handle.
  if (graph_ && !graph) start_over();
  if (graph) {
    for (std::size_t index = 0; index < launches.size(); ++index) {
      if (launches[index].same_as(launches_[index])) continue;
      graph->update(index, launches[index].grid());
      launches_[index] = launches[index];
    }
  } else if (++sightings_ >= sightings) {
    launches_.assign(launches.begin(), launches.end());
    std::vector<GridLaunch> grids;
    std::ranges::transform(launches, std::back_inserter(grids), &KeptLaunch::grid);
    graph_ = std::make_shared<WeakGraph>(driver.make_graph(grids));
    for (const KeptLaunch& launch : launches) launch.code().graphs().add(graph_);
  }
} catch (...) {
  report_exception("preparing a graph");
  start_over();
}

bool KernelSequence::replay(StreamHandle stream) try {
  LaunchGraph* graph = live_graph();
  if (graph) graph->launch(stream);
  return graph != nullptr;
} catch (...) {
  report_exception("replaying launches");
  start_over();
  return false;
}

void KernelSequence::start_over() noexcept {
  const MustNotFail must_not_fail;
  try {
    // The queue's lock is held, and destroying a graph takes up to a millisecond.
    static JobQueue& disposal = *new JobQueue(1);
    if (live_graph()) disposal.post([graph = graph_] { graph->drop(); });
  } catch (...) {
    // The graph is still dropped when one of its programs is destroyed.
    report_exception("releasing a graph");
  }
  graph_.reset();
  launches_.clear();
  sightings_ = 0;
}

}  // namespace clutch
