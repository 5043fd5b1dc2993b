#pragma once

#include <cstdint>
#include <memory>

#include "base/descriptor.h"
#include "mem/buffer.h"

/// Memory that Vulkan has exported. A buffer or a linear image lies in it, with no copy.
namespace clutch {

/// Imports the first `size` bytes of the memory that the descriptor names. The device must have the
/// property `imports_descriptors`.
std::shared_ptr<Allocation> import_allocation(Context& context, Device& device, Descriptor file,
                                              std::uint64_t size);

/// Marks a buffer or an image of imported memory.
class ImportLink : public Buffer::Link {
 public:
  explicit ImportLink(Device& device) : device_(device) {}

  /// The device that the memory was imported for. Only that device's queues can use the object.
  Device& device() const { return device_; }

 private:
  Device& device_;
};

/// Null unless the object was imported, or is a sub-buffer or a view of an imported object.
ImportLink* import_link(const Buffer& memory);

}  // namespace clutch
