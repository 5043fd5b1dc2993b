// The stand-in libcuda's graphs, which may only be chains of kernels.

#include <cstddef>
#include <memory>
#include <vector>

#pragma GCC visibility push(default)
#include <cuda.h>
// The back end uses the versions of CUDA 11.
#undef cuGraphAddKernelNode
#undef cuGraphExecKernelNodeSetParams
extern "C" CUresult cuGraphAddKernelNode(CUgraphNode*, CUgraph, const CUgraphNode*, std::size_t,
                                         const CUDA_KERNEL_NODE_PARAMS_v1*);
extern "C" CUresult cuGraphExecKernelNodeSetParams(CUgraphExec, CUgraphNode,
                                                   const CUDA_KERNEL_NODE_PARAMS_v1*);
#pragma GCC visibility pop

#include "standin/core/operations.h"

struct CUgraphNode_st {
  std::size_t index;
  CUDA_KERNEL_NODE_PARAMS_v1 launch;
  std::vector<std::byte> parameters;

  void set(const CUDA_KERNEL_NODE_PARAMS_v1& given) {
    const auto* bytes = static_cast<const std::byte*>(given.extra[1]);
    launch = given;
    parameters.assign(bytes, bytes + *static_cast<const std::size_t*>(given.extra[3]));
  }
};

struct CUgraph_st {
  std::vector<std::unique_ptr<CUgraphNode_st>> nodes;
};

struct CUgraphExec_st {
  std::vector<CUgraphNode_st> nodes;
};

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  *graph = new CUgraph_st;
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              std::size_t count, const CUDA_KERNEL_NODE_PARAMS_v1* launch) {
  const bool chained = graph->nodes.empty()
                           ? count == 0
                           : count == 1 && dependencies[0] == graph->nodes.back().get();
  if (!chained) return CUDA_ERROR_NOT_SUPPORTED;
  *node = graph->nodes.emplace_back(std::make_unique<CUgraphNode_st>()).get();
  (*node)->index = graph->nodes.size() - 1;
  (*node)->set(*launch);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  *executable = new CUgraphExec_st;
  for (const auto& node : graph->nodes) (*executable)->nodes.push_back(*node);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  delete executable;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS_v1* launch) {
  executable->nodes.at(node->index).set(*launch);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  auto result = static_cast<CUresult>(clutch::standin::launch_graph());
  for (auto node = executable->nodes.begin(); node != executable->nodes.end() && !result; ++node) {
    std::size_t size = node->parameters.size();
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, node->parameters.data(),
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    const CUDA_KERNEL_NODE_PARAMS_v1& launch = node->launch;
    result = cuLaunchKernel(launch.func, launch.gridDimX, launch.gridDimY, launch.gridDimZ,
                            launch.blockDimX, launch.blockDimY, launch.blockDimZ,
                            launch.sharedMemBytes, stream, nullptr, extra);
  }
  return result;
}
