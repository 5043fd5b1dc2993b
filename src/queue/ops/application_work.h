#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "queue/operation.h"

/// The commands whose work is the application's own code.
namespace clutch {

/// Calls a function once all that the command waits for has ended.
class HostCall final : public Operation {
 public:
  explicit HostCall(Job function) : function_(std::move(function)) { calls_application = true; }

  Route route(const Situation& /*situation*/) override { return Route::host; }
  void run_on_host() override { function_(); }

 private:
  Job function_;
};

/// Represents, on a timeline, whatever work the application has put on a shared stream.
class ForeignWork final : public Operation {
 public:
  Route route(const Situation& /*situation*/) override { return Route::stream; }
};

/// Lets the application's CUDA or HIP code put work on the queue's stream. The CPU device has no
/// stream to lend, so there the code does the work itself, in the command's turn.
class NativeWork final : public Operation {
 public:
  using Function = std::function<cl_int(void* stream, void* const* pointers)>;

  NativeWork(Device& device, std::span<Buffer* const> buffers, Function function);

  Route route(const Situation& /*situation*/) override {
    return borrows_stream ? Route::application : Route::host;
  }
  void run_on_host() override { run_application(nullptr); }
  void run_application(StreamHandle stream) override;
  bool reaches_any_allocation() const override { return true; }

 private:
  Device& device_;
  Function function_;
  std::vector<void*> pointers_;
};

}  // namespace clutch
