#pragma once

// For tests that act as Vulkan, through the files that the stand-in for CUDA takes for its
// descriptors.

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "standin/shared_semaphore.h"
#include "standin/standin_fixture.h"
#include "support/process.h"
#include "support/semaphore.h"

namespace clutch::test {

using List = std::vector<cl_properties>;

/// Counts the open files that stand for memory or a semaphore.
inline std::size_t exported_files() {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    const std::string name = std::filesystem::read_symlink(entry, ignored);
    count += contains(name, "memfd:exported") || contains(name, "memfd:semaphore") ? 1 : 0;
  }
  return count;
}

/// What Vulkan would have made, and can reach.
template <class T>
struct Exported {
  explicit Exported(std::size_t count = 1) : size(count * sizeof(T)) {
    REQUIRE(ftruncate(file, static_cast<off_t>(size)) == 0);
    data = static_cast<T*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  }
  ~Exported() {
    munmap(data, size);
    close(file);
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;

  int file = memfd_create("exported", MFD_CLOEXEC);
  std::size_t size;
  T* data;
};
using VulkanMemory = Exported<std::uint8_t>;
using VulkanSemaphore = Exported<standin::SharedSemaphore>;

struct Importing : Fixture {
  List memory_properties(int file) const {
    return {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, static_cast<cl_properties>(file),
            CL_MEM_DEVICE_HANDLE_LIST_KHR,           reinterpret_cast<cl_properties>(device),
            CL_MEM_DEVICE_HANDLE_LIST_END_KHR,       0};
  }
  Buffer import(const VulkanMemory& memory) const {
    return Buffer(create(clCreateBufferWithProperties, context,
                         memory_properties(dup(memory.file)).data(), 0, memory.size, nullptr));
  }

  static List imported(int file) {
    return {CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, static_cast<cl_properties>(file)};
  }
  const List exportable{CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
                        CL_SEMAPHORE_EXPORT_HANDLE_TYPES_LIST_END_KHR};
  int descriptor_of(const Semaphore& semaphore) const {
    return info<int>(LOOK_UP(clGetSemaphoreHandleForTypeKHR), semaphore.get(), device,
                     CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
  }

  void acquire(cl_mem object) const {
    ok(LOOK_UP(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &object, 0, nullptr, nullptr));
  }
  void release(cl_mem object) const {
    ok(LOOK_UP(clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, &object, 0, nullptr, nullptr));
  }
};

}  // namespace clutch::test
