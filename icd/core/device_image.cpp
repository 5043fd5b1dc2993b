#include "core/device_info.h"
#include "mem/image.h"

namespace clutch::api {

void answer_image_query(Device& /*device*/, cl_device_info name, const InfoReply& reply) {
  switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT:
      return reply.value<cl_bool>(CL_TRUE);
    // The real limit on these is only the total size of a kernel's arguments.
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
      return reply.value<cl_uint>(256);
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
      return reply.value<cl_uint>(64);
    case CL_DEVICE_MAX_SAMPLERS:
      return reply.value<cl_uint>(32);
    // Both alignments are counted in texels.
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
      return reply.value<cl_uint>(1);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
      return reply.value<size_t>(image_limits::side_2d);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
      return reply.value<size_t>(image_limits::side_3d);
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
      return reply.value<size_t>(image_limits::layers);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
      return reply.value<size_t>(image_limits::buffer_width);
    default:
      return;
  }
}

}  // namespace clutch::api
