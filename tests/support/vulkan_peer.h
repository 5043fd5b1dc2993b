#pragma once

#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "device/vulkan/abi.h"

/// As much of a Vulkan program as the tests and the benchmarks need. The structures continue those
/// of device/vulkan/abi.h.
namespace clutch::vulkan {

struct SubmitInfo {
  int type = 4;
  const void* next = nullptr;
  std::uint32_t wait_count = 0;
  const Handle* waits = nullptr;
  const std::uint32_t* wait_stages = nullptr;
  std::uint32_t command_buffer_count = 0;
  const Handle* command_buffers = nullptr;
  std::uint32_t signal_count = 0;
  const Handle* signals = nullptr;
};

struct FenceCreateInfo {
  int type = 8;
  const void* next = nullptr;
  std::uint32_t flags = 0;
};

struct ExportMemoryAllocateInfo {
  int type = 1000072002;
  const void* next = nullptr;
  std::uint32_t handle_types = opaque_fd;
};

struct MemoryAllocateInfo {
  int type = 5;
  const void* next = nullptr;
  std::uint64_t size = 0;
  std::uint32_t memory_type = 0;
};

struct MemoryGetFdInfoKHR {
  int type = 1000074002;
  const void* next = nullptr;
  Handle memory = nullptr;
  std::uint32_t handle_type = opaque_fd;
};

struct PhysicalDeviceMemoryProperties {
  struct Type {
    std::uint32_t flags;
    std::uint32_t heap;
  };
  std::uint32_t type_count = 0;
  std::array<Type, 32> types{};
  std::array<std::uint32_t, 65> heaps{};
};

struct ImportSemaphoreFdInfoKHR {
  int type = 1000079000;
  const void* next = nullptr;
  Handle semaphore = nullptr;
  std::uint32_t flags = 0;
  std::uint32_t handle_type = opaque_fd;
  int descriptor = -1;
};

/// The Vulkan side of a program, on the same GPU as an OpenCL device. It and its objects last as
/// long as the process.
class Peer : Functions {
 public:
  /// Nothing if Vulkan is not installed, or does not know the GPU.
  static std::optional<Peer> open(cl_device_id device) {
    void* library = dlopen("libvulkan.so.1", RTLD_NOW);
    if (!library) return std::nullopt;
    const auto find = reinterpret_cast<FindFunction>(dlsym(library, "vkGetInstanceProcAddr"));
    const auto create = reinterpret_cast<CreateInstance>(find(nullptr, "vkCreateInstance"));
    const ApplicationInfo application;
    const InstanceCreateInfo request{.application = &application};
    Handle instance = nullptr;
    if (create(&request, nullptr, &instance) != success) return std::nullopt;
    const Functions functions{find, instance};
    Uuid uuid{};
    clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof uuid, &uuid, nullptr);
    Handle physical = functions.physical_device(uuid);
    return physical ? std::optional(Peer(functions, physical)) : std::nullopt;
  }

  Handle make_semaphore(int& descriptor) const {
    const ExportSemaphoreCreateInfo exported;
    const SemaphoreCreateInfo request{.next = &exported};
    SemaphoreGetFdInfoKHR made;
    check(CreateSemaphore(device_, &request, nullptr, &made.semaphore), "vkCreateSemaphore");
    check(GetSemaphoreFdKHR(device_, &made, &descriptor), "vkGetSemaphoreFdKHR");
    return made.semaphore;
  }

  /// Takes the descriptor.
  Handle import_semaphore(int descriptor) const {
    const SemaphoreCreateInfo request;
    ImportSemaphoreFdInfoKHR made{.descriptor = descriptor};
    check(CreateSemaphore(device_, &request, nullptr, &made.semaphore), "vkCreateSemaphore");
    check(ImportSemaphoreFdKHR(device_, &made), "vkImportSemaphoreFdKHR");
    return made.semaphore;
  }

  /// Memory that the host can use too.
  void* make_memory(std::size_t size, int& descriptor) const {
    constexpr std::uint32_t host_visible_and_coherent = 6;
    PhysicalDeviceMemoryProperties memory;
    GetPhysicalDeviceMemoryProperties(physical_, &memory);
    const ExportMemoryAllocateInfo exported;
    MemoryAllocateInfo request{.next = &exported, .size = size};
    // Vulkan promises that there is such a type.
    while (~memory.types.at(request.memory_type).flags & host_visible_and_coherent)
      ++request.memory_type;
    MemoryGetFdInfoKHR made;
    check(AllocateMemory(device_, &request, nullptr, &made.memory), "vkAllocateMemory");
    check(GetMemoryFdKHR(device_, &made, &descriptor), "vkGetMemoryFdKHR");
    void* bytes = nullptr;
    check(MapMemory(device_, made.memory, 0, size, 0, &bytes), "vkMapMemory");
    return bytes;
  }

  void signal(Handle semaphore) const {
    const SubmitInfo submission{.signal_count = 1, .signals = &semaphore};
    check(QueueSubmit(queue_, 1, &submission, nullptr), "vkQueueSubmit");
  }

  /// Vulkan's queue waits for the semaphore, and the host for that queue.
  void wait(Handle semaphore) const {
    constexpr std::uint32_t all_commands = 0x10000;
    constexpr std::uint64_t patience_nanoseconds = 5'000'000'000;
    const SubmitInfo submission{.wait_count = 1, .waits = &semaphore, .wait_stages = &all_commands};
    check(QueueSubmit(queue_, 1, &submission, fence_), "vkQueueSubmit");
    check(WaitForFences(device_, 1, &fence_, 1, patience_nanoseconds), "vkWaitForFences");
    check(ResetFences(device_, 1, &fence_), "vkResetFences");
  }

 private:
  Peer(const Functions& functions, Handle physical) : Functions(functions), physical_(physical) {
    const float priority = 1;
    const DeviceQueueCreateInfo queue{.priorities = &priority};
    const std::array extensions{"VK_KHR_external_semaphore_fd", "VK_KHR_external_memory_fd"};
    const DeviceCreateInfo request{
        .queues = &queue, .extension_count = extensions.size(), .extensions = extensions.data()};
    check(CreateDevice(physical_, &request, nullptr, &device_), "vkCreateDevice");
    GetDeviceQueue(device_, 0, 0, &queue_);
    const FenceCreateInfo unsignalled;
    check(CreateFence(device_, &unsignalled, nullptr, &fence_), "vkCreateFence");
  }

  static void check(Result result, const std::string& call) {
    if (result != success) throw std::runtime_error(call + " gave " + std::to_string(result));
  }

  CLUTCH_VULKAN(ImportSemaphoreFdKHR, Result(Handle, const ImportSemaphoreFdInfoKHR*));
  CLUTCH_VULKAN(GetDeviceQueue, void(Handle, std::uint32_t, std::uint32_t, Handle*));
  CLUTCH_VULKAN(QueueSubmit, Result(Handle, std::uint32_t, const SubmitInfo*, Handle));
  CLUTCH_VULKAN(CreateFence, Result(Handle, const FenceCreateInfo*, const void*, Handle*));
  CLUTCH_VULKAN(WaitForFences,
                Result(Handle, std::uint32_t, const Handle*, std::uint32_t, std::uint64_t));
  CLUTCH_VULKAN(ResetFences, Result(Handle, std::uint32_t, const Handle*));
  CLUTCH_VULKAN(GetPhysicalDeviceMemoryProperties, void(Handle, PhysicalDeviceMemoryProperties*));
  CLUTCH_VULKAN(AllocateMemory, Result(Handle, const MemoryAllocateInfo*, const void*, Handle*));
  CLUTCH_VULKAN(GetMemoryFdKHR, Result(Handle, const MemoryGetFdInfoKHR*, int*));
  CLUTCH_VULKAN(MapMemory,
                Result(Handle, Handle, std::uint64_t, std::uint64_t, std::uint32_t, void**));

  Handle physical_;
  Handle device_ = nullptr;
  Handle queue_ = nullptr;
  Handle fence_ = nullptr;
};

}  // namespace clutch::vulkan
