#include "queue/ops/map.h"

#include <utility>

#include "queue/ops/hints.h"

namespace clutch {
namespace {

/// A map may read the buffer, and an unmap may write it.
std::unique_ptr<Operation> remap(Device& device, Buffer& buffer,
                                 std::shared_ptr<const Mapping> mapping, bool reads, bool writes) {
  auto operation = std::make_unique<Operation>();
  Storage& storage = buffer.storage();
  const Box& box = mapping->box;
  // Coherence knows only ranges, and the gaps of a box may change while it is mapped. So a box with
  // gaps is copied, even if that is to and from its own place in the host copy.
  if (storage.maps_in_place() && (!box.has_gaps() || storage.coherence().has_one_copy())) {
    operation->accesses.push_back({buffer, box.span(), on_host, reads, writes});
  } else if (reads || writes) {
    Layout layout = box.layout;
    layout.start -= buffer.window().begin;
    operation =
        (reads ? Copy::read : Copy::write)(device, {buffer, layout}, mapping->host, box.extent);
  }
  operation->mapping = std::move(mapping);
  return operation;
}

}  // namespace

std::shared_ptr<const Mapping> make_mapping(Device& device, BufferBox box, Extent extent,
                                            cl_map_flags flags) {
  Storage& storage = box.buffer.storage();
  Mapping mapping{.buffer = &box.buffer, .box = box.in_storage(extent), .flags = flags};
  if (storage.maps_in_place()) {
    mapping.host = mapping.box.layout.shifted(address_of(storage.host_copy()));
  } else {
    mapping.staging = HostMemory::pinned(storage.memory(), device, extent.bytes());
    mapping.host = packed_on_host(address_of(mapping.staging.data()), extent).layout;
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

std::unique_ptr<Operation> migrate_operation(Device& device, Location destination,
                                             std::span<Buffer* const> buffers, bool keep_contents) {
  auto operation = std::make_unique<Prefetch>(device, destination == on_host);
  for (Buffer* buffer : buffers) {
    if (buffer->allocation()) {
      operation->add({*buffer, ByteRange{0, buffer->size()}.shifted(buffer->fixed_address())});
      continue;
    }
    if (destination == on_host && !buffer->storage().host_copy()) continue;
    buffer->storage().address_on(destination);
    operation->accesses.push_back(
        {*buffer, buffer->window(), destination, keep_contents, !keep_contents});
  }
  return operation;
}

}  // namespace clutch
