#pragma once

#include <CL/cl.h>

#include "gl/values.h"

namespace clutch::gl {

/// An OpenGL internal format, and the OpenCL image format that has the same bytes (see "Image
/// Formats for OpenGL Texture and Renderbuffer Sharing" in the specification).
struct Format {
  bool is_integer() const;

  Enum internal;
  /// The `format` and `type` arguments that describe those bytes to OpenGL's pixel transfers.
  Enum layout;
  Enum type;
  cl_image_format image;
};

/// Returns null if the format cannot be shared. A format with no size in its name, such as GL_RGBA,
/// is identified by the number of bits that the driver gave to red.
const Format* find_format(Enum internal, int red_bits);

/// Returns the integer format that has the same bits, or null unless `format` is
/// signed and normalised.
const Format* integers_for_snorm(const Format& format);

}  // namespace clutch::gl
