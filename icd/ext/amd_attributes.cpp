// cl_amd_device_attribute_query. What HIP does not report is the same on every GCN, CDNA and RDNA
// processor, or follows from the generation.

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "base/align.h"
#include "base/host.h"
#include "boundary/vendor_names.h"
#include "ext/extension.h"
#include "program/local_size.h"

namespace clutch::api {
namespace {

/// cl_device_topology_amd, of AMD's headers.
struct Topology {
  cl_uint type_pcie = 1;
  std::array<cl_uchar, 17> unused{};
  cl_uchar bus;
  cl_uchar device;
  cl_uchar function;
};

/// What to add to a profiling time to get nanoseconds since 1970.
cl_ulong profiling_timer_offset() {
  const std::chrono::nanoseconds since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return since_1970.count() - host_nanoseconds();
}

/// Returns the total free memory and the largest free block, in KiB.
std::array<size_t, 2> free_memory(const Device& device) {
  const std::uint64_t available =
      std::min(device.driver().available_memory(), device.memory_size());
  return {available / kibibyte, std::min(available, device.max_allocation()) / kibibyte};
}

void answer_device(Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  const AmdProperties amd = facts.amd.value_or(AmdProperties{});
  const PciAddress pci = facts.pci.value_or(PciAddress{});
  switch (name) {
    case CL_DEVICE_BOARD_NAME_AMD:
      return reply.string(amd.board_name);
    case CL_DEVICE_TOPOLOGY_AMD:
      return reply.value<Topology>({.bus = static_cast<cl_uchar>(pci.bus),
                                    .device = static_cast<cl_uchar>(pci.device),
                                    .function = static_cast<cl_uchar>(pci.function)});
    case CL_DEVICE_PCIE_ID_AMD:
      return reply.value<cl_uint>(amd.chip_id);
    case CL_DEVICE_GFXIP_MAJOR_AMD:
      return reply.value<cl_uint>(amd.gfx_major);
    case CL_DEVICE_GFXIP_MINOR_AMD:
      return reply.value<cl_uint>(amd.gfx_minor);
    case CL_DEVICE_PROFILING_TIMER_OFFSET_AMD:
      return reply.value<cl_ulong>(profiling_timer_offset());
    case CL_DEVICE_GLOBAL_FREE_MEMORY_AMD:
      return reply.array(free_memory(device));
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD:
      return reply.value<cl_uint>(facts.simd_width);
    case CL_DEVICE_SIMD_WIDTH_AMD:
      return reply.value<cl_uint>(amd.gfx_major >= 10 ? 32 : 16);
    case CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD:
      return reply.value<cl_uint>(1);
    // On RDNA, what HIP counts as a compute unit is a pair of them.
    case CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD:
    case CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD:
    // HIP spreads its streams over this many hardware queues.
    case CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD:
      return reply.value<cl_uint>(4);
    case CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD:
      return reply.value<cl_uint>(amd.memory_bus_width / 32);
    case CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD:
      return reply.value<cl_uint>(256);
    case CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD:
      return reply.value<cl_uint>(facts.local_memory_size);
    case CL_DEVICE_LOCAL_MEM_BANKS_AMD:
      return reply.value<cl_uint>(32);
    case CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD:
    case CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD:
    case CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD:
      return reply.value<cl_uint>(0);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD:
      return reply.value<size_t>(usual_group_size);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD:
      return reply.value<size_t>(facts.max_group_size);
    case CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD:
      return reply.value<size_t>(16 * kibibyte);
    default:
      return;
  }
}

}  // namespace

const Extension extensions::amd_attributes{
    .name = "cl_amd_device_attribute_query",
    .available = [](const DeviceProperties& device) { return device.amd.has_value(); },
    .device_queries = answer_device,
};

}  // namespace clutch::api
