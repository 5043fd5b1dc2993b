#include <CL/cl_ext.h>

#include <vector>

#include "abi/executable.h"
#include "boundary/entry_points.h"
#include "ext/extension.h"

namespace clutch::api {
namespace {

void* find_function(std::string_view name) {
  CLUTCH_OFFER(clGetKernelSubGroupInfoKHR);
  return nullptr;
}

void answer_device(Device& device, cl_device_info name, const InfoReply& reply) {
  if (name != CL_DEVICE_SUB_GROUP_SIZES_INTEL) return;
  const std::uint32_t width = device.properties().simd_width;
  std::vector<size_t> sizes;
  for (std::uint32_t size = 1; size <= width; ++size) {
    if (has_sub_group_size(width, size)) sizes.push_back(size);
  }
  reply.array(sizes);
}

}  // namespace

// OpenCL C gets no macro for this extension, because kernels take that macro to mean one
// of Intel's GPUs.
const Extension extensions::required_subgroup_size{
    .name = "cl_intel_required_subgroup_size",
    .device_queries = answer_device,
};

const Extension extensions::subgroups{
    .name = "cl_khr_subgroups",
    .version = Extension::from_the_compiler,
    .functions = find_function,
};

}  // namespace clutch::api
