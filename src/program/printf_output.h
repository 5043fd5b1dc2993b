#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/align.h"
#include "device/context.h"
#include "mem/pool.h"

namespace clutch {

/// The bytes of records that one launch can print.
constexpr std::uint64_t printf_capacity = mebibyte;

/// Carries one launch's printf records from the device to standard output. The launch owns it.
class PrintfOutput {
 public:
  /// `executable` must outlive it.
  PrintfOutput(Context& context, Device& device, const Executable& executable);

  /// Of the PrintfHeader on the device.
  DeviceAddress address() const { return buffer_.address(); }

  /// Call these before and after giving the stream the kernel. Neither waits.
  void begin(StreamHandle stream);
  void end(StreamHandle stream);

  /// Once the stream has finished, writes the text in one piece and flushes it.
  void print();

 private:
  std::vector<std::byte> fetch_records(std::uint64_t size);

  Ref<Context> context_;
  Device& device_;
  const Executable& executable_;
  Block buffer_;
  /// Pinned memory that shows a part of the buffer at a time.
  Block window_;
};

}  // namespace clutch
