#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "program/row_copy.h"
#include "queue/operation.h"

namespace clutch {

/// Repeats a pattern over part of a buffer.
class Fill final : public Operation {
 public:
  /// `range` is within the buffer, and a whole number of patterns from its start.
  Fill(Device& device, Buffer& buffer, ByteRange range, std::span<const std::byte> pattern);

  Route route(const HostWrites& /*in_flight*/) override { return Route::stream; }
  void issue(StreamHandle stream) override;
  bool repeatable() const override { return true; }

 private:
  Driver& driver_;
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
