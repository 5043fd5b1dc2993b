#pragma once

namespace clutch::hip {

/// A guard that lives for the length of each call to HIP. HIP destroys its state at exit and,
/// unlike CUDA, does not refuse later calls. Clutch's threads and the application's static
/// destructors may still make such calls.
class BeforeShutdown {
 public:
  /// Must be called after HIP has started, so that Clutch's exit handler runs before HIP's.
  static void watch_for_exit();

  /// Throws once the process is exiting.
  BeforeShutdown();
  ~BeforeShutdown();
  BeforeShutdown(const BeforeShutdown&) = delete;
  BeforeShutdown& operator=(const BeforeShutdown&) = delete;
};

}  // namespace clutch::hip
