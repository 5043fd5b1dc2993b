#pragma once

#include <cstdint>
#include <optional>

#include "mem/transfer.h"
#include "program/device_code.h"

namespace clutch {

/// A copy of very many short rows within a GPU, by a kernel. The copy engines take about as long
/// for a row of 4 bytes as for one of 128.
class RowCopy {
 public:
  /// Nothing if the driver's own copy will do, or the kernel cannot be built. The first call for a
  /// device may run the compiler. The source's pitch may be 0, to repeat one row.
  static std::optional<RowCopy> if_quicker(const Transfer& transfer);

  /// It does not wait, and may be repeated.
  void issue(StreamHandle stream) const;

 private:
  RowCopy(const Transfer& transfer, const KernelCode& code, std::uint32_t element_size)
      : transfer_(transfer), code_(&code), element_size_(element_size) {}

  Transfer transfer_;
  const KernelCode* code_;
  std::uint32_t element_size_;
};

}  // namespace clutch
