#pragma once

#include <cstdint>

#include "cli/replay/platform.h"

namespace clutch::cli {

/// Keeps a device busy while the host enqueues short launches. On an idle device, the time between
/// a launch's two timestamps would include the host's work for that launch, and vary with it.
class HeadStart {
 public:
  /// Builds a kernel, and times it.
  explicit HeadStart(const OpenPlatform& platform);

  /// Starts work of about this length, and does not wait for it.
  void give(std::uint64_t nanoseconds) const;

 private:
  void enqueue(cl_uint turns, cl_event* event) const;

  const OpenPlatform& platform_;
  Owned<cl_kernel> kernel_;
  Owned<cl_mem> result_;
  double turns_per_nanosecond_ = 0;
};

}  // namespace clutch::cli
