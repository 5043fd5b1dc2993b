#include "queue/residency.h"

#include <utility>

#include "queue/copy.h"

namespace clutch {
namespace {

/// A map may read the buffer, and an unmap may write it.
std::unique_ptr<Operation> remap(Device& device, Buffer& buffer,
                                 std::shared_ptr<const Mapping> mapping, bool reads, bool writes) {
  auto operation = std::make_unique<Operation>();
  if (buffer.storage().maps_in_place()) {
    operation->accesses.push_back({buffer, mapping->range, on_host, reads, writes});
  } else if (reads || writes) {
    const BufferBox box{buffer, {mapping->range.begin - buffer.window().begin}};
    operation = (reads ? Copy::read : Copy::write)(device, box, {address_of(mapping->pointer)},
                                                   {mapping->range.size()});
  }
  operation->mapping = std::move(mapping);
  return operation;
}

}  // namespace

std::shared_ptr<const Mapping> make_mapping(Device& device, Buffer& buffer, ByteRange range,
                                            cl_map_flags flags) {
  Storage& storage = buffer.storage();
  Mapping mapping{.buffer = &buffer, .range = range.shifted(buffer.window().begin), .flags = flags};
  if (storage.maps_in_place()) {
    mapping.pointer = storage.host_copy() + mapping.range.begin;
  } else {
    mapping.staging = HostMemory::pinned(storage.memory(), device, range.size());
    mapping.pointer = mapping.staging.data();
  }
  return std::make_shared<const Mapping>(std::move(mapping));
}

std::unique_ptr<Operation> map_operation(Device& device, Buffer& buffer,
                                         std::shared_ptr<const Mapping> mapping) {
  const bool downloads = mapping->downloads();
  return remap(device, buffer, std::move(mapping), downloads, false);
}

std::unique_ptr<Operation> unmap_operation(Device& device, Buffer& buffer,
                                           std::shared_ptr<const Mapping> mapping) {
  const bool uploads = mapping->uploads();
  return remap(device, buffer, std::move(mapping), false, uploads);
}

std::unique_ptr<Operation> migrate_operation(Location destination, std::span<Buffer* const> buffers,
                                             bool keep_contents) {
  auto operation = std::make_unique<Operation>();
  for (Buffer* buffer : buffers) {
    if (destination == on_host && !buffer->storage().host_copy()) continue;
    buffer->storage().address_on(destination);
    operation->accesses.push_back(
        {*buffer, buffer->window(), destination, keep_contents, !keep_contents});
  }
  return operation;
}

}  // namespace clutch
