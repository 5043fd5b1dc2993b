#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "mem/box.h"
#include "mem/host_memory.h"
#include "mem/mirror.h"

namespace clutch {

class Buffer;

/// One mapped region. The table and the map and unmap commands share it.
struct Mapping {
  Mapping(const Buffer* mapped, const Box& region, cl_map_flags map_flags)
      : buffer(mapped), box(region), flags(map_flags) {}
  ~Mapping() {
    if (mirror) mirror->forget(*this);
  }

  /// The buffer, sub-buffer or image that was mapped.
  const Buffer* buffer;
  /// The mapped bytes, as offsets in the storage.
  Box box;
  cl_map_flags flags;
  /// Holds the mapped bytes if the buffer cannot be mapped in place.
  HostMemory staging;
  /// Set if the bytes are those of a mirrored allocation, which outlives the mapping.
  Mirror* mirror = nullptr;
  /// The layout of the mapped bytes on the host. It starts at the address that the application
  /// gets.
  Layout host{};
  /// Set if the map command fails. The mapped memory then does not hold the buffer's bytes.
  mutable std::atomic<bool> failed = false;

  std::byte* pointer() const { return host_pointer(host.start); }
  bool downloads() const { return (flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0; }
  bool uploads() const { return flags != CL_MAP_READ; }
};

/// A storage's live mappings: those whose unmap has not been enqueued. Any thread may use it.
class MappingTable {
 public:
  /// Throws CL_INVALID_OPERATION if this mapping and another are both for writing, and overlap (see
  /// clEnqueueMapBuffer).
  void add(std::shared_ptr<const Mapping> mapping);
  /// Removes and returns a mapping. Throws CL_INVALID_VALUE if no live map of this buffer returned
  /// the pointer.
  std::shared_ptr<const Mapping> take(const Buffer& buffer, const void* pointer);
  void remove(const Mapping& mapping) noexcept;
  /// Drops the mappings of a buffer that is being destroyed.
  void remove_all(const Buffer& buffer) noexcept;

  std::size_t count(const Buffer& buffer) const;

 private:
  using Table = std::multimap<const void*, std::shared_ptr<const Mapping>>;

  bool is_mapped_for_writing(const Box& box) const;
  Table::iterator erase(Table::iterator entry);

  mutable std::mutex mutex_;
  Table by_pointer_;
  /// The boxes that are mapped for writing, sorted by the bit width of their span's size, and then
  /// by their start. A search for overlaps therefore looks only at boxes that begin nearby.
  std::map<std::pair<int, std::uint64_t>, Box> written_;
};

}  // namespace clutch
