#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "base/error.h"
#include "device/driver.h"
#include "device/gpu_calls.h"

namespace clutch {

/// A launch's parameters, as the list of keys and values that the vendors call `extra`.
template <class Api>
struct ParameterBlock {
  explicit ParameterBlock(const GridLaunch& grid)
      : size(grid.parameters.size()),
        extra{reinterpret_cast<void*>(Api::launch_buffer_pointer),
              const_cast<std::byte*>(grid.parameters.data()),
              reinterpret_cast<void*>(Api::launch_buffer_size), &size,
              reinterpret_cast<void*>(Api::launch_end)} {}
  ParameterBlock(const ParameterBlock&) = delete;
  ParameterBlock& operator=(const ParameterBlock&) = delete;

  std::size_t size;
  std::array<void*, 5> extra;
};

/// A CUDA or HIP graph whose nodes are a chain of launches. GpuDriver describes the template
/// parameters.
template <class Api, class Context>
class GpuGraph final : public LaunchGraph {
 public:
  explicit GpuGraph(const GpuCalls<Api, Context>& calls)
      : calls_(calls), api_(calls.api), resets_(calls.driver.resets()) {}

  ~GpuGraph() override {
    if (is_destroyed()) return;
    if (executable_) calls_.dispose(api_.graph_exec_destroy, executable_);
    if (graph_) calls_.dispose(api_.graph_destroy, graph_);
  }

  void build(std::span<const GridLaunch> launches) {
    calls_.call(api_.graph_create, &graph_, 0U);
    for (const GridLaunch& grid : launches) {
      ParameterBlock<Api> block(grid);
      const auto kernel = Api::kernel_node(grid, block.extra.data());
      const std::size_t predecessors = nodes_.empty() ? 0 : 1;
      typename Api::GraphNode node = nullptr;
      calls_.call(api_.graph_add_kernel_node, &node, graph_,
                  predecessors == 0 ? nullptr : &nodes_.back(), predecessors, &kernel);
      nodes_.push_back(node);
    }
    // With no flags, the kernels take the priority of whichever stream the graph is launched on.
    calls_.call(api_.graph_instantiate, &executable_, graph_, 0U);
  }

  void update(std::size_t index, const GridLaunch& grid) override {
    require_alive();
    ParameterBlock<Api> block(grid);
    const auto kernel = Api::kernel_node(grid, block.extra.data());
    calls_.call(api_.graph_exec_set_kernel_node, executable_, nodes_[index], &kernel);
  }

  void launch(StreamHandle stream) override {
    require_alive();
    calls_.call(api_.graph_launch, executable_, reinterpret_cast<typename Api::Stream>(stream));
  }

 private:
  bool is_destroyed() const { return calls_.driver.resets() != resets_; }
  void require_alive() const {
    require(!is_destroyed(), CL_OUT_OF_RESOURCES, "the graph went with a reset of the device");
  }

  const GpuCalls<Api, Context>& calls_;
  const Api& api_;
  const std::uint32_t resets_;
  /// The graph must outlive the executable, because updates name the executable's nodes by the
  /// graph's.
  typename Api::Graph graph_ = nullptr;
  std::vector<typename Api::GraphNode> nodes_;
  typename Api::GraphExec executable_ = nullptr;
};

}  // namespace clutch
