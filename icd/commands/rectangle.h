#pragma once

#include <cstddef>
#include <memory>

#include "queue/ops/copy.h"

/// Checks of the origins, regions and pitches of the clEnqueue*Rect calls.
namespace clutch::api {

Extent checked_extent(const std::size_t* region);

/// Checks the pitches, and gives a pitch of zero its default. The returned layout starts at the
/// origin's byte offset, and its span cannot overflow.
Layout checked_layout(const std::size_t* origin, Extent extent, std::size_t row_pitch,
                      std::size_t slice_pitch);

/// Returns a copy between two boxes, or null if there is nothing to copy. Fails with
/// CL_MEM_COPY_OVERLAP if the boxes overlap.
std::unique_ptr<Operation> checked_copy(Device& device, BufferBox destination, BufferBox source,
                                        Extent extent);

}  // namespace clutch::api
