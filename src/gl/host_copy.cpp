#include "gl/host_copy.h"

#include <CL/cl_half.h>

#include <cstring>
#include <vector>

#include "base/error.h"
#include "mem/image_format.h"

namespace clutch::gl {
namespace {

// A buffer's flags may forbid maps and writes from the host, but never a copy from another buffer.

void download_buffer(const Api& gl, const Contents& contents, std::byte* to) {
  const auto size = static_cast<std::ptrdiff_t>(contents.bytes());
  const Bound bound(gl.BindBuffer, GL_COPY_READ_BUFFER, contents.buffer);
  const Scratch scratch = Scratch::buffer(gl, GL_COPY_WRITE_BUFFER);
  gl.BufferData(GL_COPY_WRITE_BUFFER, size, nullptr, GL_STREAM_READ);
  gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, contents.offset, 0, size);
  gl.check("copying from a buffer, which must not be mapped");
  const void* mapped = gl.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, GL_MAP_READ_BIT);
  require(mapped != nullptr, CL_OUT_OF_RESOURCES, "OpenGL cannot map {} bytes", size);
  std::memcpy(to, mapped, size);
  require(gl.UnmapBuffer(GL_COPY_WRITE_BUFFER), CL_OUT_OF_RESOURCES, "OpenGL lost a buffer");
}

void upload_buffer(const Api& gl, const Contents& contents, const std::byte* from) {
  const auto size = static_cast<std::ptrdiff_t>(contents.bytes());
  const Bound bound(gl.BindBuffer, GL_COPY_WRITE_BUFFER, contents.buffer);
  const Scratch scratch = Scratch::buffer(gl, GL_COPY_READ_BUFFER);
  gl.BufferData(GL_COPY_READ_BUFFER, size, from, GL_STREAM_DRAW);
  gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, contents.offset, size);
}

bool needs_framebuffer(const Api& gl, const Source& source, const Contents& contents) {
  return contents.buffer == 0 && (gl.is_es || source.target.is_renderbuffer());
}

std::size_t size_of(Enum type) {
  if (type == GL_BYTE || type == GL_UNSIGNED_BYTE) return 1;
  return type == GL_SHORT || type == GL_UNSIGNED_SHORT || type == GL_HALF_FLOAT ? 2 : 4;
}

/// OpenGL ES guarantees only reads of four channels, which have 32 bits each unless
/// they are normalised.
Enum wide_type(const Format& format) {
  if (format.type == GL_HALF_FLOAT) return GL_FLOAT;
  if (!format.is_integer()) return format.type;
  const bool is_signed = format.type == GL_BYTE || format.type == GL_SHORT || format.type == GL_INT;
  return is_signed ? GL_INT : GL_UNSIGNED_INT;
}

/// Reads the framebuffer that is bound.
void read_pixels(const Api& gl, const Format& format, int width, int height, std::byte* to) {
  const std::size_t size = size_of(format.type);
  const std::size_t wide_size = size_of(wide_type(format));
  const std::size_t channels = texel_size(format.image) / size;
  if (!gl.is_es || (channels == 4 && size == wide_size)) {
    return gl.ReadPixels(0, 0, width, height, format.layout, format.type, to);
  }
  std::vector<std::byte> wide(4 * wide_size * width * height);
  gl.ReadPixels(0, 0, width, height, format.is_integer() ? GL_RGBA_INTEGER : GL_RGBA,
                wide_type(format), wide.data());
  for (std::size_t texel = 0; texel < wide.size(); texel += 4 * wide_size) {
    for (std::size_t channel = 0; channel < channels; ++channel, to += size) {
      const std::byte* from = &wide[texel + channel * wide_size];
      if (format.type == GL_HALF_FLOAT) {
        float value = 0;
        std::memcpy(&value, from, sizeof value);
        const cl_half half = cl_half_from_float(value, CL_HALF_RTE);
        std::memcpy(to, &half, size);
      } else {
        // An integer's low bytes come first.
        std::memcpy(to, from, size);
      }
    }
  }
}

/// Makes the bound texture a texture of integers. Signed normalised values are copied through such
/// a texture, because a framebuffer may lose the negative ones, as happens on OpenGL ES and on
/// NVIDIA's driver.
void define_integers(const Api& gl, const Format& integers, int width, int height,
                     const std::byte* texels) {
  gl.TexImage2D(GL_TEXTURE_2D, 0, integers.internal, width, height, 0, integers.layout,
                integers.type, texels);
  gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  gl.check("making a texture");
}

void read_as_integers(const Api& gl, const Source& source, const Format& integers, int layer,
                      int width, int height, std::byte* to) {
  const auto& [target, name, level] = source;
  require(gl.copies_images, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "SNORM needs OpenGL ES 3.2");
  if (target.binding == GL_TEXTURE_CUBE_MAP) {
    layer = static_cast<int>(target.name - GL_TEXTURE_CUBE_MAP_POSITIVE_X);
  }
  const Scratch copy = Scratch::texture(gl, GL_TEXTURE_2D);
  define_integers(gl, integers, width, height, nullptr);
  gl.CopyImageSubData(name, target.binding, level, 0, 0, layer, copy.name(), GL_TEXTURE_2D, 0, 0, 0,
                      0, width, height, 1);
  require(gl.take_error() == 0, CL_INVALID_GL_OBJECT, "texture {} is not complete", name);
  attach(gl, GL_READ_FRAMEBUFFER, {texture_target(GL_TEXTURE_2D), copy.name()});
  read_pixels(gl, integers, width, height, to);
}

void read_layer(const Api& gl, const Source& source, const Format& format, int layer, int width,
                int height, std::byte* to) {
  const Scratch framebuffer = Scratch::framebuffer(gl, GL_READ_FRAMEBUFFER);
  if (const Format* integers =
          gl.is_es || gl.copies_images ? integers_for_snorm(format) : nullptr) {
    return read_as_integers(gl, source, *integers, layer, width, height, to);
  }
  attach(gl, GL_READ_FRAMEBUFFER, source, layer);
  read_pixels(gl, format, width, height, to);
}

void upload_renderbuffer(const Api& gl, const Source& source, const Contents& contents,
                         const std::byte* from) {
  const Format& format = *contents.format;
  const auto width = static_cast<int>(contents.width);
  const int height = contents.height;
  const Scratch texture = Scratch::texture(gl, GL_TEXTURE_2D);
  if (const Format* integers = gl.copies_images ? integers_for_snorm(format) : nullptr) {
    define_integers(gl, *integers, width, height, from);
    return gl.CopyImageSubData(texture.name(), GL_TEXTURE_2D, 0, 0, 0, 0, source.name,
                               GL_RENDERBUFFER, 0, 0, 0, 0, width, height, 1);
  }
  gl.TexImage2D(GL_TEXTURE_2D, 0, format.internal, width, height, 0, format.layout, format.type,
                from);
  gl.check("making a texture");
  const Scratch read = Scratch::framebuffer(gl, GL_READ_FRAMEBUFFER);
  attach(gl, GL_READ_FRAMEBUFFER, {texture_target(GL_TEXTURE_2D), texture.name()});
  const Scratch drawn = Scratch::framebuffer(gl, GL_DRAW_FRAMEBUFFER);
  attach(gl, GL_DRAW_FRAMEBUFFER, source);
  gl.BlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

void upload_texture(const Api& gl, const Source& source, const Contents& contents,
                    const std::byte* from) {
  const auto& [target, name, level] = source;
  const Enum layout = contents.format->layout;
  const Enum type = contents.format->type;
  const auto width = static_cast<int>(contents.width);
  const Bound bound(gl.BindTexture, target.binding, name);
  if (target.name == GL_TEXTURE_1D) {
    gl.TexSubImage1D(target.name, level, 0, width, layout, type, from);
  } else if (target.name == GL_TEXTURE_3D || target.name == GL_TEXTURE_2D_ARRAY) {
    gl.TexSubImage3D(target.name, level, 0, 0, 0, width, contents.height, contents.depth, layout,
                     type, from);
  } else {
    gl.TexSubImage2D(target.name, level, 0, 0, width, contents.height, layout, type, from);
  }
}

}  // namespace

/// Without this check, OpenGL could write past the end of memory that was sized for the object as
/// it was first shared.
void require_unchanged(const Api& gl, const Source& source, const Contents& contents) {
  require(inspect(gl, source) == contents, CL_INVALID_GL_OBJECT,
          "OpenGL's object {} has had its size or format changed since it was shared", source.name);
}

void require_readable(const Api& gl, const Source& source, const Contents& contents) {
  if (!needs_framebuffer(gl, source, contents)) return;
  std::vector<std::byte> texel(texel_size(contents.format->image));
  read_layer(gl, source, *contents.format, 0, 1, 1, texel.data());
  require(gl.take_error() == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "OpenGL cannot read the pixels of object {}", source.name);
}

void download(const Api& gl, const Source& source, const Contents& contents, std::byte* to) {
  require_unchanged(gl, source, contents);
  const Format* format = contents.format;
  if (contents.buffer != 0) {
    download_buffer(gl, contents, to);
  } else if (needs_framebuffer(gl, source, contents)) {
    for (int layer = 0; layer < contents.depth; ++layer) {
      read_layer(gl, source, *format, layer, static_cast<int>(contents.width), contents.height,
                 to + layer * (contents.bytes() / contents.depth));
    }
  } else {
    const Bound bound(gl.BindTexture, source.target.binding, source.name);
    gl.GetTexImage(source.target.name, source.level, format->layout, format->type, to);
  }
  gl.check("reading a shared object");
}

void upload(const Api& gl, const Source& source, const Contents& contents, const std::byte* from) {
  require_unchanged(gl, source, contents);
  if (contents.buffer != 0) {
    upload_buffer(gl, contents, from);
  } else if (source.target.is_renderbuffer()) {
    upload_renderbuffer(gl, source, contents, from);
  } else {
    upload_texture(gl, source, contents, from);
  }
  gl.Finish();
  gl.check("writing a shared object");
}

}  // namespace clutch::gl
