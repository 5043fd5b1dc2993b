#include "queue/ops/map.h"

#include <utility>

namespace clutch {
namespace {

/// Wraps the work of a map or an unmap. If a map fails, the mapped memory does not hold the
/// buffer's bytes, so the unmap must leave the buffer alone.
template <class Work>
class Remap final : public Work {
 public:
  Remap(const Work& work, std::shared_ptr<const Mapping> mapping, bool is_map)
      : Work(work), mapping_(std::move(mapping)), is_map_(is_map) {
    this->is_done_by_moves = is_map;
  }

  void note_failure() override {
    if (is_map_) mapping_->failed = true;
    Work::note_failure();
  }
  void locate(const Situation& situation) override {
    is_void_ = mapping_->failed;
    if (!is_void_) return Work::locate(situation);
    for (Access& access : this->accesses) access.reads = access.writes = false;
  }
  Route route(const Situation& situation) override {
    return is_void_ ? Route::none : Work::route(situation);
  }
  void issue(StreamHandle stream) override {
    if (!is_void_) Work::issue(stream);
  }

 private:
  const std::shared_ptr<const Mapping> mapping_;
  const bool is_map_;
  bool is_void_ = false;
};

/// A map or an unmap of mirrored memory. It runs as host work, so that later commands know which
/// side of the mirror has the bytes when they start.
class ThroughMirror : public Operation {
 public:
  ThroughMirror(Access access, const Mapping& mapping, bool is_map)
      : mapping_(mapping), is_map_(is_map) {
    accesses.push_back(std::move(access));
  }

  Route route(const Situation& /*situation*/) override { return Route::host; }
  void run_on_host() override {
    is_map_ ? mapping_.mirror->map(mapping_) : mapping_.mirror->unmap(mapping_);
  }
  /// An unmap can fail while earlier commands still need the host's bytes. So a failed unmap leaves
  /// those bytes valid until the mapping is destroyed, which happens in the unmap's turn.
  void note_failure() override {
    if (is_map_) mapping_.mirror->forget(mapping_);
  }

 private:
  const Mapping& mapping_;
  const bool is_map_;
};

/// Returns the operation of a map, which may read the buffer, or of an unmap, which may write it.
std::unique_ptr<Operation> remap(Device& device, Buffer& buffer,
                                 std::shared_ptr<const Mapping> mapping, bool is_map) {
  const bool reads = is_map && mapping->downloads();
  const bool writes = !is_map && mapping->uploads();
  Storage& storage = buffer.storage();
  const Box& box = mapping->box;
  if (mapping->mirror && (reads || mapping->uploads())) {
    const ThroughMirror work({buffer, box.span(), &device, reads, writes}, *mapping, is_map);
    return std::make_unique<Remap<ThroughMirror>>(work, std::move(mapping), is_map);
  }
  Operation in_place;
  // Residency tracks only whole ranges, and the gaps of a box may change while the box is mapped.
  // So a box with gaps is always copied, even if it is mapped in place in the host copy.
  if (storage.maps_in_place() && (!box.has_gaps() || storage.residency().has_one_copy())) {
    in_place.accesses.push_back({buffer, box.span(), on_host, reads, writes});
  } else if (reads || writes) {
    Layout layout = box.layout;
    layout.start -= buffer.window().begin;
    const std::unique_ptr<Copy> copy =
        (reads ? Copy::read : Copy::write)(device, {buffer, layout}, mapping->host, box.extent);
    return std::make_unique<Remap<Copy>>(*copy, std::move(mapping), is_map);
  }
  return std::make_unique<Remap<Operation>>(in_place, std::move(mapping), is_map);
}

}  // namespace

std::shared_ptr<const Mapping> make_mapping(Device& device, BufferBox box, Extent extent,
                                            cl_map_flags flags) {
  Storage& storage = box.buffer.storage();
  const auto mapping = std::make_shared<Mapping>(&box.buffer, box.in_storage(extent), flags);
  if (storage.maps_in_place()) {
    mapping->mirror = storage.mirror();
    mapping->host = mapping->box.layout.shifted(storage.address_for_maps());
  } else {
    mapping->staging = HostMemory::pinned(storage.memory(), device, extent.bytes());
    mapping->host = packed_on_host(address_of(mapping->staging.data()), extent).layout;
  }
  return mapping;
}

std::shared_ptr<const Mapping> make_svm_mapping(const PointerRange& range, cl_map_flags flags) {
  const std::uint64_t size = range.addresses.size();
  const Box box{{range.offsets().begin, size, size}, {size}};
  const auto mapping = std::make_shared<Mapping>(&range.buffer, box, flags);
  mapping->mirror = range.buffer.storage().mirror();
  mapping->host = {range.addresses.begin, size, size};
  return mapping;
}

std::unique_ptr<Operation> map_operation(Device& device, Buffer& buffer,
                                         std::shared_ptr<const Mapping> mapping) {
  return remap(device, buffer, std::move(mapping), true);
}

std::unique_ptr<Operation> unmap_operation(Device& device, Buffer& buffer,
                                           std::shared_ptr<const Mapping> mapping) {
  return remap(device, buffer, std::move(mapping), false);
}

std::unique_ptr<Operation> migrate_operation(Device& device, Location destination,
                                             std::span<Buffer* const> buffers, bool keep_contents) {
  auto operation = std::make_unique<Prefetch>(device, destination == on_host);
  operation->is_done_by_moves = true;
  for (Buffer* buffer : buffers) {
    if (buffer->allocation()) {
      operation->add({*buffer, ByteRange{0, buffer->size()}.shifted(buffer->fixed_address())});
      continue;
    }
    if (destination == on_host && !buffer->storage().host_copy()) continue;
    buffer->storage().address_on(destination);
    const bool keeps = keep_contents || buffer->is_immutable();
    operation->accesses.push_back({*buffer, buffer->window(), destination, keeps, !keeps});
  }
  return operation;
}

}  // namespace clutch
