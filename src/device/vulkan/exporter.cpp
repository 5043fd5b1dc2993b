#include "device/vulkan/exporter.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/nap.h"
#include "base/reserve.h"
#include "base/shared_library.h"
#include "base/threads.h"
#include "device/vulkan/abi.h"

namespace clutch::vulkan {
namespace {

void check(Result result, const char* function) {
  require(result == success, CL_OUT_OF_RESOURCES, "{} gave {}", function, result);
}

Functions create_instance() try {
  static const auto find =
      SharedLibrary("libvulkan.so.1").find<FindFunction>("vkGetInstanceProcAddr");
  const auto create =
      reinterpret_cast<CreateInstance>(find ? find(nullptr, "vkCreateInstance") : nullptr);
  require(create != nullptr, CL_OUT_OF_RESOURCES, "the library has no vkCreateInstance");
  const ApplicationInfo application{.engine_name = "Clutch"};
  const InstanceCreateInfo request{.application = &application};
  Handle instance = nullptr;
  check(create(&request, nullptr, &instance), "vkCreateInstance");
  return {find, instance};
} catch (const Error& error) {
  fail(CL_OUT_OF_RESOURCES, "Vulkan cannot be opened: {}", error.what());
}

/// The instance is never destroyed, so that Vulkan's drivers are loaded, and register their exit
/// handlers, only once.
const Functions& instance() {
  static const Functions functions = create_instance();
  return functions;
}

Handle physical_device_of(const Device& device) {
  Handle found = instance().physical_device(device.properties().uuid);
  require(found && instance().GetSemaphoreFdKHR, CL_OUT_OF_RESOURCES,
          "Vulkan has no device with the UUID of {} that exports semaphores",
          device.properties().name);
  return found;
}

std::atomic<bool> has_begun_exit = false;
std::atomic<unsigned> calls_in_progress = 0;

/// Vulkan's drivers destroy their state at exit, so no thread may be inside them by then. Exit
/// handlers run newest first, and the drivers' handlers are registered once a device has been made.
/// A handler that is registered after that runs before theirs.
void stop_calls_at_exit() {
  static const pid_t owner = getpid();
  [[maybe_unused]] static const int registered = std::atexit([] {
    has_begun_exit = true;
    if (getpid() != owner) return;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    nap_until(
        [&] { return calls_in_progress == 0 || std::chrono::steady_clock::now() > deadline; });
  });
}

void call_unless_exiting(const auto& call) {
  ++calls_in_progress;
  if (!has_begun_exit) call();
  --calls_in_progress;
}

}  // namespace

class LogicalDevice {
 public:
  explicit LogicalDevice(const Device& device) {
    // Vulkan makes no device without a queue.
    const float priority = 0;
    const DeviceQueueCreateInfo queue{.priorities = &priority};
    const char* const extension = "VK_KHR_external_semaphore_fd";
    const DeviceCreateInfo request{
        .queues = &queue, .extension_count = 1, .extensions = &extension};
    check(vk.CreateDevice(physical_device_of(device), &request, nullptr, &handle),
          "vkCreateDevice");
    stop_calls_at_exit();
  }

  /// Destroying a device is slow, and the last owner may be the thread that retires commands. So a
  /// background thread does the work.
  ~LogicalDevice() {
    const MustNotFail must_not_fail;
    run_in_background([destroy = vk.DestroyDevice, unused = handle] {
      call_unless_exiting([&] { destroy(unused, nullptr); });
    });
  }
  LogicalDevice(const LogicalDevice&) = delete;
  LogicalDevice& operator=(const LogicalDevice&) = delete;

  const Functions& vk = instance();
  Handle handle = nullptr;
};

bool can_export_semaphores(const Device& device) try {
  return device.properties().imports_descriptors && physical_device_of(device) != nullptr;
} catch (const Error& error) {
  log(LogLevel::info, "semaphores cannot be exported: {}", error.what());
  return false;
}

ExportableSemaphore::ExportableSemaphore(std::shared_ptr<LogicalDevice> device)
    : device_(std::move(device)) {
  const ExportSemaphoreCreateInfo exported;
  const SemaphoreCreateInfo request{.next = &exported};
  check(device_->vk.CreateSemaphore(device_->handle, &request, nullptr, &handle_),
        "vkCreateSemaphore");
}

ExportableSemaphore::~ExportableSemaphore() {
  call_unless_exiting([this] { device_->vk.DestroySemaphore(device_->handle, handle_, nullptr); });
}

Descriptor ExportableSemaphore::descriptor() const {
  const SemaphoreGetFdInfoKHR request{.semaphore = handle_};
  int number = -1;
  check(device_->vk.GetSemaphoreFdKHR(device_->handle, &request, &number), "vkGetSemaphoreFdKHR");
  return Descriptor(number);
}

std::unique_ptr<ExportableSemaphore> Exporter::make_semaphore(const Device& device) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<LogicalDevice>& logical = devices_[&device];
  if (!logical) logical = std::make_shared<LogicalDevice>(device);
  return std::make_unique<ExportableSemaphore>(logical);
}

}  // namespace clutch::vulkan
