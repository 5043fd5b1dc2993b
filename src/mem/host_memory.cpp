#include "mem/host_memory.h"

#include "base/align.h"
#include "base/error.h"
#include "base/log.h"

namespace clutch {

HostMemory HostMemory::pageable(std::uint64_t size) {
  HostMemory result;
  result.pageable_.reset(static_cast<std::byte*>(
      std::aligned_alloc(device_alignment, align_up(size, device_alignment))));
  require(result.data() != nullptr, CL_OUT_OF_HOST_MEMORY, "the host has no {} bytes free", size);
  return result;
}

HostMemory HostMemory::pinned(ContextMemory& memory, Device& device, std::uint64_t size) {
  try {
    HostMemory result;
    result.pinned_ = memory.allocate_pinned(device, size);
    return result;
  } catch (const Error& error) {
    if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
    log(LogLevel::info, "{} bytes stay pageable: {}", size, error.what());
    return pageable(size);
  }
}

}  // namespace clutch
