#pragma once

#include <cstdint>
#include <optional>

#include "mem/transfer.h"
#include "program/builtin_kernels.h"

namespace clutch {

/// A copy of short rows by a kernel, for the cases in which a GPU's copy engines are slow.
class RowCopy {
 public:
  /// For very many rows within a GPU. The copy engines take about as long for a row of 4 bytes as
  /// for one of 128. Returns nothing if the driver's own copy is fast enough, or if the kernel is
  /// not built yet. The first call that needs the kernel starts that build in the background.
  static std::optional<RowCopy> if_quicker(Context& context, const Transfer& transfer);

  /// For a read of a few bytes into pinned memory. Between two kernels of a stream, a copy engine
  /// would leave the GPU idle for about 10 µs, as each engine waits for the other. This kernel
  /// starts early, as do its neighbours. Returns nothing if the transfer is no such read, or if the
  /// kernel is not built yet. The first call for a device starts that build in the background.
  static std::optional<RowCopy> if_small_read(Context& context, const Transfer& transfer);

  /// `transfer` must be the transfer that the RowCopy was made for. The call does not wait, and may
  /// be repeated.
  void issue(StreamHandle stream, const Transfer& transfer) const;

 private:
  RowCopy(const BuiltinKernel& kernel, std::uint32_t element_size, bool may_start_early)
      : kernel_(kernel), element_size_(element_size), may_start_early_(may_start_early) {}

  BuiltinKernel kernel_;
  std::uint32_t element_size_;
  bool may_start_early_;
};

}  // namespace clutch
