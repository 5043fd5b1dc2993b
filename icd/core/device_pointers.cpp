#include <CL/cl_clutch_native.h>
#include <CL/cl_ext.h>

#include "core/device_info.h"
#include "core/memory_report.h"
#include "core/pointers.h"

namespace clutch::api {
namespace {

using Capabilities = cl_device_unified_shared_memory_capabilities_intel;

constexpr Capabilities access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
constexpr Capabilities atomic = CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
constexpr Capabilities concurrent = CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;

}  // namespace

cl_native_api_clutch native_api_of(const Device& device) {
  if (device.properties().nvidia) return CL_NATIVE_API_CUDA_CLUTCH;
  return device.properties().amd ? CL_NATIVE_API_HIP_CLUTCH : CL_NATIVE_API_CPU_CLUTCH;
}

void answer_pointer_query(Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  const Capabilities beyond_device = access | (facts.has_atomics_in_host_memory ? atomic : 0);
  switch (name) {
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.value<cl_device_svm_capabilities>(
          CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
          (facts.has_managed_memory ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0));
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(beyond_device | concurrent);
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(access | atomic);
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(beyond_device | (facts.has_managed_memory ? concurrent : 0));
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(access);
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(0);
    case CL_DEVICE_NATIVE_API_CLUTCH:
      return reply.value<cl_native_api_clutch>(native_api_of(device));
    case CL_DEVICE_NATIVE_DEVICE_CLUTCH:
      return reply.value<cl_int>(device.driver().ordinal());
    case CL_DEVICE_NATIVE_CONTEXT_CLUTCH:
      return reply.value<void*>(device.lease_anew().device().driver().native_context());
    case CL_DEVICE_DEVICE_MEMORY_ACCOUNT_CLUTCH:
      return reply.value<cl_memory_account_clutch>(read_account(device, MemoryKind::device));
    case CL_DEVICE_PINNED_MEMORY_ACCOUNT_CLUTCH:
      return reply.value<cl_memory_account_clutch>(read_account(device, MemoryKind::pinned));
    case CL_DEVICE_MANAGED_MEMORY_ACCOUNT_CLUTCH:
      return reply.value<cl_memory_account_clutch>(read_account(device, MemoryKind::managed));
    default:
      return answer_identity_query(device, name, reply);
  }
}

}  // namespace clutch::api
