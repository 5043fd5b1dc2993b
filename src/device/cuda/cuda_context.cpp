#include "device/cuda/cuda_context.h"

#include "base/error.h"
#include "base/invariant.h"

namespace clutch::cuda {
namespace {

[[noreturn]] void fail_for_reset() {
  fail(CL_OUT_OF_RESOURCES,
       "other code has reset the device, as cudaDeviceReset does; make a new OpenCL context");
}

/// The context of this thread's innermost CurrentContext. It is null if there is none, or if the
/// application's code has run in that scope.
thread_local const PrimaryContext* entered = nullptr;

}  // namespace

CurrentContext::CurrentContext(const Api& api, PrimaryContext& primary)
    : api_(api), outer_(entered), is_nested_(outer_ == &primary) {
  if (is_nested_) return;
  CUcontext context = primary.get();
  api.check(api.ctx_get_current, &previous_);
  changed_ = previous_ != context;
  if (changed_) api.check(api.ctx_set_current, context);
  api.exchange_capture_mode.call(&capture_mode_);
  entered = &primary;
}

CurrentContext::~CurrentContext() {
  if (is_nested_) return;
  entered = outer_;
  api_.exchange_capture_mode.call(&capture_mode_);
  if (changed_) api_.ctx_set_current.call(previous_);
}

void CurrentContext::run_application(const std::function<void()>& code) const {
  CLUTCH_INVARIANT(!is_nested_);
  entered = nullptr;
  code();
}

CUcontext PrimaryContext::get() {
  CUcontext context = context_.load(std::memory_order_acquire);
  if (!context) [[unlikely]] {
    context = retain();
  }
  if (is_reset()) fail_for_reset();
  return context;
}

CUcontext PrimaryContext::retain() {
  const ForkBarrier barrier;
  const std::lock_guard lock(retaining_);
  CUcontext context = context_.load();
  if (context) return context;
  const CUresult result = api_.primary_ctx_retain.call(&context, device_);
  // Older drivers report an unavailable device as invalid.
  require(result != CUDA_ERROR_DEVICE_UNAVAILABLE && result != CUDA_ERROR_INVALID_DEVICE,
          CL_DEVICE_NOT_AVAILABLE,
          "GPU {} takes no new user: it is in exclusive mode and busy, or closed to compute work",
          device_);
  require(result == CUDA_SUCCESS, CL_OUT_OF_RESOURCES, "{} gave {} ({})",
          api_.primary_ctx_retain.symbol, api_.name_of(result), static_cast<int>(result));
  unsigned long long id = 0;
  if (api_.ctx_get_id.call) api_.ctx_get_id.call(context, &id);
  id_ = id;
  ++serial_;
  context_.store(context, std::memory_order_release);
  return context;
}

void PrimaryContext::release() noexcept {
  const ForkBarrier barrier;
  const std::lock_guard lock(retaining_);
  if (!context_.exchange(nullptr)) return;
  // A reset leaves the context retained.
  api_.primary_ctx_release.call(device_);
  is_reset_ = false;
}

bool PrimaryContext::is_active() const {
  unsigned flags = 0;
  int active = 0;
  return api_.primary_ctx_get_state.call(device_, &flags, &active) != CUDA_SUCCESS || active != 0;
}

bool PrimaryContext::is_reset() noexcept {
  CUcontext context = context_.load(std::memory_order_acquire);
  if (!context) return false;
  if (is_reset_.load(std::memory_order_relaxed)) return true;
  const ForkBarrier barrier;
  if (api_.ctx_get_id.call) {
    // The handle stays the same when the context is made again, but the id does not.
    unsigned long long id = 0;
    const CUresult result = api_.ctx_get_id.call(context, &id);
    const bool differs = result == CUDA_SUCCESS && id != id_.load(std::memory_order_relaxed);
    if (!differs && result != CUDA_ERROR_CONTEXT_IS_DESTROYED) return false;
  } else if (is_active()) {
    return false;
  }
  const std::lock_guard lock(streams_mutex_);
  if (!is_reset_) {
    destroyed_streams_.merge(live_streams_);
    driver_.note_reset();
    is_reset_ = true;
  }
  return true;
}

bool PrimaryContext::add_stream(void* stream) {
  const std::lock_guard lock(streams_mutex_);
  if (destroyed_streams_.contains(stream)) return false;
  live_streams_.insert(stream);
  return true;
}

bool PrimaryContext::remove_stream(void* stream) noexcept {
  const std::lock_guard lock(streams_mutex_);
  return live_streams_.erase(stream) != 0;
}

void PrimaryContext::check_listed(void* stream) {
  const std::lock_guard lock(streams_mutex_);
  if (destroyed_streams_.contains(stream)) fail_for_reset();
}

}  // namespace clutch::cuda
