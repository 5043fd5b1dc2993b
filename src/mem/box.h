#pragma once

#include <cstdint>

#include "mem/byte_range.h"

namespace clutch {

/// The size of a box of bytes.
struct Extent {
  std::uint64_t width;
  std::uint64_t rows = 1;
  std::uint64_t slices = 1;

  std::uint64_t bytes() const { return width * rows * slices; }
};

/// Where a box begins, and how its rows and slices are spaced.
struct Layout {
  std::uint64_t start;
  std::uint64_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;

  std::uint64_t row(std::uint64_t y, std::uint64_t z) const {
    return start + y * row_pitch + z * slice_pitch;
  }
  /// The range from the box's first byte to its last, with any gaps.
  ByteRange span(Extent extent) const {
    return {start, row(extent.rows - 1, extent.slices - 1) + extent.width};
  }
  Layout shifted(std::uint64_t offset) const { return {start + offset, row_pitch, slice_pitch}; }
  bool operator==(const Layout&) const = default;
};

/// The bytes of a box. Its pitches are not zero, and its rows are in ascending order and do not
/// overlap.
struct Box {
  ByteRange span() const { return layout.span(extent); }
  bool has_gaps() const { return span().size() != extent.bytes(); }
  /// Whether the two boxes share a byte.
  bool overlaps(const Box& other) const;

  Layout layout;
  Extent extent;
};

}  // namespace clutch
