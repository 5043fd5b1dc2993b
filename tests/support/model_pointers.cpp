#include <algorithm>
#include <cstring>

#include "support/model.h"

/// The model's commands on SVM and USM. They mix with those on the buffers over the same memory.
namespace clutch::test {

Buffer Model::make_buffer_over_pointer(Root& root) {
  const Memory kind = pointer_kinds[below(pointer_kinds.size())];
  root.pointer = allocate(fixture_, kind, root.mirror);
  for (cl_device_id device : fixture_.devices) {
    const bool reaches = kind == Memory::device ? device == fixture_.device
                                                : share_pointers(device, fixture_.device);
    if (!reaches) root.out_of_reach.push_back(device);
  }
  return fixture_.make_buffer(root.mirror.size(), CL_MEM_USE_HOST_PTR, root.pointer.get());
}

cl_command_queue Model::queue_for(const std::vector<Region>& regions) {
  cl_command_queue queue = queues_[below(queues_.size())];
  auto* const device = info<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  const bool can = std::ranges::none_of(regions, [&](const Region& region) {
    return region.in_place && std::ranges::count(region.root->out_of_reach, device) > 0;
  });
  return can ? queue : queue_for(regions);
}

/// Between two allocations, or between one and the host.
void Model::copy_pointers() {
  Region from = part_of_view(false);
  const Region to = part_of_view(true, 1, from.span.size);
  const std::size_t size = from.span.size = to.span.size;
  if (from.root == to.root && from.span.overlaps(to.span)) return copy_pointers();

  Loan loan{.expected = random_bytes(size, random_())};
  loan.memory = host_memory(loan.expected);
  const auto call = one_in(2) ? clEnqueueSVMMemcpy : LOOK_UP(clEnqueueMemcpyINTEL);
  const auto between = [&](const std::vector<Region>& regions, void* target, const void* source) {
    return submit(regions, [&](auto queue, auto... events) {
      return call(queue, CL_FALSE, target, source, size, events...);
    });
  };
  if (from.pointer() && to.pointer()) {
    loan.event = between({from, to}, to.pointer(), from.pointer());
    std::copy_n(from.mirror(), size, to.mirror());
  } else if (from.pointer()) {
    loan.event = between({from}, loan.memory.get(), from.pointer());
    std::copy_n(from.mirror(), size, loan.expected.begin());
  } else if (to.pointer()) {
    loan.event = between({to}, to.pointer(), loan.memory.get());
    std::ranges::copy(loan.expected, to.mirror());
  } else {
    // A buffer is written from what a copy on the host will have left.
    const auto relayed = host_memory(Bytes(size));
    const auto copied = between({}, relayed.get(), loan.memory.get());
    const auto upload = [&](auto queue, auto... events) {
      return clEnqueueWriteBuffer(queue, to.buffer, CL_FALSE, to.offset, size, relayed.get(),
                                  events...);
    };
    loan.event = submit({to}, upload, false, copied);
    loans_.push_back({relayed, loan.expected, loan.event});
    std::ranges::copy(loan.expected, to.mirror());
  }
  loans_.push_back(std::move(loan));
}

void Model::hint() {
  const Region region = part_of_view(false);
  if (!region.pointer()) return migrate();
  const cl_mem_migration_flags flags = one_in(2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
  const cl_mem_advice_intel advice = CL_MEM_ADVICE_SET_READ_MOSTLY_CLUTCH + below(5);
  const bool advises = one_in(3);
  submit({region}, [&](auto queue, auto... events) {
    return advises ? LOOK_UP(clEnqueueMemAdviseINTEL)(queue, region.pointer(), region.span.size,
                                                      advice, events...)
                   : LOOK_UP(clEnqueueMigrateMemINTEL)(queue, region.pointer(), region.span.size,
                                                       flags, events...);
  });
}

}  // namespace clutch::test
