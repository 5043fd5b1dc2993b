#include <CL/cl_ext.h>

#include "ext/extension.h"

namespace clutch::api {
namespace {

/// The extension's other queries are core ones since OpenCL 3.0.
void answer_device(Device& /*device*/, cl_device_info name, const InfoReply& reply) {
  if (name != CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR) return;
  reply.value<cl_version>(CL_MAKE_VERSION(1, 2, 0));
}

}  // namespace

const Extension extensions::extended_versioning{
    .name = "cl_khr_extended_versioning",
    .device_queries = answer_device,
};

}  // namespace clutch::api
