#include "mem/mirror.h"

#include "mem/mapping.h"
#include "mem/range_set.h"
#include "mem/staging.h"

namespace clutch {

void Mirror::map(const Mapping& mapping) {
  const auto download = [&](Layout layout, Extent extent) {
    copy_and_wait(memory_, Transfer{{on_host, layout}, {&device_, layout}, extent}.simplified());
  };
  if (mapping.box.has_gaps()) {
    // Only an image's maps have gaps, and the bytes between its rows stay on the device.
    if (mapping.downloads()) download(mapping.host, mapping.box.extent);
    return;
  }
  const ByteRange addresses = mapping.host.span(mapping.box.extent);
  if (mapping.downloads()) {
    // Skip the parts that are already mapped for writing, so that the host's changes survive.
    for (const ByteRange part : parts_on_device(addresses)) download({part.begin}, {part.size()});
  }
  if (!mapping.uploads()) return;
  const Lock lock(mutex_);
  with_host_.emplace(&mapping, addresses);
}

void Mirror::unmap(const Mapping& mapping) {
  const Transfer upload{{&device_, mapping.host}, {on_host, mapping.host}, mapping.box.extent};
  if (mapping.uploads()) copy_and_wait(memory_, upload.simplified());
  forget(mapping);
}

void Mirror::forget(const Mapping& mapping) noexcept {
  const Lock lock(mutex_);
  with_host_.erase(&mapping);
}

bool Mirror::is_with_host(ByteRange addresses) const { return parts_on_device(addresses).empty(); }

std::vector<ByteRange> Mirror::parts_on_device(ByteRange addresses) const {
  RangeSet mapped;
  const Lock lock(mutex_);
  for (const auto& [mapping, range] : with_host_) {
    if (range.overlaps(addresses)) mapped.add(range);
  }
  return mapped.gaps(addresses);
}

}  // namespace clutch
