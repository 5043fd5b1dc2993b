#include "core/buffer.h"

#include <algorithm>
#include <vector>

#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/image_handles.h"
#include "boundary/info.h"
#include "commands/enqueue.h"
#include "core/memory_flags.h"
#include "core/memory_properties.h"
#include "core/pointers.h"
#include "ext/table.h"
#include "mem/buffer.h"
#include "queue/context_queues.h"

namespace clutch::api {
namespace {

void* application_memory(const Buffer& buffer) {
  const Storage& storage = buffer.storage();
  if (storage.mode() != AllocMode::use_host_ptr) return nullptr;
  return storage.host_copy() + buffer.window().begin;
}

void answer(Buffer& buffer, cl_mem_info name, const InfoReply& reply) {
  const Image* image = as_image(buffer);
  switch (name) {
    case CL_MEM_TYPE:
      return reply.value<cl_mem_object_type>(image ? image->shape().type : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return reply.value<cl_mem_flags>(buffer.flags());
    case CL_MEM_SIZE:
      return reply.value<size_t>(image ? image->declared_shape().size() : buffer.size());
    case CL_MEM_HOST_PTR:
      return reply.value<void*>(application_memory(buffer));
    case CL_MEM_MAP_COUNT:
      return reply.value<cl_uint>(buffer.storage().mappings().count(buffer));
    case CL_MEM_REFERENCE_COUNT:
      return reply.value<cl_uint>(buffer.application_references());
    case CL_MEM_CONTEXT:
      return reply.value<cl_context>(wrap(&buffer.context()));
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return reply.value<cl_mem>(wrap(buffer.parent()));
    case CL_MEM_OFFSET:
      return reply.value<size_t>(image ? 0 : buffer.window().begin);
    case CL_MEM_USES_SVM_POINTER:
      return reply.value<cl_bool>(buffer.allocation() && buffer.allocation()->is_svm());
    case CL_MEM_PROPERTIES:
      return reply.array(buffer.properties());
    default:
      return answer_extension_query(buffer, name, reply);
  }
}

}  // namespace

cl_mem create_buffer(cl_context context_handle, const cl_mem_properties* properties,
                     cl_mem_flags flags, size_t size, void* host_ptr,
                     std::optional<AllocMode> mode) {
  Context& context = unwrap(context_handle);
  const MemoryProperties checked(context, properties, MemoryProperties::Of::buffer);
  const std::vector<cl_mem_properties>& kept = checked.list();
  flags = checked_memory_flags(flags);
  const std::uint64_t largest = context.max_allocation();
  require(size != 0 && size <= largest, CL_INVALID_BUFFER_SIZE,
          "size {} is not between 1 and the largest allocation, {}", size, largest);
  if (checked.imports()) {
    MemoryProperties::check_import(flags, host_ptr);
    const std::shared_ptr<Allocation> memory = checked.import(size);
    return checked.finish_import(make_ref<Buffer>(context, flags, memory, memory->bytes(), kept));
  }
  check_host_pointer(flags, host_ptr);
  if (!mode || (flags & CL_MEM_USE_HOST_PTR) != 0) mode = Buffer::mode_for(flags);
  Ref<Buffer> buffer = buffer_from_allocation(context, flags, *mode, size, host_ptr, kept);
  if (!buffer) buffer = make_ref<Buffer>(context, flags, *mode, size, host_ptr, kept);
  return hand_over(buffer);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr,
                      cl_int* error) {
  return guarded(error, [&] { return create_buffer(context, nullptr, flags, size, host_ptr); });
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, size_t size, void* host_ptr,
                                    cl_int* error) {
  return guarded(error, [&] { return create_buffer(context, properties, flags, size, host_ptr); });
}

cl_mem clCreateSubBuffer(cl_mem parent_handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info, cl_int* error) {
  return guarded(error, [&] {
    Buffer& parent = unwrap(parent_handle);
    require(!parent.parent(), CL_INVALID_MEM_OBJECT, "the buffer is itself a sub-buffer");
    const cl_mem_flags all_flags = inherited_flags(parent.flags(), flags);
    require(type == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE,
            "{:#x} is not a buffer_create_type", type);
    require(info != nullptr, CL_INVALID_VALUE, "buffer_create_info is null");
    const auto [origin, size] = *static_cast<const cl_buffer_region*>(info);
    require(size != 0, CL_INVALID_BUFFER_SIZE, "the region's size is zero");
    const ByteRange window = checked_range(parent, origin, size);
    require(origin % Buffer::alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "origin {} is not a multiple of {}", origin, Buffer::alignment);
    return hand_over(make_ref<Buffer>(parent, all_flags, window));
  });
}

cl_int clRetainMemObject(cl_mem buffer) {
  return guarded([&] { unwrap_memory(buffer).retain_for_application(); });
}

cl_int clReleaseMemObject(cl_mem handle) {
  return guarded([&] {
    const Ref<Buffer> buffer = unwrap_memory(handle);
    release<cl_mem>(*buffer);
    if (buffer->application_references() != 0) return;
    if (Buffer::Link* link = buffer->link()) link->note_abandoned();
    if (!buffer->unshared()) buffer->context().part<ContextQueues>().abandon(*buffer);
  });
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t capacity, void* value,
                          size_t* size) {
  return guarded([&] { answer(unwrap_memory(buffer), name, {capacity, value, size}); });
}

cl_int clSetMemObjectDestructorCallback(cl_mem handle, void(CL_CALLBACK* notify)(cl_mem, void*),
                                        void* user_data) {
  return guarded([&] {
    Buffer& buffer = unwrap_memory(handle);
    require(notify != nullptr, CL_INVALID_VALUE, "pfn_notify is null");
    buffer.destructor_callbacks().add([=] { call_back(notify, handle, user_data); });
  });
}

}  // namespace clutch::api
