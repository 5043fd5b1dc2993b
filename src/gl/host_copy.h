#pragma once

#include <cstddef>

#include "gl/object.h"

/// These functions copy between an OpenGL object and host memory whose rows have no gaps. They run
/// on the thread of Clutch's own context, and throw CL_INVALID_GL_OBJECT if the object's size or
/// format no longer matches `contents`.
namespace clutch::gl {

void require_unchanged(const Api& gl, const Source& source, const Contents& contents);
/// Throws if download() cannot read an object of this kind and format.
void require_readable(const Api& gl, const Source& source, const Contents& contents);

void download(const Api& gl, const Source& source, const Contents& contents, std::byte* to);
/// OpenGL has finished with the change when this returns, so any context can see it.
void upload(const Api& gl, const Source& source, const Contents& contents, const std::byte* from);

}  // namespace clutch::gl
