#pragma once

#include "mem/transfer.h"

namespace clutch {

/// The bytes of a box. Its pitches are not zero, and its rows rise without overlap.
struct Box {
  ByteRange span() const { return layout.span(extent); }
  bool has_gaps() const { return span().size() != extent.bytes(); }
  /// Whether they share a byte.
  bool overlaps(const Box& other) const;

  Layout layout;
  Extent extent;
};

}  // namespace clutch
