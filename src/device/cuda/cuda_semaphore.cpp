// The part of CudaImporter that imports semaphores.

#include <atomic>
#include <utility>

#include "base/error.h"
#include "device/cuda/cuda_importer.h"

namespace clutch::cuda {

/// Makes each signal of a device's semaphores follow the earlier waits for OpenCL's own signals.
///
/// Two imports may be of one semaphore, and nothing tells Clutch so. If a signal through the second
/// overtook a wait through the first, two signals would count as one, and a wait would never end.
class OwnWaits {
 public:
  explicit OwnWaits(Driver& driver) : driver_(driver) {}
  ~OwnWaits() {
    if (last_ && is_valid()) driver_.destroy_fence(last_);
  }
  OwnWaits(const OwnWaits&) = delete;
  OwnWaits& operator=(const OwnWaits&) = delete;

  bool is_valid() const { return driver_.resets() == resets_; }

  /// Makes the stream's later work follow the waits.
  void precede(StreamHandle stream) {
    const std::lock_guard lock(mutex_);
    if (last_) driver_.wait(stream, last_);
  }

  /// Adds the wait that the stream was just given. One fence stands for all of the waits.
  void add(StreamHandle stream) {
    const std::lock_guard lock(mutex_);
    if (last_) {
      driver_.wait(stream, last_);
    } else {
      last_ = driver_.create_fence(/*timed=*/false);
    }
    driver_.record(stream, last_);
  }

 private:
  Driver& driver_;
  const std::uint32_t resets_ = driver_.resets();
  std::mutex mutex_;
  FenceHandle last_ = nullptr;
};

namespace {

using Calls = GpuCalls<Api, PrimaryContext>;

class Semaphore final : public ImportedSemaphore {
 public:
  Semaphore(const Calls& calls, Descriptor& file, std::shared_ptr<OwnWaits> own_waits)
      : calls_(calls), api_(calls.api), own_waits_(std::move(own_waits)) {
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC source{.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD};
    source.handle.fd = file.number();
    require_accepted(api_, api_.import_external_semaphore.symbol,
                     calls.attempt(api_.import_external_semaphore, &handle_, &source));
    file.release();
    // The semaphore works without this event, so a failure is ignored.
    if (calls.attempt_once(api_.event_create, &ring_, CU_EVENT_DEFAULT) != CUDA_SUCCESS) {
      ring_ = nullptr;
    }
  }

  ~Semaphore() override {
    if (calls_.driver.resets() != resets_) return;
    if (ring_) calls_.dispose(api_.event_destroy, ring_);
    calls_.dispose(api_.destroy_external_semaphore, handle_);
  }

  void signal(StreamHandle stream) override {
    const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS binary{};
    const CUexternalSemaphore* semaphore = handle();
    own_waits_->precede(stream);
    calls_.call(api_.signal_external_semaphores, semaphore, &binary, 1U,
                reinterpret_cast<CUstream>(stream));
    has_own_signal_ = true;
  }

  void wait(StreamHandle stream) override {
    const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS binary{};
    calls_.call(api_.wait_external_semaphores, handle(), &binary, 1U,
                reinterpret_cast<CUstream>(stream));
    if (has_own_signal_.exchange(false)) own_waits_->add(stream);
  }

  void expect_wait(StreamHandle doorbell) override {
    if (!ring_ || calls_.driver.resets() != resets_) return;
    calls_.attempt_once(api_.event_record, ring_, reinterpret_cast<CUstream>(doorbell));
  }

 private:
  const CUexternalSemaphore* handle() const {
    require(calls_.driver.resets() == resets_, CL_OUT_OF_RESOURCES,
            "the semaphore went with a reset of the device");
    return &handle_;
  }

  const Calls& calls_;
  const Api& api_;
  const std::uint32_t resets_ = calls_.driver.resets();
  const std::shared_ptr<OwnWaits> own_waits_;
  CUexternalSemaphore handle_ = nullptr;
  /// A timed event. Recording one with no time does not turn the GPU, and nor does writing a word.
  CUevent ring_ = nullptr;
  /// Whether the last use of this import was a signal.
  std::atomic<bool> has_own_signal_ = false;
};

}  // namespace

std::unique_ptr<ImportedSemaphore> CudaImporter::import_semaphore(Descriptor file) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<OwnWaits> own_waits = own_waits_.lock();
  if (!own_waits || !own_waits->is_valid()) {
    own_waits_ = own_waits = std::make_shared<OwnWaits>(calls_.driver);
  }
  lock.unlock();
  return std::make_unique<Semaphore>(calls_, file, std::move(own_waits));
}

}  // namespace clutch::cuda
