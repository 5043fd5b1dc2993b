#include "ext/usm_commands.h"

#include <CL/cl_clutch_native.h>
#include <CL/cl_ext.h>

#include <optional>
#include <utility>

#include "boundary/entry.h"
#include "commands/commands.h"
#include "core/pointers.h"
#include "ext/extension.h"

/// cl_intel_unified_shared_memory: commands.
namespace clutch::api {
namespace {

/// Zero means no advice, and is the only value that a portable program can give.
std::optional<Advice> checked_advice(cl_mem_advice_intel advice) {
  switch (advice) {
    case 0:
      return std::nullopt;
    case CL_MEM_ADVICE_SET_READ_MOSTLY_CLUTCH:
      return Advice::read_mostly;
    case CL_MEM_ADVICE_UNSET_READ_MOSTLY_CLUTCH:
      return Advice::not_read_mostly;
    case CL_MEM_ADVICE_PREFER_DEVICE_CLUTCH:
      return Advice::prefer_device;
    case CL_MEM_ADVICE_PREFER_HOST_CLUTCH:
      return Advice::prefer_host;
    case CL_MEM_ADVICE_UNSET_PREFERRED_LOCATION_CLUTCH:
      return Advice::no_preference;
    default:
      fail(CL_INVALID_VALUE, "{:#x} is not advice that Clutch knows", advice);
  }
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void* pointer, const void* pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.submit(CL_COMMAND_MEMFILL_INTEL,
                   fill_pointer_command(enqueue, pointer, pattern, pattern_size, size));
  });
}

/// An early form of the fill, which Khronos's header still declares.
cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void* pointer, cl_int value, size_t size,
                            cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const auto byte = static_cast<cl_uchar>(value);
  return api::clEnqueueMemFillINTEL(queue, pointer, &byte, 1, size, wait_count, wait_list, event);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void* destination,
                            const void* source, size_t size, cl_uint wait_count,
                            const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.submit(CL_COMMAND_MEMCPY_INTEL,
                   copy_pointers_command(enqueue, destination, source, size), blocking != CL_FALSE);
  });
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void* pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint wait_count,
                                const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    auto prefetch = std::make_unique<Prefetch>(enqueue.device(), migrates_to_host(flags));
    const Ref<Buffer> buffer = required_allocation(enqueue.context(), pointer);
    prefetch->add(pointer_range(*buffer, pointer, size));
    enqueue.submit(CL_COMMAND_MIGRATEMEM_INTEL, std::move(prefetch));
  });
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void* pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    const std::optional<Advice> known = checked_advice(advice);
    const Ref<Buffer> buffer = required_allocation(enqueue.context(), pointer);
    const PointerRange range = pointer_range(*buffer, pointer, size);
    enqueue.submit(CL_COMMAND_MEMADVISE_INTEL,
                   known ? std::make_unique<Advise>(enqueue.device(), range, *known) : nullptr);
  });
}

}  // namespace

void* find_usm_command_function(std::string_view name) {
  CLUTCH_OFFER(clEnqueueMemFillINTEL);
  CLUTCH_OFFER(clEnqueueMemsetINTEL);
  CLUTCH_OFFER(clEnqueueMemcpyINTEL);
  CLUTCH_OFFER(clEnqueueMigrateMemINTEL);
  CLUTCH_OFFER(clEnqueueMemAdviseINTEL);
  return nullptr;
}

}  // namespace clutch::api
