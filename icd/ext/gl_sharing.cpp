#include <span>
#include <utility>
#include <vector>

#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/image_handles.h"
#include "commands/enqueue.h"
#include "core/context_properties.h"
#include "ext/extension.h"
#include "gl/bridge.h"
#include "gl/handover.h"
#include "gl/share_group.h"
#include "gl/shared_memory.h"

namespace clutch::api {
namespace {

/// Fails unless the context shares with OpenGL. This check comes before those of
/// the other arguments.
Context& unwrap_sharing(cl_context handle) {
  Context& context = unwrap(handle);
  context.part<gl::ShareGroup>();
  return context;
}

cl_mem create(Context& context, cl_mem_flags flags, const gl::Source& source) {
  require(flags == 0 || flags == CL_MEM_READ_WRITE || flags == CL_MEM_READ_ONLY ||
              flags == CL_MEM_WRITE_ONLY,
          CL_INVALID_VALUE, "the flags {:#x} say more than whether kernels read or write", flags);
  return hand_over(gl::share(context, flags == 0 ? CL_MEM_READ_WRITE : flags, source));
}

/// The calls of OpenCL 1.1 take only the targets that give one type of image.
cl_mem create_of_type(cl_mem_object_type type, Context& context, cl_mem_flags flags,
                      cl_GLenum target, cl_GLint level, cl_GLuint texture) {
  const gl::Source source{gl::texture_target(target), texture, level};
  require(source.target.memory_type == type, CL_INVALID_VALUE,
          "the target {:#06x} has another number of dimensions", target);
  return create(context, flags, source);
}

gl::Bridge& bridge_of(const Buffer& memory) {
  gl::Bridge* bridge = gl::Bridge::of(memory);
  require(bridge != nullptr, CL_INVALID_GL_OBJECT, "the memory object was not made from OpenGL's");
  return *bridge;
}

void enqueue(gl::Handover kind, cl_command_queue queue, cl_uint count, const cl_mem* handles,
             cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue checked(queue, wait_count, wait_list, nullptr);
  checked.context().part<gl::ShareGroup>();
  require((count == 0) == (handles == nullptr), CL_INVALID_VALUE,
          "mem_objects is {}, but num_objects is {}", handles ? "given" : "null", count);
  std::vector<gl::Bridge*> objects;
  for (cl_mem handle : std::span(handles, count))
    objects.push_back(&bridge_of(checked.memory(handle)));
  Ref<Event> made =
      gl::hand_over(unwrap(queue), kind, objects, checked.wait_list(), event != nullptr);
  if (event) *event = give_away(std::move(made));
}

void* find_function(std::string_view name) {
  CLUTCH_OFFER(clGetGLContextInfoKHR);
  CLUTCH_OFFER(clCreateFromGLBuffer);
  CLUTCH_OFFER(clCreateFromGLTexture);
  CLUTCH_OFFER(clCreateFromGLTexture2D);
  CLUTCH_OFFER(clCreateFromGLTexture3D);
  CLUTCH_OFFER(clCreateFromGLRenderbuffer);
  CLUTCH_OFFER(clGetGLObjectInfo);
  CLUTCH_OFFER(clGetGLTextureInfo);
  CLUTCH_OFFER(clEnqueueAcquireGLObjects);
  CLUTCH_OFFER(clEnqueueReleaseGLObjects);
  return nullptr;
}

}  // namespace

cl_int clGetGLContextInfoKHR(const cl_context_properties* properties, cl_gl_context_info name,
                             size_t capacity, void* value, size_t* size) {
  return guarded([&] {
    const std::vector list = checked_context_properties(properties, CL_INVALID_VALUE);
    const bool wants_one = name == CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR;
    if (!wants_one && name != CL_DEVICES_FOR_GL_CONTEXT_KHR) fail_unknown_query(name);
    // Only an attempt shows whether the OpenGL context can be shared. If it can, every device can
    // share it.
    std::vector<Device*> devices = platform_devices();
    const gl::ShareGroup attempt(list, devices);
    if (wants_one && attempt.device()) devices = {attempt.device()};
    if (wants_one && !devices.empty()) devices.resize(1);
    InfoReply(capacity, value, size).array(wrap_all(devices));
  });
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                            cl_int* error) {
  return guarded(
      error, [&] { return create(unwrap_sharing(context), flags, {gl::buffer_target, buffer}); });
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer,
                                  cl_int* error) {
  return guarded(error, [&] {
    return create(unwrap_sharing(context), flags, {gl::renderbuffer_target, renderbuffer});
  });
}

cl_mem clCreateFromGLTexture(cl_context handle, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint level, cl_GLuint texture, cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap_sharing(handle);
    return create(context, flags, {gl::texture_target(target), texture, level});
  });
}

cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint level, cl_GLuint texture, cl_int* error) {
  return guarded(error, [&] {
    return create_of_type(CL_MEM_OBJECT_IMAGE2D, unwrap_sharing(context), flags, target, level,
                          texture);
  });
}

cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint level, cl_GLuint texture, cl_int* error) {
  return guarded(error, [&] {
    return create_of_type(CL_MEM_OBJECT_IMAGE3D, unwrap_sharing(context), flags, target, level,
                          texture);
  });
}

cl_int clGetGLObjectInfo(cl_mem memory, cl_gl_object_type* type, cl_GLuint* name) {
  return guarded([&] {
    const gl::Source& source = bridge_of(unwrap_memory(memory)).source();
    if (type) *type = source.target.type;
    if (name) *name = source.name;
  });
}

cl_int clGetGLTextureInfo(cl_mem memory, cl_gl_texture_info name, size_t capacity, void* value,
                          size_t* size) {
  return guarded([&] {
    const gl::Source& source = bridge_of(unwrap_memory(memory)).source();
    require(source.target.is_texture(), CL_INVALID_GL_OBJECT, "OpenGL's object is not a texture");
    require(value || size, CL_INVALID_VALUE, "param_value and param_value_size_ret are both null");
    const InfoReply reply(capacity, value, size);
    if (name == CL_GL_TEXTURE_TARGET) return reply.value<cl_GLenum>(source.target.name);
    if (name == CL_GL_MIPMAP_LEVEL) return reply.value<cl_GLint>(source.level);
    fail_unknown_query(name);
  });
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem* objects,
                                 cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guarded(
      [&] { enqueue(gl::Handover::acquire, queue, count, objects, wait_count, wait_list, event); });
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint count, const cl_mem* objects,
                                 cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guarded(
      [&] { enqueue(gl::Handover::release, queue, count, objects, wait_count, wait_list, event); });
}

const Extension extensions::gl_sharing{
    .name = "cl_khr_gl_sharing",
    .functions = find_function,
};

}  // namespace clutch::api
