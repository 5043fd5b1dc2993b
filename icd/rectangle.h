#pragma once

#include <cstddef>

#include "mem/transfer.h"

/// The origins, regions and pitches of the clEnqueue*Rect calls.
namespace clutch::api {

Extent checked_extent(const std::size_t* region);

/// Fills in pitches of zero. The layout starts at the origin's offset, and its span cannot
/// overflow.
Layout checked_layout(const std::size_t* origin, Extent extent, std::size_t row_pitch,
                      std::size_t slice_pitch);

/// Whether two checked boxes of one size share a byte.
bool boxes_overlap(Layout first, Layout second, Extent extent);

}  // namespace clutch::api
