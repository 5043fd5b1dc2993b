#include "gl/object.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "mem/image_format.h"

namespace clutch::gl {
namespace {

const Format& require_format(int internal, int red_bits) {
  const Format* format = find_format(internal, red_bits);
  require(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "OpenGL's internal format {:#06x} has no image format", internal);
  return *format;
}

Contents inspect_buffer(const Api& gl, Name name) {
  require(gl.IsBuffer(name), CL_INVALID_GL_OBJECT, "OpenGL has no buffer {}", name);
  const Bound bound(gl.BindBuffer, GL_COPY_READ_BUFFER, name);
  std::int64_t size = 0;
  gl.GetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &size);
  require(size > 0, CL_INVALID_GL_OBJECT, "OpenGL's buffer {} has no bytes", name);
  return {.width = static_cast<std::uint64_t>(size), .buffer = name};
}

Contents inspect_renderbuffer(const Api& gl, Name name) {
  require(gl.IsRenderbuffer(name), CL_INVALID_GL_OBJECT, "OpenGL has no renderbuffer {}", name);
  const Bound bound(gl.BindRenderbuffer, GL_RENDERBUFFER, name);
  const auto ask = [&](Enum parameter) {
    int value = 0;
    gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, parameter, &value);
    return value;
  };
  const int width = ask(GL_RENDERBUFFER_WIDTH);
  const int height = ask(GL_RENDERBUFFER_HEIGHT);
  require(width > 0 && height > 0, CL_INVALID_GL_OBJECT, "renderbuffer {} has no pixels", name);
  require(ask(GL_RENDERBUFFER_SAMPLES) == 0, CL_INVALID_OPERATION,
          "renderbuffer {} is multisampled", name);
  return {&require_format(ask(GL_RENDERBUFFER_INTERNAL_FORMAT), ask(GL_RENDERBUFFER_RED_SIZE)),
          static_cast<std::uint64_t>(width), height};
}

// The next two functions ask about the texture that is bound. A parameter that this version of
// OpenGL lacks reads as zero.

int level_parameter(const Api& gl, const Target& target, int level, Enum parameter) {
  int value = 0;
  gl.GetTexLevelParameteriv(target.name, level, parameter, &value);
  return value;
}

void check_level(const Api& gl, const Target& target, int level) {
  int base = 0;
  int last = 0;
  if (target.name != GL_TEXTURE_BUFFER && target.name != GL_TEXTURE_RECTANGLE) {
    gl.GetTexParameteriv(target.binding, GL_TEXTURE_BASE_LEVEL, &base);
    gl.GetTexParameteriv(target.binding, GL_TEXTURE_MAX_LEVEL, &last);
    const auto side = [&](Enum which) { return level_parameter(gl, target, base, which); };
    const unsigned longest = std::max(
        {side(GL_TEXTURE_WIDTH), target.name == GL_TEXTURE_1D_ARRAY ? 0 : side(GL_TEXTURE_HEIGHT),
         target.name == GL_TEXTURE_3D ? side(GL_TEXTURE_DEPTH) : 0});
    require(longest > 0, CL_INVALID_GL_OBJECT, "the texture's base level has no texels");
    last = std::min(last, base + static_cast<int>(std::bit_width(longest)) - 1);
  }
  const int first = gl.is_es ? 0 : base;
  require(level >= first && level <= last, CL_INVALID_MIP_LEVEL,
          "the texture's levels are {} to {}, and not {}", first, last, level);
}

Contents inspect_texture(const Api& gl, const Source& source) {
  const auto& [target, name, level] = source;
  require(gl.version >= 31, CL_INVALID_OPERATION, "OpenGL ES 3.0 cannot tell a texture's size");
  require(gl.IsTexture(name), CL_INVALID_GL_OBJECT, "OpenGL has no texture {}", name);
  const Bound bound(gl.BindTexture, target.binding, name);
  require(gl.take_error() == 0, CL_INVALID_GL_OBJECT, "texture {} is not of the target {:#06x}",
          name, target.name);
  check_level(gl, target, level);
  const auto ask = [&](Enum parameter) {
    return level_parameter(gl, source.target, source.level, parameter);
  };
  const int width = ask(GL_TEXTURE_WIDTH);
  Contents contents{nullptr, static_cast<std::uint64_t>(width), ask(GL_TEXTURE_HEIGHT),
                    ask(GL_TEXTURE_DEPTH)};
  require(width > 0 && contents.height > 0 && contents.depth > 0, CL_INVALID_GL_OBJECT,
          "level {} of texture {} has no texels", level, name);
  contents.format = &require_format(ask(GL_TEXTURE_INTERNAL_FORMAT), ask(GL_TEXTURE_RED_SIZE));
  if (target.name == GL_TEXTURE_BUFFER) {
    contents.buffer = ask(GL_TEXTURE_BUFFER_DATA_STORE_BINDING);
    contents.offset = ask(GL_TEXTURE_BUFFER_OFFSET);
    // The texture's range may pass the end of its buffer.
    const std::uint64_t end = inspect_buffer(gl, contents.buffer).width;
    const std::uint64_t bytes = end - std::min<std::uint64_t>(end, contents.offset);
    contents.width = std::min(contents.width, bytes / texel_size(contents.format->image));
    require(contents.width > 0, CL_INVALID_GL_OBJECT, "texture {} has no texels", name);
  } else if (!gl.is_es) {
    require(ask(GL_TEXTURE_BORDER) == 0, CL_INVALID_OPERATION, "texture {} has a border", name);
  }
  return contents;
}

}  // namespace

Target texture_target(Enum name) {
  if (name >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && name <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z) {
    return {name, GL_TEXTURE_CUBE_MAP, CL_GL_OBJECT_TEXTURE2D, CL_MEM_OBJECT_IMAGE2D};
  }
  switch (name) {
    case GL_TEXTURE_1D:
      return {name, name, CL_GL_OBJECT_TEXTURE1D, CL_MEM_OBJECT_IMAGE1D};
    case GL_TEXTURE_1D_ARRAY:
      return {name, name, CL_GL_OBJECT_TEXTURE1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY};
    case GL_TEXTURE_BUFFER:
      return {name, name, CL_GL_OBJECT_TEXTURE_BUFFER, CL_MEM_OBJECT_IMAGE1D_BUFFER};
    case GL_TEXTURE_2D:
    case GL_TEXTURE_RECTANGLE:
      return {name, name, CL_GL_OBJECT_TEXTURE2D, CL_MEM_OBJECT_IMAGE2D};
    case GL_TEXTURE_2D_ARRAY:
      return {name, name, CL_GL_OBJECT_TEXTURE2D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY};
    case GL_TEXTURE_3D:
      return {name, name, CL_GL_OBJECT_TEXTURE3D, CL_MEM_OBJECT_IMAGE3D};
    default:
      fail(CL_INVALID_VALUE, "textures of the target {:#06x} cannot be shared", name);
  }
}

std::uint64_t Contents::bytes() const {
  return width * height * depth * (format ? texel_size(format->image) : 1);
}

Contents inspect(const Api& gl, const Source& source) {
  const Contents contents = source.target.is_texture() ? inspect_texture(gl, source)
                            : source.target.is_renderbuffer()
                                ? inspect_renderbuffer(gl, source.name)
                                : inspect_buffer(gl, source.name);
  gl.take_error();
  return contents;
}

void attach(const Api& gl, Enum framebuffer_target, const Source& source, int layer) {
  const auto& [target, name, level] = source;
  if (target.is_renderbuffer()) {
    gl.FramebufferRenderbuffer(framebuffer_target, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
  } else if (target.memory_type == CL_MEM_OBJECT_IMAGE2D) {
    gl.FramebufferTexture2D(framebuffer_target, GL_COLOR_ATTACHMENT0, target.name, name, level);
  } else {
    gl.FramebufferTextureLayer(framebuffer_target, GL_COLOR_ATTACHMENT0, name, level, layer);
  }
  require(gl.CheckFramebufferStatus(framebuffer_target) == GL_FRAMEBUFFER_COMPLETE,
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "object {} can be read only through a framebuffer, and OpenGL cannot draw to it", name);
}

}  // namespace clutch::gl
