#pragma once

#include <cstdint>
#include <optional>

#include "mem/transfer.h"
#include "program/builtin_kernels.h"

namespace clutch {

/// A copy of very many short rows within a GPU, by a kernel. The copy engines take about as long
/// for a row of 4 bytes as for one of 128.
class RowCopy {
 public:
  /// Returns nothing if the driver's own copy is fast enough, or if the kernel cannot be built. The
  /// first call for a device may run the compiler.
  static std::optional<RowCopy> if_quicker(Context& context, const Transfer& transfer);

  /// `transfer` must be the one that was given to if_quicker(). This does not wait, and may be
  /// repeated.
  void issue(StreamHandle stream, const Transfer& transfer) const;

 private:
  RowCopy(const BuiltinKernel& kernel, std::uint32_t element_size)
      : kernel_(kernel), element_size_(element_size) {}

  BuiltinKernel kernel_;
  std::uint32_t element_size_;
};

}  // namespace clutch
