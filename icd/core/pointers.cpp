#include "core/pointers.h"

#include "base/error.h"
#include "base/readable.h"
#include "commands/commands.h"
#include "mem/staging.h"
#include "queue/context_queues.h"
#include "queue/ops/copy.h"
#include "queue/ops/fill.h"
#include "queue/ops/map.h"

namespace clutch::api {
namespace {

/// One end of a copy, which is either in an allocation or in ordinary host memory.
struct End {
  End(Context& context, const void* pointer, std::size_t size)
      : allocation(allocation_at(context, pointer)), address(address_of(pointer)) {
    if (allocation) {
      pointer_range(*allocation, pointer, size);
      return;
    }
    context.part<ContextMemory>().require_not_freed(address);
    require(host_can_read(address, size), CL_INVALID_VALUE,
            "{} bytes at {} are neither the host's nor an allocation of this context", size,
            pointer);
  }

  BufferBox box() const { return {*allocation, {address - allocation->fixed_address()}}; }

  Ref<Buffer> allocation;
  std::uint64_t address;
};

}  // namespace

void require_size_within(std::span<Device* const> devices, std::size_t size) {
  for (const Device* device : devices) {
    require(size != 0 && size <= device->max_allocation(), CL_INVALID_BUFFER_SIZE,
            "size {} is not between 1 and the largest allocation, {}", size,
            device->max_allocation());
  }
}

void* allocate_pointer(Context& context, const AllocationRequest& request) {
  const auto allocation = std::make_shared<Allocation>(context, request);
  const auto buffer = make_ref<Buffer>(context, CL_MEM_READ_WRITE, allocation, allocation->bytes());
  buffer->storage().memory().pointers().keep(*buffer);
  return host_pointer(allocation->bytes().begin);
}

Ref<Buffer> allocation_at(Context& context, const void* pointer) {
  Ref<Buffer> holder = context.part<ContextMemory>().pointers().find(address_of(pointer));
  return holder && holder->allocation() ? holder : nullptr;
}

Ref<Buffer> required_allocation(Context& context, const void* pointer) {
  Ref<Buffer> allocation = allocation_at(context, pointer);
  require(bool(allocation), CL_INVALID_VALUE, "{} is not in a live allocation of this context",
          pointer);
  return allocation;
}

PointerRange pointer_range(Buffer& allocation, const void* pointer, std::size_t size, cl_int code) {
  const std::uint64_t begin = address_of(pointer);
  require(size <= allocation.allocation()->bytes().end - begin, code,
          "{} bytes at {} pass the end of their {}-byte allocation", size, pointer,
          allocation.size());
  return {allocation, {begin, begin + size}};
}

Ref<Buffer> allocation_to_free(Context& context, const void* pointer, bool svm) {
  Ref<Buffer> allocation = required_allocation(context, pointer);
  require(allocation->fixed_address() == address_of(pointer), CL_INVALID_VALUE,
          "{} is inside an allocation, and not its start", pointer);
  require(allocation->allocation()->is_svm() == svm, CL_INVALID_VALUE, "{} came from {}", pointer,
          svm ? "a USM call" : "clSVMAlloc");
  return allocation;
}

void free_now(Buffer& allocation) {
  free_allocation(allocation);
  if (!allocation.unshared()) allocation.context().part<ContextQueues>().abandon(allocation);
}

Ref<Buffer> buffer_from_allocation(Context& context, cl_mem_flags flags, AllocMode mode,
                                   std::size_t size, void* host_ptr,
                                   const std::vector<cl_mem_properties>& properties) {
  const Ref<Buffer> holder = host_ptr ? allocation_at(context, host_ptr) : nullptr;
  if (!holder) return nullptr;
  const std::shared_ptr<Allocation>& allocation = holder->storage().allocation();
  const ByteRange bytes = pointer_range(*holder, host_ptr, size, CL_INVALID_BUFFER_SIZE).addresses;
  if (flags & CL_MEM_USE_HOST_PTR)
    return make_ref<Buffer>(context, flags, allocation, bytes, properties);
  const HostMemory contents = HostMemory::pageable(size);
  const Place source = allocation->is_with_host(bytes)
                           ? Place{on_host, {bytes.begin}}
                           : allocation->place_for(allocation->home(), {bytes.begin});
  copy_and_wait(holder->storage().memory(),
                Transfer::linear({on_host, {address_of(contents.data())}}, source, size));
  return make_ref<Buffer>(context, flags, mode, size, contents.data(), properties);
}

void update_mirror_for_image(Context& context, const void* host_ptr, std::size_t size) {
  const Ref<Buffer> holder = host_ptr ? allocation_at(context, host_ptr) : nullptr;
  Mirror* mirror = holder ? holder->storage().mirror() : nullptr;
  if (!mirror) return;
  const PointerRange range = pointer_range(*holder, host_ptr, size, CL_INVALID_IMAGE_SIZE);
  mirror->map(*make_svm_mapping(range, CL_MAP_READ));
}

std::unique_ptr<Operation> copy_pointers_command(const CommandTarget& target, void* destination,
                                                 const void* source, std::size_t size) {
  require(destination && source, CL_INVALID_VALUE, "{} is null", source ? "dst_ptr" : "src_ptr");
  if (size == 0) return nullptr;
  const End to(target.context(), destination, size);
  const End from(target.context(), source, size);
  const ByteRange bytes{0, size};
  require(!bytes.shifted(to.address).overlaps(bytes.shifted(from.address)), CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");

  Device& device = target.device();
  if (to.allocation && from.allocation) return Copy::between(device, to.box(), from.box(), {size});
  if (to.allocation) return Copy::write(device, to.box(), {from.address}, {size});
  if (from.allocation) return Copy::read(device, from.box(), {to.address}, {size});
  return std::make_unique<Copy>(
      device, target.context().part<ContextMemory>(),
      Transfer::linear({on_host, {to.address}}, {on_host, {from.address}}, size));
}

std::unique_ptr<Operation> fill_pointer_command(const CommandTarget& target, void* destination,
                                                const void* pattern, std::size_t pattern_size,
                                                std::size_t size) {
  require(destination != nullptr, CL_INVALID_VALUE, "the pointer is null");
  const auto bytes = checked_pattern(pattern, pattern_size, address_of(destination), size);
  if (size == 0) return nullptr;
  const Ref<Buffer> allocation = required_allocation(target.context(), destination);
  return std::make_unique<Fill>(target.device(), *allocation,
                                pointer_range(*allocation, destination, size).offsets(), bytes);
}

}  // namespace clutch::api
