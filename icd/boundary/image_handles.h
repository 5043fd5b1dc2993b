#pragma once

#include <CL/cl.h>

#include "boundary/handles.h"
#include "mem/image.h"

/// A cl_mem is a buffer or an image. unwrap() takes only a buffer.
namespace clutch::api {

inline bool is_image(cl_mem memory) {
  return has_kind(reinterpret_cast<const Handle*>(memory), Image::object_kind);
}

inline Image& unwrap_image(cl_mem handle) {
  require(is_image(handle), CL_INVALID_MEM_OBJECT, "{} is not an image of Clutch's",
          static_cast<const void*>(handle));
  return *static_cast<Image*>(reinterpret_cast<Handle*>(handle));
}

/// Accepts either a buffer or an image.
inline Buffer& unwrap_memory(cl_mem handle, cl_int invalid = CL_INVALID_MEM_OBJECT) {
  return is_image(handle) ? unwrap_image(handle) : unwrap(handle, invalid);
}

}  // namespace clutch::api
