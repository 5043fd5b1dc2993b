#pragma once

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <list>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "device/driver.h"

namespace clutch::test {

/// A device whose streams move only when a test says so. It has memory and fences, and no work of
/// its own: a test's operations put steps on its streams. Any thread may use it.
class FakeDriver final : public Driver {
 public:
  /// Gives the stream one step of work.
  void add_step(StreamHandle stream) { append(stream, {}); }
  /// Lets every stream take up to so many steps of work, and pass the fences that follow them.
  void run(std::size_t steps = SIZE_MAX) {
    const std::lock_guard lock(mutex_);
    for (FakeStream& stream : streams_) stream.allowed = steps;
    settle();
    for (FakeStream& stream : streams_) stream.allowed = 0;
  }

  std::atomic<unsigned> fences_recorded = 0;
  std::atomic<unsigned> stream_waits = 0;

  const DeviceProperties& properties() const override { return properties_; }
  bool is_peer(const Driver& other) const override { return &other == this; }
  int ordinal() const override { return 0; }
  std::uint64_t available_memory() override { return properties_.memory_size; }

  StreamHandle create_stream() override {
    const std::lock_guard lock(mutex_);
    return reinterpret_cast<StreamHandle>(&streams_.emplace_back());
  }
  void destroy_stream(StreamHandle /*stream*/) noexcept override {}
  FenceHandle create_fence(bool /*timed*/) override {
    const std::lock_guard lock(mutex_);
    return reinterpret_cast<FenceHandle>(&fences_.emplace_back());
  }
  void destroy_fence(FenceHandle /*fence*/) noexcept override {}
  void record(StreamHandle stream, FenceHandle fence) override {
    ++fences_recorded;
    append(stream, {.reaches = flag(fence) = std::make_shared<std::atomic<bool>>(false)});
  }
  void wait(StreamHandle stream, FenceHandle fence) override {
    ++stream_waits;
    append(stream, {.awaits = flag(fence)});
  }
  bool reached(FenceHandle fence) override { return *flag(fence); }
  void sleep_until(FenceHandle fence) override {
    while (!reached(fence)) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }

  // The scheduler itself needs none of the rest.
  DeviceAddress allocate(std::uint64_t) override { unused(); }
  void free(DeviceAddress) noexcept override {}
  void* allocate_pinned(std::uint64_t) override { unused(); }
  void free_pinned(void*) noexcept override {}
  bool pin(void*, std::uint64_t) override { unused(); }
  void unpin(void*) noexcept override {}
  bool is_pinned(const void*, std::uint64_t) override { unused(); }
  DeviceAddress allocate_managed(std::uint64_t) override { unused(); }
  void prefetch(StreamHandle, DeviceAddress, std::uint64_t, bool) override { unused(); }
  void advise(DeviceAddress, std::uint64_t, Advice) override { unused(); }
  void run_as_current(const std::function<void()>&) override { unused(); }
  bool can_use_memory(DeviceAddress, std::uint64_t) override { unused(); }
  bool can_use_stream(StreamHandle) override { unused(); }
  void copy(StreamHandle, CopyDirection, std::uint64_t, std::uint64_t, std::uint64_t) override {
    unused();
  }
  void copy_rows(StreamHandle, CopyDirection, PitchedAddress, PitchedAddress, std::uint64_t,
                 std::uint64_t) override {
    unused();
  }
  void copy_from_peer(StreamHandle, DeviceAddress, Driver&, DeviceAddress, std::uint64_t) override {
    unused();
  }
  void set(StreamHandle, DeviceAddress, std::uint32_t, std::uint32_t, std::uint64_t) override {
    unused();
  }
  void launch(StreamHandle, const GridLaunch&) override { unused(); }
  float elapsed_milliseconds(FenceHandle, FenceHandle) override { unused(); }
  ModuleHandle load(const Executable&, std::string&) override { unused(); }
  void unload(ModuleHandle) noexcept override {}
  Function find_function(ModuleHandle, const KernelInfo&) override { unused(); }

 private:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  /// A fence, a wait for one, or else work.
  struct Step {
    Flag reaches;
    Flag awaits;
  };

  struct FakeStream {
    std::deque<Step> steps;
    std::size_t allowed = 0;
  };

  [[noreturn]] static void unused() { throw std::logic_error("the fake driver lacks this"); }
  static Flag& flag(FenceHandle fence) { return *reinterpret_cast<Flag*>(fence); }

  void append(StreamHandle stream, Step step) {
    const std::lock_guard lock(mutex_);
    reinterpret_cast<FakeStream*>(stream)->steps.push_back(std::move(step));
    settle();
  }

  void settle() {
    for (bool moved = true; std::exchange(moved, false);) {
      for (FakeStream& stream : streams_) {
        for (; !stream.steps.empty(); stream.steps.pop_front(), moved = true) {
          const Step& step = stream.steps.front();
          if (step.reaches) {
            *step.reaches = true;
          } else if (step.awaits ? !*step.awaits : stream.allowed == 0) {
            break;
          } else if (!step.awaits) {
            --stream.allowed;
          }
        }
      }
    }
  }

  const DeviceProperties properties_{.name = "fake",
                                     .target = {.family = TargetFamily::cpu},
                                     .memory_size = std::uint64_t{1} << 30};
  std::mutex mutex_;
  std::list<FakeStream> streams_;
  std::list<Flag> fences_;
};

}  // namespace clutch::test
