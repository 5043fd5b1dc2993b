// The properties and the functions of external semaphores are in semaphore.cpp.

#include <CL/cl_ext.h>

#include "boundary/given_descriptor.h"
#include "device/vulkan/exporter.h"
#include "ext/extension.h"

namespace clutch::api {
namespace {

void answer_device(Device& device, cl_device_info name, const InfoReply& reply) {
  constexpr cl_external_semaphore_handle_type_khr type = CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR;
  if (name == CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR) reply.value_if(true, type);
  if (name == CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR) {
    reply.value_if(vulkan::can_export_semaphores(device), type);
  }
}

}  // namespace

const Extension extensions::external_semaphore{
    .name = "cl_khr_external_semaphore",
    .version = CL_MAKE_VERSION(1, 0, 1),
    .available = imports_descriptors,
    .device_queries = answer_device,
};

const Extension extensions::external_semaphore_opaque_fd{
    .name = "cl_khr_external_semaphore_opaque_fd",
    .available = imports_descriptors,
};

}  // namespace clutch::api
