#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "base/align.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "commands/commands.h"
#include "core/pointers.h"
#include "queue/ops/application_work.h"
#include "queue/ops/map.h"

namespace clutch::api {
namespace {

constexpr std::uint64_t largest_alignment = 2 * mebibyte;

PointerType checked_type(const Context& context, cl_svm_mem_flags flags) {
  constexpr cl_svm_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
  require((flags & CL_MEM_SVM_ATOMICS) == 0, CL_INVALID_VALUE, "no device has SVM atomics");
  require(
      (flags & ~(access | CL_MEM_SVM_FINE_GRAIN_BUFFER)) == 0 && std::popcount(flags & access) <= 1,
      CL_INVALID_VALUE, "flags {:#x} is not a valid mix", flags);
  if ((flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) == 0) return PointerType::coarse_svm;
  require(
      std::ranges::any_of(context.devices(),
                          [](Device* device) { return device->properties().has_managed_memory; }),
      CL_INVALID_VALUE, "no device of the context has fine-grained SVM");
  return PointerType::fine_svm;
}

/// Returns the operation of an SVM map or unmap. `mapping` is null for the unmap of a pointer that
/// is not mapped.
std::unique_ptr<Operation> bring(Device& device, Buffer& buffer,
                                 const std::shared_ptr<const Mapping>& mapping, bool to_host) {
  if (mapping && mapping->mirror)
    return (to_host ? map_operation : unmap_operation)(device, buffer, mapping);
  // Managed pages migrate when they are touched, but prefetching them together is far faster.
  const PointerRange range{buffer, mapping ? mapping->host.span(mapping->box.extent) : ByteRange{}};
  auto prefetch = std::make_unique<Prefetch>(device, to_host);
  if (range.buffer.allocation()->request().type == PointerType::coarse_svm) prefetch->add(range);
  return prefetch;
}

}  // namespace

void* clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return guarded(nullptr, [&] {
    Context& context = unwrap(handle);
    const PointerType type = checked_type(context, flags);
    require_size_within(context.devices(), size);
    require(alignment == 0 || (std::has_single_bit(alignment) && alignment <= largest_alignment),
            CL_INVALID_VALUE, "alignment {} is not a power of two up to {}", alignment,
            largest_alignment);
    return allocate_pointer(context,
                            {type, size, nullptr, flags, std::max<std::uint64_t>(alignment, 1)});
  });
}

void clSVMFree(cl_context handle, void* pointer) {
  guarded([&] {
    Context& context = unwrap(handle);
    if (pointer) free_now(*allocation_to_free(context, pointer, true));
  });
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void** pointers,
                        void(CL_CALLBACK* free_function)(cl_command_queue, cl_uint, void**, void*),
                        void* user_data, cl_uint wait_count, const cl_event* wait_list,
                        cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    require((count == 0) == (pointers == nullptr), CL_INVALID_VALUE,
            "svm_pointers is {}, but its length is {}", pointers ? "given" : "null", count);
    std::vector<void*> list(pointers, pointers + count);
    if (free_function) {
      return enqueue.submit(CL_COMMAND_SVM_FREE, std::make_unique<HostCall>([=]() mutable {
                              call_back(free_function, queue, count, list.data(), user_data);
                            }));
    }
    std::erase(list, nullptr);
    std::ranges::sort(list);
    require(std::ranges::adjacent_find(list) == list.end(), CL_INVALID_VALUE,
            "a pointer is in the list twice");
    std::vector<Ref<Buffer>> allocations;
    allocations.reserve(list.size());
    for (void* pointer : list) {
      allocations.push_back(allocation_to_free(enqueue.context(), pointer, true));
    }
    enqueue.submit(CL_COMMAND_SVM_FREE, std::make_unique<Free>(std::move(allocations)));
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void* destination,
                          const void* source, size_t size, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.submit(CL_COMMAND_SVM_MEMCPY, copy_pointers_command(enqueue, destination, source, size),
                   blocking != CL_FALSE);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* pointer, const void* pattern,
                           size_t pattern_size, size_t size, cl_uint wait_count,
                           const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.submit(CL_COMMAND_SVM_MEMFILL,
                   fill_pointer_command(enqueue, pointer, pattern, pattern_size, size));
  });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
                       size_t size, cl_uint wait_count, const cl_event* wait_list,
                       cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    const Ref<Buffer> buffer = required_allocation(enqueue.context(), pointer);
    Allocation& allocation = *buffer->allocation();
    require(allocation.kind() != MemoryKind::device, CL_INVALID_VALUE,
            "the host cannot reach the device allocation at {}", static_cast<void*>(pointer));
    require(size != 0, CL_INVALID_VALUE, "size is zero");
    flags = checked_map_flags(flags, *buffer);
    const auto mapping = make_svm_mapping(pointer_range(*buffer, pointer, size), flags);
    enqueue.submit(CL_COMMAND_SVM_MAP, bring(enqueue.device(), *buffer, mapping, true),
                   blocking != CL_FALSE);
    allocation.note_map(mapping);
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* pointer, cl_uint wait_count,
                         const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    const Ref<Buffer> buffer = required_allocation(enqueue.context(), pointer);
    // The mapping may be null: clEnqueueSVMUnmap specifies no error for a pointer that is not
    // mapped.
    const auto mapping = buffer->allocation()->take_map(address_of(pointer));
    try {
      enqueue.submit(CL_COMMAND_SVM_UNMAP, bring(enqueue.device(), *buffer, mapping, false));
    } catch (...) {
      // The region stays mapped, so that what the application wrote there is not lost.
      if (mapping) buffer->allocation()->note_map(mapping);
      throw;
    }
  });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void** pointers,
                              const size_t* sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    require(count != 0 && pointers != nullptr, CL_INVALID_VALUE, "there are no pointers");
    auto prefetch = std::make_unique<Prefetch>(enqueue.device(), migrates_to_host(flags));
    for (cl_uint index = 0; index < count; ++index) {
      const Ref<Buffer> buffer = required_allocation(enqueue.context(), pointers[index]);
      prefetch->add(sizes && sizes[index] != 0
                        ? pointer_range(*buffer, pointers[index], sizes[index])
                        : PointerRange{*buffer, buffer->allocation()->bytes()});
    }
    enqueue.submit(CL_COMMAND_SVM_MIGRATE_MEM, std::move(prefetch));
  });
}

}  // namespace clutch::api
