#pragma once

#include <cstdint>
#include <mutex>

#include "device/driver.h"

namespace clutch::cuda {

/// Asks a GPU that Vulkan last used to turn to CUDA. That switch takes about 0.2 ms, and begins
/// only when some stream is given work. Any thread may ring.
class Doorbell {
 public:
  explicit Doorbell(Driver& driver) : driver_(driver) {}
  ~Doorbell();
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;

  /// Gives a stream of its own the least work that reaches the GPU. A failure costs only time, so
  /// it is just logged.
  void ring() noexcept;

 private:
  Driver& driver_;
  const std::uint32_t resets_ = driver_.resets();
  std::mutex mutex_;
  StreamHandle stream_ = nullptr;
  FenceHandle fence_ = nullptr;
};

}  // namespace clutch::cuda
