#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "device/context.h"

namespace clutch {

/// Keeps a spare stream on each GPU of a context, for ImportedSemaphore::expect_wait(). Get it with
/// `context.part<Doorbells>()`.
class Doorbells {
 public:
  explicit Doorbells(Context& context) : context_(context) {}

  /// The stream lasts as long as the context. The first call may wait for running kernels.
  StreamHandle of(Device& device);

 private:
  Context& context_;
  std::mutex mutex_;
  std::map<const Device*, std::shared_ptr<Stream>> streams_;
};

}  // namespace clutch
