#pragma once

#include <CL/cl_gl.h>

#include <cstdint>

#include "gl/formats.h"
#include "gl/functions.h"

/// Descriptions of OpenGL's objects. A function that takes an Api must run on the thread of that
/// Api's context.
namespace clutch::gl {

/// A kind of object that can be shared.
struct Target {
  bool is_texture() const { return type != CL_GL_OBJECT_BUFFER && !is_renderbuffer(); }
  bool is_renderbuffer() const { return type == CL_GL_OBJECT_RENDERBUFFER; }

  /// The target as the application names it, which for a cube map is one face.
  Enum name;
  /// The target to which the whole object is bound.
  Enum binding;
  cl_gl_object_type type;
  cl_mem_object_type memory_type;
};

inline constexpr Target buffer_target{GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER, CL_GL_OBJECT_BUFFER,
                                      CL_MEM_OBJECT_BUFFER};
inline constexpr Target renderbuffer_target{GL_RENDERBUFFER, GL_RENDERBUFFER,
                                            CL_GL_OBJECT_RENDERBUFFER, CL_MEM_OBJECT_IMAGE2D};
/// Throws CL_INVALID_VALUE if textures of that target cannot be shared.
Target texture_target(Enum name);

/// A buffer, a renderbuffer, or one level of a texture.
struct Source {
  Target target;
  Name name;
  int level = 0;
};

/// The format, size and storage of a Source.
struct Contents {
  std::uint64_t bytes() const;
  bool operator==(const Contents&) const = default;

  /// Null for a buffer, whose width is in bytes.
  const Format* format = nullptr;
  /// The sizes are as OpenGL counts them, so the layers of a 1D array are its height.
  std::uint64_t width = 0;
  int height = 1;
  int depth = 1;
  /// For a buffer or a buffer texture, the OpenGL buffer that holds the bytes, and the offset at
  /// which they start.
  Name buffer = 0;
  std::int64_t offset = 0;
};

/// If the object cannot be shared, throws the code that the specification gives for
/// clCreateFromGLBuffer, clCreateFromGLTexture or clCreateFromGLRenderbuffer.
Contents inspect(const Api& gl, const Source& source);

/// Attaches an image, or a layer of one, to the framebuffer that is bound to `framebuffer_target`.
/// Throws CL_INVALID_IMAGE_FORMAT_DESCRIPTOR if OpenGL cannot draw to it.
void attach(const Api& gl, Enum framebuffer_target, const Source& source, int layer = 0);

}  // namespace clutch::gl
