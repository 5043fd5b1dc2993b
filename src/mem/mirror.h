#pragma once

#include <map>
#include <vector>

#include "base/mutex.h"
#include "mem/byte_range.h"

namespace clutch {

class ContextMemory;
class Device;
struct Mapping;

/// Keeps the two sides of a mirrored allocation in step. The bytes are on the device, and the host
/// has memory at the same addresses (mirror_pages.h), so a pointer that is stored in the allocation
/// is valid on both sides. A map copies its bytes to the host. After a map for writing, the host's
/// bytes are the valid ones until the unmap copies them back.
///
/// The allocation owns its Mirror. Any thread may use it, and its lock is a leaf.
class Mirror {
 public:
  Mirror(ContextMemory& memory, Device& device) : memory_(memory), device_(device) {}

  /// These do the copies of a map and of its unmap, and return when the copies are done.
  void map(const Mapping& mapping);
  void unmap(const Mapping& mapping);
  /// Ends a map whose unmap will never run.
  void forget(const Mapping& mapping) noexcept;

  /// Whether the map commands that have run so far cover all of these addresses for writing.
  bool is_with_host(ByteRange addresses) const;

 private:
  std::vector<ByteRange> parts_on_device(ByteRange addresses) const;

  ContextMemory& memory_;
  Device& device_;
  mutable Mutex mutex_;
  std::map<const Mapping*, ByteRange> with_host_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
