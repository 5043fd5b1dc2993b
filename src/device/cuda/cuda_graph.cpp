#include "device/cuda/cuda_graph.h"

#include <vector>

#include "device/gpu_driver.h"

namespace clutch::cuda {
namespace {

/// A launch as a graph's node takes it. It points into itself and into the GridLaunch.
struct KernelNode {
  explicit KernelNode(const GridLaunch& grid)
      : block(grid),
        description{.func = reinterpret_cast<CUfunction>(grid.function),
                    .gridDimX = grid.groups[0],
                    .gridDimY = grid.groups[1],
                    .gridDimZ = grid.groups[2],
                    .blockDimX = grid.local_size[0],
                    .blockDimY = grid.local_size[1],
                    .blockDimZ = grid.local_size[2],
                    .sharedMemBytes = grid.dynamic_local_size,
                    .extra = block.extra.data()} {}

  ParameterBlock<Api> block;
  CUDA_KERNEL_NODE_PARAMS_v1 description;
};

class CudaGraph final : public LaunchGraph {
 public:
  CudaGraph(const Api& api, PrimaryContext& context) : api_(api), context_(context) {}

  ~CudaGraph() override {
    try {
      const CurrentContext current = context_.enter();
      // The driver keeps what its launches in flight need.
      if (executable_) api_.check(api_.graph_exec_destroy, executable_);
      if (graph_) api_.check(api_.graph_destroy, graph_);
    } catch (...) {
      report_exception("releasing a graph");
    }
  }

  void build(std::span<const GridLaunch> launches) {
    const CurrentContext current = context_.enter();
    api_.check(api_.graph_create, &graph_, 0U);
    for (const GridLaunch& grid : launches) {
      const KernelNode kernel(grid);
      const std::size_t predecessors = nodes_.empty() ? 0 : 1;
      CUgraphNode node = nullptr;
      api_.check(api_.graph_add_kernel_node, &node, graph_,
                 predecessors == 0 ? nullptr : &nodes_.back(), predecessors, &kernel.description);
      nodes_.push_back(node);
    }
    api_.check(api_.graph_instantiate, &executable_, graph_, 0U);
  }

  void update(std::size_t index, const GridLaunch& grid) override {
    const CurrentContext current = context_.enter();
    const KernelNode kernel(grid);
    api_.check(api_.graph_exec_set_kernel_node, executable_, nodes_[index], &kernel.description);
  }

  void launch(StreamHandle stream) override {
    const CurrentContext current = context_.enter();
    api_.check(api_.graph_launch, executable_, reinterpret_cast<CUstream>(stream));
  }

 private:
  const Api& api_;
  PrimaryContext& context_;
  /// It must outlive the executable, whose nodes are named by its own.
  CUgraph graph_ = nullptr;
  std::vector<CUgraphNode> nodes_;
  CUgraphExec executable_ = nullptr;
};

}  // namespace

std::unique_ptr<LaunchGraph> make_launch_graph(const Api& api, PrimaryContext& context,
                                               std::span<const GridLaunch> launches) {
  auto graph = std::make_unique<CudaGraph>(api, context);
  graph->build(launches);
  return graph;
}

}  // namespace clutch::cuda
