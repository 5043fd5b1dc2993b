#include "queue/semaphore.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/given_descriptor.h"
#include "commands/enqueue.h"
#include "ext/extension.h"
#include "gl/synchronization.h"

namespace clutch {

/// For api::wrap().
cl_semaphore_khr handle_type(const Semaphore*);

}  // namespace clutch

namespace clutch::api {

template <>
struct HandleTraits<cl_semaphore_khr> {
  using Type = Semaphore;
  static constexpr cl_int invalid = CL_INVALID_SEMAPHORE_KHR;
  static constexpr const char* name = "cl_semaphore_khr";
};

namespace {

/// What a list of properties asks for.
struct Request {
  std::vector<cl_properties> list;
  Device* device = nullptr;
  std::optional<GivenDescriptor> descriptor;
  bool is_exportable = false;
};

Request read_properties(Context& context, const cl_semaphore_properties_khr* list) {
  require(list != nullptr, CL_INVALID_VALUE, "sema_props is null");
  Request request;
  std::set<cl_properties> names;
  const cl_semaphore_properties_khr* next = list;
  for (; *next != 0; ++next) {
    const cl_properties name = *next++;
    require(names.insert(name).second, CL_INVALID_PROPERTY, "the property {:#x} is repeated", name);
    if (name == CL_SEMAPHORE_TYPE_KHR) {
      require(*next == CL_SEMAPHORE_TYPE_BINARY_KHR, CL_INVALID_PROPERTY,
              "{:#x} is not a type of semaphore", *next);
    } else if (name == CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR) {
      request.device = &unwrap_device(reinterpret_cast<cl_device_id>(*next++), context.devices());
      require(*next == CL_SEMAPHORE_DEVICE_HANDLE_LIST_END_KHR, CL_INVALID_DEVICE,
              "the list has more than one device");
    } else if (name == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR && may_import(context)) {
      request.descriptor.emplace(*next);
    } else {
      require(name == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR && may_import(context),
              CL_INVALID_PROPERTY, "{:#x} is not a property that a semaphore can have here", name);
      if (*next == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_LIST_END_KHR) continue;
      require(next[1] == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_LIST_END_KHR, CL_INVALID_VALUE,
              "the list has more than one type to export as");
      require(*next == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, CL_INVALID_PROPERTY,
              "semaphores cannot be exported as type {:#x}", *next);
      request.is_exportable = true;
      ++next;
    }
  }
  require(names.contains(CL_SEMAPHORE_TYPE_KHR), CL_INVALID_VALUE,
          "CL_SEMAPHORE_TYPE_KHR is not given");
  require(!request.descriptor || !names.contains(CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR),
          CL_INVALID_OPERATION, "an imported semaphore cannot be exported");
  require(request.device || context.devices().size() == 1, CL_INVALID_PROPERTY,
          "in a context of several devices, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR must name one");
  if (!request.device) request.device = context.devices().front();
  request.list.assign(list, next + 1);
  return request;
}

Semaphore::External external_part(Context& context, const Request& request) try {
  if (!request.descriptor && !request.is_exportable) return {};
  Device& device = *request.device;
  require(device.properties().imports_descriptors, CL_INVALID_DEVICE,
          "{} has no external semaphores", device.properties().name);
  return request.descriptor ? Semaphore::import(context, device, request.descriptor->duplicate())
                            : Semaphore::make_exportable(context, device);
} catch (const Error& error) {
  // clCreateSemaphoreWithPropertiesKHR reports a bad descriptor as an invalid property, and a full
  // device as a lack of resources.
  if (error.code() == CL_INVALID_VALUE) throw Error(CL_INVALID_PROPERTY, error.what());
  if (error.code() == CL_MEM_OBJECT_ALLOCATION_FAILURE)
    throw Error(CL_OUT_OF_RESOURCES, error.what());
  throw;
}

cl_semaphore_khr create(Context& context, const cl_semaphore_properties_khr* list) {
  const Request request = read_properties(context, list);
  cl_semaphore_khr handle = hand_over(
      make_ref<Semaphore>(context, *request.device, request.list, external_part(context, request)));
  if (request.descriptor) request.descriptor->close();
  return handle;
}

void answer(Semaphore& semaphore, cl_semaphore_info_khr name, const InfoReply& reply) {
  switch (name) {
    case CL_SEMAPHORE_CONTEXT_KHR:
      return reply.value<cl_context>(wrap(&semaphore.context()));
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR:
      return reply.value<cl_uint>(semaphore.application_references());
    case CL_SEMAPHORE_PROPERTIES_KHR:
      return reply.array(semaphore.properties());
    case CL_SEMAPHORE_TYPE_KHR:
      return reply.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_SEMAPHORE_PAYLOAD_KHR:
      return reply.value<cl_semaphore_payload_khr>(semaphore.is_signalled() ? 1 : 0);
    case CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR:
      return reply.value<cl_device_id>(wrap(&semaphore.device()));
    case CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR:
      return reply.value_if(semaphore.exportable() != nullptr, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    case CL_SEMAPHORE_EXPORTABLE_KHR:
      return reply.value<cl_bool>(semaphore.exportable() != nullptr);
    default:
      fail_unknown_query(name);
  }
}

/// `submit` is Semaphore::signal or Semaphore::wait.
void enqueue_on(decltype(Semaphore::wait)& submit, cl_command_queue queue, cl_uint count,
                const cl_semaphore_khr* handles, cl_uint wait_count, const cl_event* wait_list,
                cl_event* event) {
  const Enqueue enqueue(queue, wait_count, wait_list, event);
  require(count != 0 && handles != nullptr, CL_INVALID_VALUE, "there are no semaphores");
  boost::container::small_vector<Ref<Semaphore>, 2> semaphores;
  for (cl_semaphore_khr handle : std::span(handles, count)) {
    Semaphore& semaphore = unwrap(handle);
    require(&semaphore.context() == &enqueue.context(), CL_INVALID_CONTEXT,
            "semaphore {} and the queue are of different contexts", semaphores.size());
    require(&semaphore.device() == &enqueue.device(), CL_INVALID_COMMAND_QUEUE,
            "semaphore {} is for another device than the queue", semaphores.size());
    semaphores.emplace_back(semaphore);
  }
  enqueue.require_no_failed_event();
  Ref<Event> command = submit(unwrap(queue), {semaphores.data(), semaphores.size()},
                              enqueue.wait_list(), event != nullptr);
  if (event) *event = give_away(std::move(command));
}

cl_semaphore_khr clCreateSemaphoreWithPropertiesKHR(cl_context context,
                                                    const cl_semaphore_properties_khr* properties,
                                                    cl_int* error) {
  return guarded(error, [&] { return create(unwrap(context), properties); });
}

cl_int clEnqueueWaitSemaphoresKHR(cl_command_queue queue, cl_uint count,
                                  const cl_semaphore_khr* semaphores,
                                  const cl_semaphore_payload_khr* /*payloads*/, cl_uint wait_count,
                                  const cl_event* wait_list, cl_event* event) {
  return guarded(
      [&] { enqueue_on(Semaphore::wait, queue, count, semaphores, wait_count, wait_list, event); });
}

cl_int clEnqueueSignalSemaphoresKHR(cl_command_queue queue, cl_uint count,
                                    const cl_semaphore_khr* semaphores,
                                    const cl_semaphore_payload_khr* /*payloads*/,
                                    cl_uint wait_count, const cl_event* wait_list,
                                    cl_event* event) {
  return guarded([&] {
    enqueue_on(Semaphore::signal, queue, count, semaphores, wait_count, wait_list, event);
    gl::resume_waits();
  });
}

cl_int clGetSemaphoreInfoKHR(cl_semaphore_khr semaphore, cl_semaphore_info_khr name,
                             size_t capacity, void* value, size_t* size) {
  return guarded([&] { answer(unwrap(semaphore), name, {capacity, value, size}); });
}

cl_int clGetSemaphoreHandleForTypeKHR(cl_semaphore_khr handle, cl_device_id device,
                                      cl_external_semaphore_handle_type_khr type, size_t capacity,
                                      void* value, size_t* size) {
  return guarded([&] {
    const Semaphore& semaphore = unwrap(handle);
    unwrap_device(device, std::array{&semaphore.device()});
    require(semaphore.exportable() && type == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, CL_INVALID_VALUE,
            "the semaphore was not created for export as type {:#x}", type);
    Descriptor exported = value ? semaphore.exportable()->descriptor() : Descriptor(-1);
    InfoReply(capacity, value, size).value<int>(exported.number());
    exported.release();
  });
}

/// This function belongs to cl_khr_external_semaphore_sync_fd, which no device lists. Khronos's
/// tests of opaque descriptors look it up all the same, and the specification lets a platform offer
/// a function that it does not support (see clGetExtensionFunctionAddressForPlatform).
cl_int clReImportSemaphoreSyncFdKHR(cl_semaphore_khr semaphore,
                                    cl_semaphore_reimport_properties_khr* /*properties*/,
                                    int /*file*/) {
  return guarded([&] {
    unwrap(semaphore);
    fail(CL_INVALID_SEMAPHORE_KHR, "the semaphore was not imported from a sync file");
  });
}

cl_int clRetainSemaphoreKHR(cl_semaphore_khr semaphore) {
  return guarded([&] { retain(semaphore); });
}

cl_int clReleaseSemaphoreKHR(cl_semaphore_khr semaphore) {
  return guarded([&] { release(semaphore); });
}

void* find_function(std::string_view name) {
  CLUTCH_OFFER(clCreateSemaphoreWithPropertiesKHR);
  CLUTCH_OFFER(clEnqueueWaitSemaphoresKHR);
  CLUTCH_OFFER(clEnqueueSignalSemaphoresKHR);
  CLUTCH_OFFER(clGetSemaphoreInfoKHR);
  CLUTCH_OFFER(clGetSemaphoreHandleForTypeKHR);
  CLUTCH_OFFER(clReImportSemaphoreSyncFdKHR);
  CLUTCH_OFFER(clRetainSemaphoreKHR);
  CLUTCH_OFFER(clReleaseSemaphoreKHR);
  return nullptr;
}

void answer_device(Device& /*device*/, cl_device_info name, const InfoReply& reply) {
  if (name == CL_DEVICE_SEMAPHORE_TYPES_KHR) {
    reply.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
  }
}

}  // namespace

const Extension extensions::semaphore{
    .name = "cl_khr_semaphore",
    .functions = find_function,
    .device_queries = answer_device,
};

}  // namespace clutch::api
