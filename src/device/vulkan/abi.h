#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

/// The part of Vulkan 1.1 that is needed to export a semaphore. It is declared here, so that the
/// build needs no Vulkan headers. Each structure has the layout of Vulkan's, and the same name
/// without the prefix "Vk".
namespace clutch::vulkan {

using Handle = void*;
using Result = int;
using Uuid = std::array<std::uint8_t, 16>;

constexpr Result success = 0;
constexpr std::uint32_t version_1_1 = 1U << 22 | 1U << 12;
/// The handle type of an opaque file descriptor, which is the same bit for memory
/// and for semaphores.
constexpr std::uint32_t opaque_fd = 1;

struct ApplicationInfo {
  int type = 0;
  const void* next = nullptr;
  const char* application_name = nullptr;
  std::uint32_t application_version = 0;
  const char* engine_name = nullptr;
  std::uint32_t engine_version = 0;
  std::uint32_t api_version = version_1_1;
};

struct InstanceCreateInfo {
  int type = 1;
  const void* next = nullptr;
  std::uint32_t flags = 0;
  const ApplicationInfo* application = nullptr;
  std::uint32_t layer_count = 0;
  const char* const* layers = nullptr;
  std::uint32_t extension_count = 0;
  const char* const* extensions = nullptr;
};

struct PhysicalDeviceIDProperties {
  int type = 1000071004;
  void* next = nullptr;
  Uuid device_uuid{};
  Uuid driver_uuid{};
  std::array<std::uint8_t, 8> luid{};
  std::uint32_t node_mask = 0;
  std::uint32_t is_luid_valid = 0;
};

struct PhysicalDeviceProperties2 {
  int type = 1000059001;
  void* next = nullptr;
  std::array<std::uint64_t, 103> properties{};
};

struct DeviceQueueCreateInfo {
  int type = 2;
  const void* next = nullptr;
  std::uint32_t flags = 0;
  std::uint32_t family = 0;
  std::uint32_t count = 1;
  const float* priorities = nullptr;
};

struct DeviceCreateInfo {
  int type = 3;
  const void* next = nullptr;
  std::uint32_t flags = 0;
  std::uint32_t queue_count = 1;
  const DeviceQueueCreateInfo* queues = nullptr;
  std::uint32_t layer_count = 0;
  const char* const* layers = nullptr;
  std::uint32_t extension_count = 0;
  const char* const* extensions = nullptr;
  const void* features = nullptr;
};

struct ExportSemaphoreCreateInfo {
  int type = 1000077000;
  const void* next = nullptr;
  std::uint32_t handle_types = opaque_fd;
};

struct SemaphoreCreateInfo {
  int type = 9;
  const void* next = nullptr;
  std::uint32_t flags = 0;
};

struct SemaphoreGetFdInfoKHR {
  int type = 1000079001;
  const void* next = nullptr;
  Handle semaphore = nullptr;
  std::uint32_t handle_type = opaque_fd;
};

/// vkGetInstanceProcAddr.
using FindFunction = void* (*)(Handle instance, const char* name);
using CreateInstance = Result (*)(const InstanceCreateInfo*, const void*, Handle*);

/// The functions of an instance. A function that the instance lacks is null.
struct Functions {
  FindFunction find;
  Handle instance;

#define CLUTCH_VULKAN(name, ...)         \
  std::add_pointer_t<__VA_ARGS__> name = \
      reinterpret_cast<decltype(name)>(find(instance, "vk" #name))

  CLUTCH_VULKAN(EnumeratePhysicalDevices, Result(Handle, std::uint32_t*, Handle*));
  CLUTCH_VULKAN(GetPhysicalDeviceProperties2, void(Handle, PhysicalDeviceProperties2*));
  CLUTCH_VULKAN(CreateDevice, Result(Handle, const DeviceCreateInfo*, const void*, Handle*));
  CLUTCH_VULKAN(DestroyDevice, void(Handle, const void*));
  CLUTCH_VULKAN(CreateSemaphore, Result(Handle, const SemaphoreCreateInfo*, const void*, Handle*));
  CLUTCH_VULKAN(DestroySemaphore, void(Handle, Handle, const void*));
  CLUTCH_VULKAN(GetSemaphoreFdKHR, Result(Handle, const SemaphoreGetFdInfoKHR*, int*));

  /// Null if the instance has no such device.
  Handle physical_device(const Uuid& uuid) const {
    std::uint32_t count = 0;
    if (!GetPhysicalDeviceProperties2 || EnumeratePhysicalDevices(instance, &count, nullptr) < 0) {
      return nullptr;
    }
    std::vector<Handle> all(count);
    if (EnumeratePhysicalDevices(instance, &count, all.data()) < 0) return nullptr;
    all.resize(count);
    for (Handle each : all) {
      PhysicalDeviceIDProperties identity;
      PhysicalDeviceProperties2 properties{.next = &identity};
      GetPhysicalDeviceProperties2(each, &properties);
      if (identity.device_uuid == uuid) return each;
    }
    return nullptr;
  }
};

}  // namespace clutch::vulkan
