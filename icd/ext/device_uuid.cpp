#include <CL/cl_ext.h>
#include <array>
#include <string>

#include "abi/compile_job.h"
#include "core/capabilities.h"
#include "ext/extension.h"

namespace clutch::api {
namespace {

std::array<cl_uchar, CL_UUID_SIZE_KHR> driver_uuid(const DeviceProperties& device) {
  const std::string digits = content_hash(driver_version(device));
  std::array<cl_uchar, CL_UUID_SIZE_KHR> uuid{};
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    uuid[i] = std::stoi(digits.substr(2 * i, 2), nullptr, 16);
  }
  return uuid;
}

void answer_device(Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  switch (name) {
    case CL_DEVICE_UUID_KHR:
      return reply.array(facts.uuid);
    case CL_DRIVER_UUID_KHR:
      return reply.array(driver_uuid(facts));
    // A LUID and its node mask are Windows' way to name an adapter.
    case CL_DEVICE_LUID_VALID_KHR:
    case CL_DEVICE_NODE_MASK_KHR:
      return reply.value<cl_uint>(0);
    case CL_DEVICE_LUID_KHR:
      return reply.array(std::array<cl_uchar, CL_LUID_SIZE_KHR>{});
    default:
      return;
  }
}

}  // namespace

const Extension extensions::device_uuid{
    .name = "cl_khr_device_uuid",
    .device_queries = answer_device,
};

}  // namespace clutch::api
