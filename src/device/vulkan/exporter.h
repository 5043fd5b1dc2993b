#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/descriptor.h"
#include "device/context.h"

/// CUDA cannot export a semaphore, so Vulkan makes the semaphores that must be exported, and the
/// device imports them. Vulkan's library is opened on first use. Any thread may call everything in
/// this file.
namespace clutch::vulkan {

/// Whether Vulkan is installed and knows the device. The first call opens Vulkan's library.
bool can_export_semaphores(const Device& device);

class LogicalDevice;

class ExportableSemaphore {
 public:
  explicit ExportableSemaphore(std::shared_ptr<LogicalDevice> device);
  ~ExportableSemaphore();
  ExportableSemaphore(const ExportableSemaphore&) = delete;
  ExportableSemaphore& operator=(const ExportableSemaphore&) = delete;

  /// Each call exports a new descriptor.
  Descriptor descriptor() const;

 private:
  const std::shared_ptr<LogicalDevice> device_;
  void* handle_ = nullptr;
};

/// Keeps the Vulkan devices that an OpenCL context has needed, because they are slow to make. Get
/// the Exporter with `context.part<Exporter>()`.
class Exporter {
 public:
  explicit Exporter(Context& /*context*/) {}

  std::unique_ptr<ExportableSemaphore> make_semaphore(const Device& device);

 private:
  /// Held while a device is made, which delays only the threads that need one too.
  std::mutex mutex_;
  std::map<const Device*, std::shared_ptr<LogicalDevice>> devices_;
};

}  // namespace clutch::vulkan
