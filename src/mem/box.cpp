#include "mem/box.h"

#include <algorithm>

namespace clutch {
namespace {

bool touches(const Box& box, ByteRange bytes) {
  const auto& [layout, extent] = box;
  if (bytes.end <= layout.start) return false;
  // Only the last row that begins before `bytes.end` needs checking.
  const std::uint64_t last = bytes.end - 1 - layout.start;
  const std::uint64_t z = std::min(last / layout.slice_pitch, extent.slices - 1);
  const std::uint64_t y =
      std::min((last - z * layout.slice_pitch) / layout.row_pitch, extent.rows - 1);
  return layout.row(y, z) + extent.width > bytes.begin;
}

}  // namespace

bool Box::overlaps(const Box& other) const {
  if (!span().overlaps(other.span())) return false;
  if (layout.start < other.layout.start) return other.overlaps(*this);
  // With equal pitches, check only this box's first slice. A later slice can overlap the other box
  // only if the first does.
  const bool alike =
      layout.row_pitch == other.layout.row_pitch && layout.slice_pitch == other.layout.slice_pitch;
  for (std::uint64_t z = 0; z < (alike ? 1 : extent.slices); ++z) {
    for (std::uint64_t y = 0; y < extent.rows; ++y) {
      if (touches(other, ByteRange{0, extent.width}.shifted(layout.row(y, z)))) return true;
    }
  }
  return false;
}

}  // namespace clutch
