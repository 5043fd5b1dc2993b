#include <algorithm>
#include <array>
#include <cstddef>

#include "base/align.h"
#include "device_info.h"
#include "newer_headers.h"
#include "program/local_size.h"

namespace clutch::api {
namespace {

void answer_nvidia(const DeviceProperties& facts, const NvidiaProperties& nvidia,
                   cl_device_info name, const InfoReply& reply) {
  const PciAddress pci = facts.pci.value_or(PciAddress{});
  switch (name) {
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
      return reply.value<cl_uint>(nvidia.compute_major);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
      return reply.value<cl_uint>(nvidia.compute_minor);
    case CL_DEVICE_REGISTERS_PER_BLOCK_NV:
      return reply.value<cl_uint>(nvidia.registers_per_block);
    case CL_DEVICE_WARP_SIZE_NV:
      return reply.value<cl_uint>(facts.simd_width);
    case CL_DEVICE_GPU_OVERLAP_NV:
      return reply.value<cl_bool>(nvidia.copy_engines > 0);
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV:
      return reply.value<cl_bool>(nvidia.kernel_timeout);
    case CL_DEVICE_INTEGRATED_MEMORY_NV:
      return reply.value<cl_bool>(facts.integrated);
    case CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV:
      return reply.value<cl_uint>(nvidia.copy_engines);
    case CL_DEVICE_PCI_BUS_ID_NV:
      return reply.value<cl_uint>(pci.bus);
    case CL_DEVICE_PCI_SLOT_ID_NV:
      return reply.value<cl_uint>(pci.device << 3 | pci.function);
    case CL_DEVICE_PCI_DOMAIN_ID_NV:
      return reply.value<cl_uint>(pci.domain);
    default:
      fail_unknown_query(name);
  }
}

/// The layout of cl_device_topology_amd.
struct AmdTopology {
  cl_uint type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD;
  std::array<cl_uchar, 17> unused{};
  cl_uchar bus;
  cl_uchar device;
  cl_uchar function;
};

void answer_amd(const Device& device, const AmdProperties& amd, cl_device_info name,
                const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  const PciAddress pci = facts.pci.value_or(PciAddress{});
  // From gfx10 on, HIP counts a pair of compute units as one, each with two SIMDs of 32 lanes.
  const bool is_rdna = amd.gfx_major >= 10;
  switch (name) {
    case CL_DEVICE_BOARD_NAME_AMD:
      return reply.string(amd.board_name);
    case CL_DEVICE_PCIE_ID_AMD:
      return reply.value<cl_uint>(amd.chip_id);
    case CL_DEVICE_TOPOLOGY_AMD:
      return reply.value<AmdTopology>({.bus = static_cast<cl_uchar>(pci.bus),
                                       .device = static_cast<cl_uchar>(pci.device),
                                       .function = static_cast<cl_uchar>(pci.function)});
    case CL_DEVICE_GFXIP_MAJOR_AMD:
      return reply.value<cl_uint>(amd.gfx_major);
    case CL_DEVICE_GFXIP_MINOR_AMD:
      return reply.value<cl_uint>(amd.gfx_minor);
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD:
      return reply.value<cl_uint>(facts.simd_width);
    case CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD:
      return reply.value<cl_uint>(4);
    case CL_DEVICE_SIMD_WIDTH_AMD:
      return reply.value<cl_uint>(is_rdna ? 32 : 16);
    case CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD:
      return reply.value<cl_uint>(1);
    case CL_DEVICE_GLOBAL_FREE_MEMORY_AMD: {
      // In KiB: all that is free, and then the largest free block.
      const size_t free = std::min(device.driver().available_memory(), device.memory_size());
      return reply.array(
          std::array{free / kibibyte, std::min(free, device.max_allocation()) / kibibyte});
    }
    case CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD:
      return reply.value<cl_uint>(amd.memory_bus_width / 32);
    case CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD:
      return reply.value<cl_uint>(4);
    case CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD:
      return reply.value<cl_uint>(256);
    case CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD:
      return reply.value<cl_uint>(facts.local_memory_size);
    case CL_DEVICE_LOCAL_MEM_BANKS_AMD:
      return reply.value<cl_uint>(32);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD:
      return reply.value<size_t>(usual_group_size);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD:
      return reply.value<size_t>(facts.max_group_size);
    case CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD:
      // The scalar cache.
      return reply.value<size_t>(16 * kibibyte);
    case CL_DEVICE_PROFILING_TIMER_OFFSET_AMD:
      // Profiling times are already on the host's clock.
      return reply.value<cl_ulong>(0);
    case CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD:
    case CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD:
      return reply.value<cl_uint>(0);
    default:
      fail_unknown_query(name);
  }
}

}  // namespace

void answer_vendor_query(const Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  if (facts.pci && name == CL_DEVICE_PCI_BUS_INFO_KHR) {
    const PciAddress& pci = *facts.pci;
    return reply.value<cl_device_pci_bus_info_khr>({pci.domain, pci.bus, pci.device, pci.function});
  }
  if (facts.nvidia) return answer_nvidia(facts, *facts.nvidia, name, reply);
  if (facts.amd) return answer_amd(device, *facts.amd, name, reply);
  fail_unknown_query(name);
}

}  // namespace clutch::api
