#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/align.h"
#include "device/context.h"
#include "mem/context_memory.h"

namespace clutch {

/// The bytes of records that one launch can print.
constexpr std::uint64_t printf_capacity = 16 * mebibyte;

/// Carries one launch's printf records from the device to standard output. The launch owns it.
class PrintfOutput {
 public:
  /// `executable` must outlive this object.
  PrintfOutput(Context& context, Device& device, const Executable& executable);

  /// Allocates the buffer for the records, or a smaller one if the device is short of memory. The
  /// object holds no memory before this call.
  void allocate();
  /// The address of the PrintfHeader on the device, or zero before allocate().
  DeviceAddress address() const { return buffer_.address(); }

  /// Call these before and after giving the stream the kernel. Neither waits.
  void begin(StreamHandle stream);
  void end(StreamHandle stream);

  /// Call has_printed() and print() only after the stream has finished. Without `window_`, the
  /// amount of output is unknown until print(), so has_printed() returns true.
  bool has_printed() const { return !window_ || used() > 0; }
  /// Writes the text in one piece and flushes it. If records were lost, a last line says so.
  void print();

 private:
  std::uint64_t used() const;
  std::vector<std::byte> fetch_records(std::uint64_t size);

  Ref<Context> context_;
  ContextMemory& memory_;
  Device& device_;
  const Executable& executable_;
  std::uint64_t capacity_ = printf_capacity;
  Block buffer_;
  /// Pinned memory that receives the start of the buffer. Empty if no memory could be pinned.
  Block window_;
};

}  // namespace clutch
