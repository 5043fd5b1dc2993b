#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <vector>

#include "boundary/entry.h"
#include "boundary/handles.h"
#include "ext/extension.h"
#include "mem/buffer.h"
#include "program/kernel.h"
#include "queue/context_queues.h"

namespace clutch::api {
namespace {

cl_int clSetKernelArgDevicePointerEXT(cl_kernel handle, cl_uint index,
                                      cl_mem_device_address_ext address) {
  return guarded([&] {
    Kernel& kernel = unwrap(handle);
    require(kernel.argument(index).kind == ArgumentInfo::Kind::global_pointer, CL_INVALID_ARG_INDEX,
            "argument {} of kernel '{}' is not a global pointer", index, kernel.info().name);
    kernel.set_address(index, address);
  });
}

void* find_function(std::string_view name) {
  CLUTCH_OFFER(clSetKernelArgDevicePointerEXT);
  return nullptr;
}

std::vector<DeviceAddress> device_addresses(Buffer& buffer) {
  const auto& properties = (buffer.parent() ? *buffer.parent() : buffer).properties();
  // No property is named CL_TRUE, so the pair cannot be a value and the next name.
  constexpr std::array<cl_mem_properties, 2> wanted{CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE};
  require(!std::ranges::search(properties, wanted).empty(), CL_INVALID_OPERATION,
          "the buffer was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT");
  buffer.context().part<ContextQueues>().expose_buffers();
  return buffer.publish_addresses();
}

void answer_memory(Buffer& buffer, cl_mem_info name, const InfoReply& reply) {
  if (name == CL_MEM_DEVICE_ADDRESS_EXT) reply.array(device_addresses(buffer));
}

}  // namespace

const Extension extensions::buffer_device_address{
    .name = "cl_ext_buffer_device_address",
    .version = CL_MAKE_VERSION(1, 0, 2),
    .functions = find_function,
    .memory_queries = answer_memory,
};

}  // namespace clutch::api
