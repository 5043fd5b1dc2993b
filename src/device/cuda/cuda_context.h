#pragma once

#include <atomic>

#include "device/cuda/cuda_api.h"

namespace clutch::cuda {

/// Makes a context current for its scope, and then puts the caller's back. It also relaxes the
/// thread's capture mode, or else a query here would spoil a graph that other code is capturing.
class CurrentContext {
 public:
  CurrentContext(const Api& api, CUcontext context) : api_(api) {
    api.check(api.ctx_get_current, &previous_);
    changed_ = previous_ != context;
    if (changed_) api.check(api.ctx_set_current, context);
    api.exchange_capture_mode.call(&capture_mode_);
  }
  ~CurrentContext() {
    api_.exchange_capture_mode.call(&capture_mode_);
    if (changed_) api_.ctx_set_current.call(previous_);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  const Api& api_;
  CUcontext previous_ = nullptr;
  bool changed_;
  CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// A device's primary context, which CUDA code in the same process shares. It is made on first use.
class PrimaryContext {
 public:
  PrimaryContext(const Api& api, CUdevice device) : api_(api), device_(device) {}

  CurrentContext enter() { return {api_, get()}; }

  CUcontext get() {
    CUcontext context = context_.load(std::memory_order_acquire);
    if (!context) [[unlikely]] {
      // Threads that race here retain the same context, and it is never released.
      api_.check(api_.primary_ctx_retain, &context, device_);
      context_.store(context, std::memory_order_release);
    }
    return context;
  }

 private:
  const Api& api_;
  const CUdevice device_;
  std::atomic<CUcontext> context_ = nullptr;
};

}  // namespace clutch::cuda
