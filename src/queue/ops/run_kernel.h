#pragma once

#include "program/kernel_launch.h"
#include "queue/operation.h"

namespace clutch {

/// A kernel launch as a command.
class RunKernel final : public Operation {
 public:
  RunKernel(Kernel& kernel, Device& device, const NDRange& range, bool recorded = false)
      : launch_(kernel, device, range, recorded) {
    concludes = launch_.prints();
    for (const auto& [buffer, written] : launch_.buffers()) {
      if (!Access::matters(*buffer, written)) continue;
      accesses.push_back({buffer, buffer->window(), &device, true, written});
    }
  }

  Route route(const HostWrites& /*in_flight*/) override { return Route::stream; }
  void issue(StreamHandle stream) override { launch_.issue(stream); }
  std::optional<PlainLaunch> plain_launch() const override { return launch_.plain(); }
  bool repeatable() const override { return !concludes && !launch_.refreshes_textures(); }
  void conclude() override { launch_.print(); }
  bool uses(const Allocation& allocation) const override { return launch_.uses(allocation); }
  Description describe() const override { return {"kernel", launch_.name()}; }

 private:
  KernelLaunch launch_;
};

}  // namespace clutch
