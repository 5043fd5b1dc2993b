#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "program/builtin_kernels.h"
#include "queue/ops/copy.h"

namespace clutch {

/// Repeats a pattern over part of a buffer.
class Fill final : public Operation {
 public:
  /// The width of each row of the box, and its offset in the buffer, are multiples of the pattern's
  /// size.
  Fill(Device& device, BufferBox box, Extent extent, std::span<const std::byte> pattern);
  Fill(Device& device, Buffer& buffer, ByteRange range, std::span<const std::byte> pattern)
      : Fill(device, {buffer, {range.begin, range.size(), range.size()}}, {range.size()}, pattern) {
  }

  void locate(const Situation& situation) override;
  Route route(const Situation& situation) override;
  void issue(StreamHandle stream) override;
  void run_on_host() override;
  /// Only locate() knows which side of a mirror has the bytes.
  bool repeatable() const override { return !accesses.front().buffer->storage().mirror(); }
  std::unique_ptr<Operation> again() const override;

 private:
  /// The pattern, repeated to 128 bytes. Every pattern's size divides 128.
  using Repeated = std::array<std::byte, 128>;

  void fill_first_row(StreamHandle stream) const;
  void fill_by_kernel(StreamHandle stream, const BuiltinKernel& kernel) const;
  void repeat_on_host(std::byte* to, std::uint64_t size) const;

  Driver& driver_;
  /// A transfer of the box onto itself, in the fewest dimensions. The fill writes the first row,
  /// and copies that row to the others.
  Transfer box_;
  /// The addresses of the first row.
  ByteRange addresses_;
  Repeated repeated_{};
  /// The pattern's size if the driver's memset can store the pattern, and otherwise zero.
  std::uint32_t value_size_ = 0;
  /// The kernel that stores any other pattern, if the range is large.
  std::optional<BuiltinKernel> kernel_;
  /// Without a kernel, the pattern is uploaded from this block, and then doubled until it fills the
  /// range. If no memory can be pinned, the first pattern is set a byte at a time.
  Block seed_;
  std::uint64_t seed_size_ = 0;
};

}  // namespace clutch
