#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "program/row_copy.h"
#include "queue/ops/copy.h"

namespace clutch {

/// Repeats a pattern over part of a buffer.
class Fill final : public Operation {
 public:
  /// Each row of the box is a whole number of patterns, and as many from the buffer's start.
  Fill(Device& device, BufferBox box, Extent extent, std::span<const std::byte> pattern);
  Fill(Device& device, Buffer& buffer, ByteRange range, std::span<const std::byte> pattern)
      : Fill(device, {buffer, {range.begin, range.size(), range.size()}}, {range.size()}, pattern) {
  }

  Route route(const HostWrites& /*in_flight*/) override { return Route::stream; }
  void issue(StreamHandle stream) override;
  bool repeatable() const override { return true; }

 private:
  void fill_first_row(StreamHandle stream) const;

  Driver& driver_;
  /// The box onto itself, in the fewest dimensions. The first row is copied to the others.
  Transfer box_;
  /// Of the first row.
  ByteRange addresses_;
  /// A pattern that the drivers can set by themselves.
  std::uint32_t value_ = 0;
  std::uint32_t value_size_ = 0;
  /// Any other is uploaded from here, and then doubled until it fills the range.
  Block seed_;
  std::uint64_t seed_size_ = 0;
  /// In a large range, this repeats the start of the seed up to the last few bytes.
  std::optional<RowCopy> repeat_;
};

}  // namespace clutch
