#pragma once

#include <cstdint>
#include <optional>

#include "program/builtin_kernels.h"

namespace clutch {

/// Holds a stream back while the host gives it a launch and the two fences that time it. An idle
/// device would reach the first fence at once, so the time would include the host's work, which
/// varies by more than a short kernel takes.
///
/// The gate is a kernel that watches a word of host memory. The kernel gives up after about a tenth
/// of a millisecond, so it cannot hang a host that needs the device to be idle.
class StartGate {
 public:
  /// Nothing if the device has no such word, or the kernel is not built yet.
  static std::optional<StartGate> find(Context& context, Device& device);

  void close(StreamHandle stream) const;
  void open() const;

 private:
  StartGate(BuiltinKernel kernel, std::uint32_t& word) : kernel_(kernel), word_(&word) {}

  BuiltinKernel kernel_;
  std::uint32_t* word_;
};

}  // namespace clutch
