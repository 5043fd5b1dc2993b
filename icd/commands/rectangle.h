#pragma once

#include <cstddef>
#include <memory>

#include "queue/ops/copy.h"

/// The origins, regions and pitches of the clEnqueue*Rect calls.
namespace clutch::api {

Extent checked_extent(const std::size_t* region);

/// Fills in pitches of zero. The layout starts at the origin's offset, and its span cannot
/// overflow.
Layout checked_layout(const std::size_t* origin, Extent extent, std::size_t row_pitch,
                      std::size_t slice_pitch);

/// Refuses boxes that overlap. Null if there is nothing to copy.
std::unique_ptr<Operation> checked_copy(Device& device, BufferBox destination, BufferBox source,
                                        Extent extent);

}  // namespace clutch::api
