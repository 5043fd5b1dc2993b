#include <span>
#include <vector>

#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "commands/commands.h"
#include "queue/ops/map.h"

namespace clutch::api {

cl_map_flags checked_map_flags(cl_map_flags flags, const Buffer& buffer) {
  constexpr cl_map_flags read_write = CL_MAP_READ | CL_MAP_WRITE;
  require(flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~read_write) == 0, CL_INVALID_VALUE,
          "map_flags {:#x} is not a valid mix", flags);
  // With no flags, the map gets all the access that the buffer allows.
  if (flags == 0) {
    flags = buffer.host_may_write() ? CL_MAP_WRITE : CL_MAP_READ;
  }
  if (flags & CL_MAP_READ) require_host_read(buffer);
  if (flags != CL_MAP_READ) require_host_write(buffer);
  return flags;
}

bool migrates_to_host(cl_mem_migration_flags flags) {
  constexpr cl_mem_migration_flags known =
      CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  require((flags & ~known) == 0, CL_INVALID_VALUE, "flags {:#x} has unknown bits", flags);
  return (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0;
}

Layout enqueue_map(const Enqueue& enqueue, cl_command_type type, BufferBox box, Extent extent,
                   cl_map_flags flags, bool blocking) {
  const std::shared_ptr<const Mapping> mapping = make_mapping(enqueue.device(), box, extent, flags);
  MappingTable& mappings = box.buffer.storage().mappings();
  mappings.add(mapping);
  try {
    enqueue.submit(type, map_operation(enqueue.device(), box.buffer, mapping), blocking);
  } catch (...) {
    mappings.remove(*mapping);
    throw;
  }
  return mapping->host;
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer_handle, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                         const cl_event* wait_list, cl_event* event, cl_int* error) {
  return guarded(error, [&]() -> void* {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    Buffer& buffer = enqueue.buffer(buffer_handle);
    require(size != 0, CL_INVALID_VALUE, "size is zero");
    const BufferBox box{buffer, {checked_range(buffer, offset, size).begin, size, size}};
    flags = checked_map_flags(flags, buffer);
    return host_pointer(
        enqueue_map(enqueue, CL_COMMAND_MAP_BUFFER, box, {size}, flags, blocking != CL_FALSE)
            .start);
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer_handle, void* pointer,
                               cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    Buffer& buffer = enqueue.memory(buffer_handle);
    MappingTable& mappings = buffer.storage().mappings();
    const std::shared_ptr<const Mapping> mapping = mappings.take(buffer, pointer);
    try {
      enqueue.submit(CL_COMMAND_UNMAP_MEM_OBJECT,
                     unmap_operation(enqueue.device(), buffer, mapping));
    } catch (...) {
      // The region stays mapped, so that what the application wrote there is not lost.
      mappings.add(mapping);
      throw;
    }
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                                  cl_mem_migration_flags flags, cl_uint wait_count,
                                  const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    require(count != 0 && handles != nullptr, CL_INVALID_VALUE, "there are no memory objects");
    Location destination = migrates_to_host(flags) ? on_host : &enqueue.device();
    std::vector<Buffer*> buffers;
    for (cl_mem handle : std::span(handles, count)) buffers.push_back(&enqueue.memory(handle));

    const bool keep_contents = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0;
    enqueue.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS,
                   migrate_operation(enqueue.device(), destination, buffers, keep_contents));
  });
}

}  // namespace clutch::api
