#pragma once

#include "gl/object.h"
#include "mem/buffer.h"

namespace clutch::gl {

/// Makes an ordinary buffer or image with the OpenGL object's size and format, and with a
/// Bridge to that object. Throws the codes of the clCreateFromGL* functions. The caller has
/// checked the flags.
Ref<Buffer> share(Context& context, cl_mem_flags flags, const Source& source);

}  // namespace clutch::gl
