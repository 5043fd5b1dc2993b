#include "program/captured_launch.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "mem/staging.h"

namespace clutch {

using capture::ArgumentRecord;
using capture::MemoryRecord;

CapturedLaunch::Region CapturedLaunch::Region::of(Buffer& buffer, bool written) {
  const Allocation* allocation = buffer.allocation();
  const Image* image = as_image(buffer);
  return {buffer, allocation ? allocation->bytes() : buffer.window(),
          written && buffer.kernels_may_write(),
          image && image->shape().type != CL_MEM_OBJECT_IMAGE1D_BUFFER};
}

bool CapturedLaunch::Region::overlaps(const Region& other) const {
  const bool in_one_space = (buffer->allocation() && other.buffer->allocation()) ||
                            &buffer->storage() == &other.buffer->storage();
  return in_one_space && bytes.overlaps(other.bytes);
}

CapturedLaunch::CapturedLaunch(const Kernel& kernel, Device& device, const NDRange& range)
    : device_(device),
      memory_(kernel.context().part<ContextMemory>()),
      record_{.application = program_invocation_short_name,
              .program = kernel.program().name_in_capture(device),
              .kernel = kernel.info().name,
              .dimensions = range.dimensions,
              .offset = range.offset,
              .global_size = range.global_size,
              .local_size = range.local_size},
      reaches_any_allocation_(!kernel.indirect_access().any_of.empty()) {
  if (record_.program.empty()) obstacle_ = "its program could not be saved";
  if (kernel.on(device)->program->executable().global_variable_size > 0) {
    obstacle_ = "its program has global variables, which OpenCL has no call to restore";
  }

  std::vector<Ref<Buffer>> arguments(kernel.info().arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = hold_argument(kernel, i);
  for (const std::vector<std::uint64_t>& addresses : kernel.indirect_access().addresses) {
    for (const std::uint64_t address : addresses) {
      const Ref<Buffer> holder = kernel.pointer_table().find_for_kernel(address);
      if (holder) add_region(Region::of(*holder, true));
    }
  }
  for (const Region& region : regions_) list_memory(region);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    record_.arguments.push_back(describe(kernel, i, arguments[i].get()));
  }
}

/// Adds the region of an argument's memory, and returns its buffer, or null if it has none.
Ref<Buffer> CapturedLaunch::hold_argument(const Kernel& kernel, std::size_t index) {
  const ArgumentInfo& argument = kernel.argument(index);
  const Kernel::Pointer& pointer = kernel.pointer(index);
  Ref<Buffer> buffer = pointer.buffer.lock();
  if (!pointer.buffer.is_set() && pointer.address != 0) {
    buffer = kernel.pointer_table().find_for_kernel(pointer.address);
    if (!buffer && argument.used) obstacle_ = "an argument points outside its context's memory";
  }
  if (buffer) add_region(Region::of(*buffer, argument.written));
  if (argument.kind == ArgumentInfo::Kind::image) {
    if (!buffer) obstacle_ = "one of its images has been released";
    if (buffer && (buffer->allocation() || buffer->is_published())) {
      obstacle_ = "one of its images lies in memory that has an address";
    }
  }
  return buffer;
}

/// Adds a region, and merges it with those that it overlaps.
void CapturedLaunch::add_region(Region region) {
  buffers_.push_back(region.buffer);
  const Region added = region;
  std::erase_if(regions_, [&](const Region& other) {
    if (!other.overlaps(added)) return false;
    region.bytes = {std::min(region.bytes.begin, other.bytes.begin),
                    std::max(region.bytes.end, other.bytes.end)};
    region.written |= other.written;
    region.is_lone_image &= other.is_lone_image && other.buffer == region.buffer;
    return true;
  });
  regions_.push_back(std::move(region));
}

void CapturedLaunch::list_memory(const Region& region) {
  MemoryRecord memory{.size = region.bytes.size(), .written = region.written};
  const Buffer& buffer = *region.buffer;
  if (buffer.allocation() || buffer.is_published()) {
    memory.kind = MemoryRecord::Kind::pointer;
    memory.address =
        region.bytes.begin + (buffer.allocation() ? 0 : buffer.storage().address_on(device_));
    // The kernel may write this memory through a pointer that it loads.
    memory.written = true;
  } else if (region.is_lone_image) {
    memory.kind = MemoryRecord::Kind::image;
    memory.size = as_image(buffer)->shape().extent().bytes();
  }
  record_.memories.push_back(memory);
}

ArgumentRecord CapturedLaunch::describe(const Kernel& kernel, std::size_t index,
                                        Buffer* buffer) const {
  using enum ArgumentRecord::Kind;
  const ArgumentInfo& info = kernel.argument(index);
  const Kernel::Pointer& pointer = kernel.pointer(index);
  const std::byte* bytes = kernel.values().data() + info.offset;
  ArgumentRecord argument{.kind = null, .name = info.name};
  if (buffer) {
    const Region own = Region::of(*buffer, false);
    const auto region = std::ranges::find_if(regions_, [&](auto& r) { return r.overlaps(own); });
    argument.kind = memory;
    argument.memory = region - regions_.begin();
    const MemoryRecord& whole = record_.memories[argument.memory];
    if (whole.kind == MemoryRecord::Kind::pointer) {
      argument.offset =
          (pointer.address != 0 ? pointer.address : buffer->address_on(device_)) - whole.address;
    } else if (whole.kind == MemoryRecord::Kind::buffer) {
      argument.offset = buffer->window().begin - region->bytes.begin;
      argument.size = buffer->size();
    }
    if (const Image* texels = as_image(*buffer)) {
      const ImageShape& shape = texels->shape();
      argument.kind = image;
      argument.image = {shape.type,
                        shape.format.image_channel_order,
                        shape.format.image_channel_data_type,
                        {shape.width, shape.height, shape.slices},
                        region->is_lone_image ? 0 : shape.row_pitch};
    }
  } else if (info.kind == ArgumentInfo::Kind::local_pointer) {
    argument.kind = local;
    argument.size = pointer.local_size;
  } else if (info.kind == ArgumentInfo::Kind::sampler) {
    argument.kind = sampler;
    std::memcpy(&argument.sampler, bytes, sizeof(SamplerBits));
  } else if (info.kind == ArgumentInfo::Kind::value) {
    argument.kind = value;
    argument.value.resize(info.size);
    std::copy_n(reinterpret_cast<const std::uint8_t*>(bytes), info.size, argument.value.begin());
  }
  return argument;
}

std::string CapturedLaunch::read(std::size_t memory) const {
  const Region& region = regions_[memory];
  Layout layout{region.bytes.begin};
  Extent extent{region.bytes.size()};
  if (record_.memories[memory].kind == MemoryRecord::Kind::image) {
    const ImageShape& shape = as_image(*region.buffer)->shape();
    layout = shape.layout().shifted(region.bytes.begin);
    extent = shape.extent();
  }
  const Allocation* allocation = region.buffer->allocation();
  const Place source =
      allocation ? allocation->place_for(device_, layout)
                 : Place{&device_, layout.shifted(region.buffer->storage().address_on(device_))};
  std::string bytes(extent.bytes(), '\0');
  const Transfer transfer{packed_on_host(address_of(bytes.data()), extent), source, extent};
  copy_and_wait(memory_, transfer.simplified());
  return bytes;
}

/// Adds the allocations that the kernel can reach through the pointers in its values and memories.
void CapturedLaunch::follow_pointers() {
  for (const ArgumentRecord& argument : record_.arguments) {
    follow_pointers_in(std::as_bytes(std::span(argument.value)));
  }
  for (std::size_t memory = 0; memory < regions_.size(); ++memory) {
    const std::string bytes = read(memory);
    follow_pointers_in(std::as_bytes(std::span(bytes)));
  }
}

void CapturedLaunch::follow_pointers_in(std::span<const std::byte> bytes) {
  for (; bytes.size() >= sizeof(std::uint64_t); bytes = bytes.subspan(sizeof(std::uint64_t))) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    // Skip the look-up for numbers that cannot be addresses.
    if (word < mebibyte || word >> 57 != 0) continue;
    const Ref<Buffer> holder = memory_.pointers().find(word);
    if (!holder || !holder->allocation()) continue;
    const Region found = Region::of(*holder, true);
    if (std::ranges::any_of(regions_, [&](auto& known) { return known.overlaps(found); })) continue;
    regions_.push_back(found);
    list_memory(found);
  }
}

void CapturedLaunch::save(capture::Recorder& recorder, const std::string& name) {
  if (obstacle_) fail(CL_INVALID_OPERATION, "{}", obstacle_);
  std::vector<MemoryRecord>& memories = record_.memories;
  const auto is_pointer = [](const MemoryRecord& memory) { return memory.address != 0; };
  if (reaches_any_allocation_ || std::ranges::any_of(memories, is_pointer)) follow_pointers();

  // Check that the whole launch fits before writing any of it. Contents that the capture already
  // has take no room. Finding those means reading the memories twice, which is better than holding
  // them all at once.
  std::uint64_t size = 0;
  for (const MemoryRecord& memory : memories) size += memory.size;
  for (std::size_t i = 0; i < memories.size() && size > recorder.room(); ++i) {
    if (memories[i].size > recorder.limit()) break;
    if (recorder.has_contents(content_hash(read(i)))) size -= memories[i].size;
  }
  recorder.require_room(size);
  for (std::size_t i = 0; i < memories.size(); ++i) {
    memories[i].contents = recorder.save_contents(read(i));
  }
  recorder.save_launch(name, record_);
}

}  // namespace clutch
