#pragma once

#include <optional>

#include "mem/transfer.h"
#include "program/builtin_kernels.h"

namespace clutch {

/// A read of a few bytes into pinned memory, by a kernel. Between two kernels of a stream, a copy
/// engine would leave the GPU idle for about 10 µs, as each engine waits for the other. The
/// kernel starts early, as do its neighbours.
class SmallRead {
 public:
  /// Returns nothing if the transfer is no such read, or if the kernel is not built yet. The first
  /// call for a device starts that build in the background.
  static std::optional<SmallRead> if_quicker(Context& context, const Transfer& transfer);

  /// `transfer` is the one that was given to if_quicker(), and its destination is pinned.
  void issue(StreamHandle stream, const Transfer& transfer) const;

 private:
  explicit SmallRead(const BuiltinKernel& kernel) : kernel_(kernel) {}

  BuiltinKernel kernel_;
};

}  // namespace clutch
