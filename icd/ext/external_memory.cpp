// The properties that import memory are in core/memory_properties.cpp.

#include <CL/cl_ext.h>

#include <span>
#include <utility>
#include <vector>

#include "boundary/entry.h"
#include "boundary/given_descriptor.h"
#include "boundary/handles.h"
#include "commands/enqueue.h"
#include "ext/extension.h"
#include "mem/imported.h"
#include "queue/tiled_image.h"

namespace clutch::api {
namespace {

void enqueue(decltype(acquire_imported)& submit, cl_command_queue queue, cl_uint count,
             const cl_mem* handles, cl_uint wait_count, const cl_event* wait_list,
             cl_event* event) {
  const Enqueue checked(queue, wait_count, wait_list, nullptr);
  require((count == 0) == (handles == nullptr), CL_INVALID_VALUE,
          "mem_objects is {}, but num_mem_objects is {}", handles ? "given" : "null", count);
  std::vector<Buffer*> objects;
  for (cl_mem handle : std::span(handles, count)) {
    Buffer& memory = checked.memory(handle);
    const ImportLink* link = import_link(memory);
    require(link != nullptr, CL_INVALID_MEM_OBJECT, "object {} is not of imported memory",
            objects.size());
    require(&link->device() == &checked.device(), CL_INVALID_COMMAND_QUEUE,
            "object {} was imported for another device than the queue's", objects.size());
    objects.push_back(&memory);
  }
  checked.require_no_failed_event();
  Ref<Event> command = submit(unwrap(queue), objects, checked.wait_list(), event != nullptr);
  if (event) *event = give_away(std::move(command));
}

cl_int clEnqueueAcquireExternalMemObjectsKHR(cl_command_queue queue, cl_uint count,
                                             const cl_mem* objects, cl_uint wait_count,
                                             const cl_event* wait_list, cl_event* event) {
  return guarded(
      [&] { enqueue(acquire_imported, queue, count, objects, wait_count, wait_list, event); });
}

cl_int clEnqueueReleaseExternalMemObjectsKHR(cl_command_queue queue, cl_uint count,
                                             const cl_mem* objects, cl_uint wait_count,
                                             const cl_event* wait_list, cl_event* event) {
  return guarded(
      [&] { enqueue(release_imported, queue, count, objects, wait_count, wait_list, event); });
}

void* find_function(std::string_view name) {
  CLUTCH_OFFER(clEnqueueAcquireExternalMemObjectsKHR);
  CLUTCH_OFFER(clEnqueueReleaseExternalMemObjectsKHR);
  return nullptr;
}

void answer_device(Device& /*device*/, cl_device_info name, const InfoReply& reply) {
  constexpr cl_external_memory_handle_type_khr type = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR;
  if (name == CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR) reply.value_if(true, type);
  // As on NVIDIA's driver, an image is taken to have optimal tiling.
  if (name == CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR) {
    reply.value_if(false, type);
  }
}

}  // namespace

const Extension extensions::external_memory{
    .name = "cl_khr_external_memory",
    .version = CL_MAKE_VERSION(1, 0, 1),
    .available = imports_descriptors,
    .functions = find_function,
    .device_queries = answer_device,
};

const Extension extensions::external_memory_opaque_fd{
    .name = "cl_khr_external_memory_opaque_fd",
    .available = imports_descriptors,
};

}  // namespace clutch::api
