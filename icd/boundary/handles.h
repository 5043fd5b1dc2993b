#pragma once

#include <CL/cl.h>

#include <type_traits>

#include "base/error.h"
#include "base/object.h"

namespace clutch {

class Buffer;
class Context;
class Device;
class Event;
class Kernel;
class Platform;
class Program;
class Queue;
class Sampler;

}  // namespace clutch

/// Conversions between OpenCL's handles and Clutch's objects.
namespace clutch::api {

/// The table that the loader calls through. Its address also tells Clutch's handles from those of
/// other drivers.
const void* dispatch_table();

/// Gives the class that a handle type stands for, and the error code for an invalid handle.
template <class ClHandle>
struct HandleTraits;

#define CLUTCH_HANDLE(ClHandle, Class, code)       \
  template <>                                      \
  struct HandleTraits<ClHandle> {                  \
    using Type = Class;                            \
    static constexpr cl_int invalid = code;        \
    static constexpr const char* name = #ClHandle; \
  };                                               \
  ClHandle handle_type(const Class*)

CLUTCH_HANDLE(cl_platform_id, Platform, CL_INVALID_PLATFORM);
CLUTCH_HANDLE(cl_device_id, Device, CL_INVALID_DEVICE);
CLUTCH_HANDLE(cl_context, Context, CL_INVALID_CONTEXT);
CLUTCH_HANDLE(cl_command_queue, Queue, CL_INVALID_COMMAND_QUEUE);
CLUTCH_HANDLE(cl_mem, Buffer, CL_INVALID_MEM_OBJECT);
CLUTCH_HANDLE(cl_program, Program, CL_INVALID_PROGRAM);
CLUTCH_HANDLE(cl_kernel, Kernel, CL_INVALID_KERNEL);
CLUTCH_HANDLE(cl_event, Event, CL_INVALID_EVENT);
CLUTCH_HANDLE(cl_sampler, Sampler, CL_INVALID_SAMPLER);
#undef CLUTCH_HANDLE

inline bool has_kind(const Handle* handle, ObjectKind kind) {
  return handle && handle->dispatch.load(std::memory_order_relaxed) == dispatch_table() &&
         handle->kind.load(std::memory_order_relaxed) == kind;
}

/// The object behind a handle. A null, foreign or wrong-type handle fails with `invalid`.
template <class ClHandle, class Traits = HandleTraits<ClHandle>>
typename Traits::Type& unwrap(ClHandle cl_handle, cl_int invalid = Traits::invalid) {
  auto* handle = reinterpret_cast<Handle*>(cl_handle);
  require(has_kind(handle, Traits::Type::object_kind), invalid, "{} is not a {} of Clutch's",
          static_cast<const void*>(handle), Traits::name);
  return *static_cast<typename Traits::Type*>(handle);
}

/// Returns an object's handle without adding a reference. A null object gives a null handle.
template <class T>
auto wrap(T* object) {
  Handle* handle = object;
  if (handle) handle->dispatch.store(dispatch_table(), std::memory_order_relaxed);
  return reinterpret_cast<decltype(handle_type(object))>(handle);
}

/// Returns an object's handle, and adds a reference for the application.
template <class T>
auto hand_over(const Ref<T>& object) {
  object->retain_for_application();
  return wrap(object.get());
}

/// Like hand_over(), but transfers the caller's own reference, which saves two atomic operations.
template <class T>
auto give_away(Ref<T>&& object) {
  object->count_for_application();
  return wrap(std::move(object).give_up());
}

template <class ClHandle>
void retain(ClHandle handle) {
  unwrap(handle).retain_for_application();
}

template <class ClHandle>
void release(Object& object) {
  require(object.release_for_application(), HandleTraits<ClHandle>::invalid,
          "the {} was released more often than it was retained", HandleTraits<ClHandle>::name);
}

template <class ClHandle>
void release(ClHandle handle) {
  release<ClHandle>(unwrap(handle));
}

}  // namespace clutch::api
