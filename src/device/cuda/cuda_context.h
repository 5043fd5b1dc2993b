#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <set>

#include "base/fork_barrier.h"
#include "device/cuda/cuda_api.h"

namespace clutch::cuda {

class PrimaryContext;

/// Makes a context current for a scope, and then restores the caller's context. The thread's
/// capture mode is relaxed meanwhile, or else a query by Clutch would spoil a graph that other code
/// is capturing. A CurrentContext directly within another for the same context does nothing.
class CurrentContext {
 public:
  /// Throws if the context cannot be made, or has been reset.
  CurrentContext(const Api& api, PrimaryContext& primary);
  ~CurrentContext();
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

  /// Runs the application's code, which may change or reset the context and then call the
  /// API. A CurrentContext within that code therefore does not count as nested, and checks
  /// the context anew.
  void run_application(const std::function<void()>& code) const;

 private:
  ForkBarrier barrier_;
  const Api& api_;
  const PrimaryContext* const outer_;
  const bool is_nested_;
  CUcontext previous_ = nullptr;
  bool changed_ = false;
  CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// A device's primary context, which Clutch shares with CUDA code in the same process. The context
/// is retained on first use. Any thread may use a PrimaryContext.
///
/// The other CUDA code may reset the context, and CUDA then crashes if it is given an
/// object from before the reset. So every use checks for a reset, and after a reset every
/// use fails until release().
class PrimaryContext {
 public:
  PrimaryContext(const Api& api, CUdevice device, Driver& driver)
      : api_(api), device_(device), driver_(driver) {}

  CurrentContext enter() { return {api_, *this}; }
  CUcontext get();
  /// No other thread may be using the context, unless it has been reset.
  void release() noexcept;

  bool is_retained() const { return context_.load(std::memory_order_acquire) != nullptr; }
  /// Whether anybody in the process has made the context.
  bool is_active() const;
  bool is_reset() noexcept;
  /// This number changes each time that the context is retained anew.
  std::uint32_t serial() const { return serial_; }

  /// A stream's handle is CUDA's own, and does not show whether the stream is older than a reset.
  /// So the context lists its streams. add_stream() returns false if a stream that a reset
  /// destroyed had the same handle.
  bool add_stream(void* stream);
  /// Returns false if a reset has destroyed the stream.
  bool remove_stream(void* stream) noexcept;
  /// Throws if a reset has destroyed the stream.
  void check_stream(void* stream) {
    if (driver_.resets() != 0) [[unlikely]] {
      check_listed(stream);
    }
  }

 private:
  CUcontext retain();
  void check_listed(void* stream);

  const Api& api_;
  const CUdevice device_;
  Driver& driver_;
  std::atomic<CUcontext> context_ = nullptr;
  std::atomic<unsigned long long> id_ = 0;
  std::atomic<std::uint32_t> serial_ = 0;
  std::atomic<bool> is_reset_ = false;
  /// Held while the context is made or released, which every other call would wait for anyway.
  std::mutex retaining_;
  std::mutex streams_mutex_;
  std::set<void*> live_streams_;
  std::set<void*> destroyed_streams_;
};

}  // namespace clutch::cuda
