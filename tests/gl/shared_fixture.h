#pragma once

#include <iterator>
#include <string>

#include "gl/gl_context.h"
#include "support/images.h"

namespace clutch::test {

/// A Fixture whose context shares with a new one of OpenGL's. No method waits for either API.
struct Shared : Fixture {
  explicit Shared(const std::string& kind, Manner manner = Manner::plain) : gl(kind, manner) {
    context = Context(create(clCreateContext, gl.properties().data(), devices.size(),
                             devices.data(), nullptr, nullptr));
    queue = make_queue();
  }

  Name gl_buffer(const Bytes& bytes) const {
    Name name = 0;
    gl.GenBuffers(1, &name);
    gl.BindBuffer(GL_ARRAY_BUFFER, name);
    gl.BufferData(GL_ARRAY_BUFFER, std::ssize(bytes), bytes.data(), GL_STREAM_DRAW);
    return name;
  }
  /// These two act on the newest buffer.
  void gl_write(const Bytes& bytes) const {
    gl.other("glBufferSubData", GL_ARRAY_BUFFER, 0L, std::ssize(bytes), bytes.data());
  }
  Bytes gl_read(std::ptrdiff_t size) const {
    const Scratch copy = Scratch::buffer(gl, GL_COPY_WRITE_BUFFER);
    gl.BufferData(GL_COPY_WRITE_BUFFER, size, nullptr, GL_STREAM_READ);
    gl.CopyBufferSubData(GL_ARRAY_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, size);
    const auto* mapped = static_cast<const std::uint8_t*>(
        gl.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, GL_MAP_READ_BIT));
    return {mapped, mapped + size};
  }

  Name gl_texture(Enum target) const {
    Name name = 0;
    gl.GenTextures(1, &name);
    gl.BindTexture(target, name);
    return name;
  }

  Name gl_renderbuffer(Enum format, int width, int height, int samples = 0) const {
    Name name = 0;
    gl.other("glGenRenderbuffers", 1, &name);
    gl.BindRenderbuffer(GL_RENDERBUFFER, name);
    gl.other("glRenderbufferStorageMultisample", GL_RENDERBUFFER, samples, format, width, height);
    return name;
  }

  Scratch gl_framebuffer() const {
    constexpr Enum GL_FRAMEBUFFER = 0x8D40;
    return Scratch::framebuffer(gl, GL_FRAMEBUFFER);
  }

  Buffer share_buffer(Name name, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    return Buffer(create(clCreateFromGLBuffer, context, flags, name));
  }
  Buffer share_texture(Enum target, int level, Name name) const {
    return Buffer(create(clCreateFromGLTexture, context, CL_MEM_READ_WRITE, target, level, name));
  }

  void acquire(cl_mem object) const {
    ok(clEnqueueAcquireGLObjects(queue, 1, &object, 0, nullptr, nullptr));
  }
  void release(cl_mem object) const {
    ok(clEnqueueReleaseGLObjects(queue, 1, &object, 0, nullptr, nullptr));
  }

  /// Acquires an image, and gives it new texels. Returns the old ones.
  Bytes exchange(cl_mem image, const Triple& size, const Bytes& texels) const {
    acquire(image);
    Bytes old = read_image(queue, image, size);
    write_image(queue, image, size, texels.data());
    release(image);
    return old;
  }

  GlContext gl;
};

/// The failure may come from the call or, if the command is not done by then, from its event.
inline cl_int outcome_of_acquire(const Shared& s, cl_mem object) {
  Event acquired;
  const cl_int code = clEnqueueAcquireGLObjects(s.queue, 1, &object, 0, nullptr, acquired.out());
  clFinish(s.queue);
  return code == CL_SUCCESS ? status_of(acquired) : code;
}

#define EACH_KIND(kind)                                              \
  const std::string kind = GENERATE(from_range(kinds_of_context())); \
  INFO("a context of " << (kind))

}  // namespace clutch::test
