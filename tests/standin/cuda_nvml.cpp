// The stand-in for NVIDIA's management library. It is the stand-in libcuda under a second name, so
// that the two share their devices.

#include <cstdint>
#include <string>

#include "base/format.h"
#include "standin/core/operations.h"

namespace standin = clutch::standin;

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** handle) {
  constexpr int not_found = 6;
  int count = 0;
  standin::count_devices(&count);
  for (std::intptr_t device = 0; device < count; ++device) {
    const std::string expected = clutch::format("GPU-{0}{0}-{0}-{0}-{0}-{0}{0}{0}",
                                                clutch::format("{0:x}{0:x}", 0xC0 + device));
    *handle = reinterpret_cast<void*>(device);
    if (expected == uuid) return 0;
  }
  return not_found;
}

int nvmlDeviceGetMemoryInfo(void* handle, unsigned long long* total_free_used) {
  const auto device = static_cast<int>(reinterpret_cast<std::intptr_t>(handle));
  total_free_used[0] = standin::memory_size;
  total_free_used[1] = standin::free_memory_of(device);
  total_free_used[2] = total_free_used[0] - total_free_used[1];
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
