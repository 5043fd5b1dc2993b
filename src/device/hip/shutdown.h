#pragma once

namespace clutch::hip {

/// Stands around each call to HIP. HIP destroys its state at exit, and unlike CUDA does not check
/// for that, while Clutch's threads and the application's static destructors may still call it.
class BeforeShutdown {
 public:
  /// Call it once HIP has started, so that our exit handler runs before its own.
  static void watch_for_exit();

  /// Throws once the process is exiting.
  BeforeShutdown();
  ~BeforeShutdown();
  BeforeShutdown(const BeforeShutdown&) = delete;
  BeforeShutdown& operator=(const BeforeShutdown&) = delete;
};

}  // namespace clutch::hip
