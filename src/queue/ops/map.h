#pragma once

#include <CL/cl.h>

#include <memory>
#include <span>

#include "queue/ops/copy.h"
#include "queue/ops/hints.h"

/// The commands that choose where a buffer's bytes are: map, unmap and migrate.
namespace clutch {

/// Prepares the host memory for a map of `box`, which must lie within its buffer.
std::shared_ptr<const Mapping> make_mapping(Device& device, BufferBox box, Extent extent,
                                            cl_map_flags flags);
/// Makes the mapping of an SVM map, whose host addresses are the allocation's own.
std::shared_ptr<const Mapping> make_svm_mapping(const PointerRange& range, cl_map_flags flags);

std::unique_ptr<Operation> map_operation(Device& device, Buffer& buffer,
                                         std::shared_ptr<const Mapping> mapping);
std::unique_ptr<Operation> unmap_operation(Device& device, Buffer& buffer,
                                           std::shared_ptr<const Mapping> mapping);

/// A buffer with no host copy stays where it is when asked to migrate to the host.
std::unique_ptr<Operation> migrate_operation(Device& device, Location destination,
                                             std::span<Buffer* const> buffers, bool keep_contents);

}  // namespace clutch
